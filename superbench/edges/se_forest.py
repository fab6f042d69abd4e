"""The structured forest: its file, and the walk from patches to leaves."""

from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from superbench.edges.se_channels import PLANES, feature_offsets, feature_value
from superbench.kernels.jit import kernel
from superbench.kernels.simd import prefetch
from superbench.kernels.threads import over_range

TREES_PER_PATCH = 4
# A patch goes to the second child if its feature is above the threshold. The child ~n is a leaf that predicts
# segmentation n.
SPLIT = np.dtype([("feature", "u2"), ("threshold", "i2"), ("children", "i4", 2)])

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


@kernel
def _leaf_rows(
    start: int,
    stop: int,
    flat: np.ndarray,
    row_step: int,
    offsets: np.ndarray,
    roots: np.ndarray,
    splits: np.ndarray,
    reached: np.ndarray,
) -> None:
    # All the walks of a row descend a level at a time, so that their cache misses overlap.
    walking = np.empty(reached.shape[1], np.uint32)
    for y in range(start, stop):
        nodes, count = reached[y], np.int64(len(walking))
        for walk in range(count):
            x, tree = divmod(walk, TREES_PER_PATCH)
            nodes[walk], walking[walk] = roots[(x + y) % 2 * TREES_PER_PATCH + tree], walk
        while count:
            for i in range(count):
                slot = walking[i]
                split = splits[np.uint32(nodes[slot])]
                origin = u64(y * row_step) + slot // u64(TREES_PER_PATCH)
                above = feature_value(flat, origin, offsets, split.feature) > split.threshold
                child = nodes[slot] = split.children[u64(above)]
                prefetch(splits, max(child, 0))
            kept = u64(0)
            for i in range(count):
                slot = walking[i]
                walking[kept] = slot
                kept += u64(nodes[slot] >= 0)
            count = np.int64(kept)


def predict(forest: Forest, channels: np.ndarray) -> np.ndarray:
    """Each tree's segmentation for each patch of `byte_channels`: (rows, columns, trees) int32."""
    rows, columns = channels.shape[0] - 15, channels.shape[2] - 15
    reached = np.empty((rows, columns * TREES_PER_PATCH), np.int32)
    row_step, offsets = PLANES * channels.shape[2], feature_offsets(channels.shape[2])
    over_range(_leaf_rows, rows, channels.ravel(), row_step, offsets, forest.roots, forest.splits, reached)
    return np.invert(reached, out=reached).reshape(rows, columns, TREES_PER_PATCH)
