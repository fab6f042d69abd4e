"""A hierarchy of regions by Borůvka rounds, in which every region joins its cheapest neighbour.

An edge costs the L1 distance between its regions' mean colours, times its weight. Parallel edges are all
kept, so the least weight counts. Ties go to the lower region, which rules out cycles but for mutual picks.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from superbench.kernels.heap import pack, value_of
from superbench.kernels.jit import kernel
from superbench.kernels.topology import PAIR_STEPS
from superbench.kernels.unionfind import find

u32: Any = np.uint32

# Lets weights decide between regions of equal colour.
_LEAST_DISTANCE = np.float32(1e-20)


@kernel
def _list_edges(weights: np.ndarray, steps: np.ndarray, ends: np.ndarray, listed: np.ndarray) -> int:
    planes, height, width = weights.shape
    count = 0
    for y in range(height):
        for plane in range(planes):
            dy, dx = steps[plane, 0], steps[plane, 1]
            left = max(-dx, 0)
            length = width - abs(dx) if y + dy < height else 0
            row, here, there, out = weights[plane, y, left:], ends[0, count:], ends[1, count:], listed[count:]
            for x in range(length):
                here[x] = y * width + left + x
                there[x] = (y + dy) * width + left + x + dx
                out[x] = row[x]
            count += length
    return count


@kernel
def _pick(
    ends: np.ndarray, weights: np.ndarray, weighted: bool, means: np.ndarray, picks: np.ndarray
) -> None:
    """Give each region the packed cost and far end of its cheapest edge."""
    for edge in range(weights.size):
        a, b = u32(ends[0, edge]), u32(ends[1, edge])
        cost = (
            abs(means[0, a] - means[0, b]) + abs(means[1, a] - means[1, b]) + abs(means[2, a] - means[2, b])
        )
        if weighted:
            cost = (cost + _LEAST_DISTANCE) * weights[edge]
        picks[a] = min(picks[a], pack(cost, b))
        picks[b] = min(picks[b], pack(cost, a))


@kernel
def _link(picks: np.ndarray, parent: np.ndarray) -> None:
    """Point each region at its pick. The lower region of a mutual pick is the root."""
    for region in range(picks.size):
        other = value_of(picks[region])
        is_root = (value_of(picks[u32(other)]) == region) & (region < other)
        parent[region] = region if is_root else other


@kernel
def _number_trees(parent: np.ndarray, trees: np.ndarray) -> int:
    count = 0
    for region in range(parent.size):
        trees[region] = count
        count += parent[region] == region
    for region in range(parent.size):
        # Two steps reach most roots, and need no branch.
        parent[region] = parent[u32(parent[u32(parent[region])])]
    for region in range(parent.size):
        trees[region] = trees[u32(find(parent, parent[region]))]
    return count


@kernel
def _pool(trees: np.ndarray, means: np.ndarray, areas: np.ndarray, sums: np.ndarray) -> None:
    for region in range(trees.size):
        tree, area = u32(trees[region]), np.float64(areas[region])
        for channel in range(3):
            sums[channel, tree] += area * means[channel, region]
        sums[3, tree] += area


@kernel
def _contract(ends: np.ndarray, weights: np.ndarray, trees: np.ndarray) -> int:
    """Rename the ends of each edge, move those between two trees to the front, and return their number."""
    kept = 0
    for edge in range(weights.size):
        a, b = trees[u32(ends[0, edge])], trees[u32(ends[1, edge])]
        ends[0, u32(kept)], ends[1, u32(kept)], weights[u32(kept)] = a, b, weights[edge]
        kept += a != b
    return kept


@dataclass(frozen=True)
class _Round:
    picks: np.ndarray
    trees: np.ndarray  # Each region's number in the next round.

    def stop_at(self, k: int) -> np.ndarray:
        """Each region's label if the round's merges are made from the cheapest up, until K regions remain."""
        parent, labels = np.empty_like(self.trees), np.empty_like(self.trees)
        _link(self.picks, parent)
        merging = np.flatnonzero(parent != np.arange(len(parent)))
        undone = merging[np.argsort(self.picks[merging], kind="stable")[len(parent) - k :]]
        parent[undone] = undone
        _number_trees(parent, labels)
        return labels


@dataclass(frozen=True)
class Hierarchy:
    """Nested partitions of an image, one for every count."""

    shape: tuple[int, ...]
    rounds: list[_Round]

    def cut(self, k: int) -> np.ndarray:
        """The int32 map with exactly K regions."""
        rounds = [each for each in self.rounds if len(each.picks) > k]
        labels = rounds.pop().stop_at(k) if rounds else np.arange(k, dtype=np.int32)
        for each in reversed(rounds):
            labels = labels.take(each.trees)
        return labels.reshape(self.shape)


def build_hierarchy(colours: np.ndarray, weights: np.ndarray, unweighted_rounds: int = 0) -> Hierarchy:
    """Merge the pixels of (3, H, W) float32 colours until one region is left.

    `weights` is positive float32 and laid out as a `PairMap`: two planes link 4-neighbours, and four link
    8-neighbours. The first `unweighted_rounds` rounds go by colour alone.
    """
    ends, listed = np.empty((2, weights.size), np.int32), np.empty(weights.size, np.float32)
    edges = _list_edges(weights, np.array(PAIR_STEPS), ends, listed)
    means = colours.reshape(3, -1)
    areas = np.ones(means.shape[1], np.float32)
    rounds: list[_Round] = []
    while edges:
        picks = np.full(len(areas), np.iinfo(np.int64).max)
        _pick(ends, listed[:edges], len(rounds) >= unweighted_rounds, means, picks)
        parent, trees = np.empty(len(areas), np.int32), np.empty(len(areas), np.int32)
        _link(picks, parent)
        sums = np.zeros((4, _number_trees(parent, trees)))
        _pool(trees, means, areas, sums)
        means, areas = (sums[:3] / sums[3]).astype(np.float32), sums[3].astype(np.float32)
        edges = _contract(ends, listed[:edges], trees)
        rounds.append(_Round(picks, trees))
    return Hierarchy(colours.shape[1:], rounds)
