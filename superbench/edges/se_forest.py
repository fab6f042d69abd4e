"""The structured forest: its file, and the walk from patches to leaves."""

from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from superbench.edges.se_channels import PLANES, feature_offsets
from superbench.kernels.jit import inline, kernel
from superbench.kernels.simd import RUN, lowest_bit, prefetch, rises_above
from superbench.kernels.threads import over_range

TREES_PER_PATCH = 4
# A patch goes to the second child if its feature is above the threshold. The child ~n is a leaf that predicts
# segmentation n.
SPLIT = np.dtype([("feature", "u2"), ("threshold", "i2"), ("children", "i4", 2)])

_TREES = 2 * TREES_PER_PATCH
_MOST_GROUPS = _TREES * 2 * RUN
_PLAIN_LEAF = ~0  # Most patches end here, in the segmentation that has one segment.

u64 = np.uint64


class Forest(NamedTuple):
    """Two sets of `TREES_PER_PATCH` trees, which take turns in a chequerboard."""

    roots: np.ndarray  # Indices into `splits`, int32.
    splits: np.ndarray  # `SPLIT` records.
    segmentations: np.ndarray  # As `pack_segmentations` makes them. The first has one segment.

    def save(self, path: Path) -> None:
        """Write plain arrays."""
        columns: dict[str, Any] = {name: self.splits[name] for name in SPLIT.fields or ()}
        np.savez_compressed(path, roots=self.roots, segmentations=self.segmentations, **columns)

    @classmethod
    def load(cls, file: Path | BinaryIO) -> Forest:
        """Read what `save` wrote."""
        with np.load(file) as arrays:
            splits = np.empty(len(arrays["feature"]), SPLIT)
            for name in SPLIT.fields or ():
                splits[name] = arrays[name]
            return cls(arrays["roots"], splits, arrays["segmentations"])


# Neighbouring patches mostly take one path, so they descend as a *group*, which divides where they disagree.
# It holds a tree's patches in two rows of 2·RUN columns, as two numbers: node · _TREES + tree, and a bit for
# each member. Bit row · RUN + i is the patch in column 2i or 2i + 1, whichever is the tree's square.


@inline
def _shift(tree: int, row: int) -> int:
    """The column of a tree's first patch in a row."""
    return (tree // TREES_PER_PATCH + row) % 2


@inline
def _start_groups(groups: np.ndarray, roots: np.ndarray, rows: int, columns: int) -> None:
    for tree in range(_TREES):
        groups[tree, 0], groups[tree, 1] = roots[tree] * _TREES + tree, 0
        for row in range(min(rows, 2)):
            length = min((columns + 1 - _shift(tree, row)) // 2, RUN)
            groups[tree, 1] |= ((1 << length) - 1) << row * RUN


@inline
def _keep_occupied(halves: np.ndarray, count: int, groups: np.ndarray) -> int:
    kept = u64(0)
    for i in range(count):
        for node, members in ((halves[i, 0, 0], halves[i, 0, 1]), (halves[i, 1, 0], halves[i, 1, 1])):
            groups[kept, 0], groups[kept, 1] = node, members
            kept += u64(members != 0)
    return int(np.int64(kept))


@kernel
def _walk_row_pairs(
    start: int,
    stop: int,
    flat: np.ndarray,
    row_step: int,
    offsets: np.ndarray,
    roots: np.ndarray,
    splits: np.ndarray,
    picks: np.ndarray,
) -> None:
    """All trees descend a level at a time, so that their cache misses overlap. `picks` starts as zeros."""
    rows, columns, _ = picks.shape
    groups, halves = np.empty((_MOST_GROUPS + 1, 2), np.int64), np.empty((_MOST_GROUPS, 2, 2), np.int64)
    for top in range(2 * start, 2 * stop, 2):
        for left in range(0, columns, 2 * RUN):
            upper, lower = top * row_step + left, min(top + 1, rows - 1) * row_step + left
            _start_groups(groups, roots, rows - top, columns - left)
            count = len(roots)
            while count:
                for i in range(count):
                    node, tree, members = groups[i, 0] // _TREES, groups[i, 0] % _TREES, groups[i, 1]
                    while node < 0 and members:
                        row, run = divmod(lowest_bit(members), RUN)
                        picks[top + row, left + 2 * run + _shift(tree, row), tree % TREES_PER_PATCH] = ~node
                        members &= members - 1
                    split = splits[u64(max(node, 0))]
                    starts = upper + _shift(tree, 0), lower + _shift(tree, 1)
                    high, low = offsets[split.feature, 0], offsets[split.feature, 1]
                    above = rises_above(flat, starts, high, low, split.threshold)
                    for side, part in ((0, members & ~above), (1, members & above)):
                        child = split.children[side]
                        halves[i, side, 0] = child * _TREES + tree
                        halves[i, side, 1] = part if child != _PLAIN_LEAF else 0
                    prefetch(splits, max(split.children[1], 0))
                count = _keep_occupied(halves, count, groups)


def predict(forest: Forest, channels: np.ndarray) -> np.ndarray:
    """Each tree's segmentation for each patch of `byte_channels`: (rows, columns, trees) int32."""
    rows, columns = channels.shape[0] - 15, channels.shape[2] - 15
    picks = np.zeros((rows, columns, TREES_PER_PATCH), np.int32)
    features = channels.ravel(), PLANES * channels.shape[2], feature_offsets(channels.shape[2])
    over_range(_walk_row_pairs, (rows + 1) // 2, *features, forest.roots, forest.splits, picks)
    return picks
