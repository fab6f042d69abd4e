"""A starting partition that follows the content: neighbouring blocks merge until exactly K regions remain.

The cost of a merge is Ward's (the rise in the sum of squared distances to the means), less a reward for
the border that it removes. Uniform areas end with large cells, and detailed ones with many small cells.
Merges happen in rounds, each of which pairs up the cheapest regions, so no priority queue is needed.
"""

import math
from typing import NamedTuple

import numpy as np

from superbench.kernels.jit import inline, kernel
from superbench.kernels.simd import LANES, load, repeat, store, total, whole_lanes
from superbench.methods.shared.blocks import AREA, FEATURES, POSITION, BlockGrid, Level

_BLOCKS_PER_CELL_SIDE = 6
_SHARE_PER_ROUND = 0.4  # Of the regions, the cheapest so many may merge. Fewer is slower and no better.
# In mean cells. Larger regions form only when nothing else can merge, which also bounds the rounds.
_LARGEST_SIZE = 4
_OVERSIZE_COST = 1e30

f32, u32 = np.float32, np.uint32


class _Graph(NamedTuple):
    """Regions and their borders. Only the leading entries are in use, and fewer after each round."""

    means: np.ndarray  # (regions, whole lanes) float32, weighted so that distances are Euclidean.
    sizes: np.ndarray  # float32, in mean cells.
    ends: np.ndarray  # (2, borders) int32: the lower and the higher region of each border.
    rewards: np.ndarray  # float32, for removing each border.


@inline
def _offer(cost: np.float32, partner: int | np.uint32) -> np.int64:
    """An integer that orders as the cost does, with the partner in its low half."""
    bits = np.int64(f32(cost).view(np.int32))
    return (bits ^ (bits >> 31 & 0x7FFFFFFF)) << 32 | partner


@kernel
def _cheapest_merges(graph: _Graph, borders: int, keys: np.ndarray, partners: np.ndarray) -> None:
    """Find each region's best partner, and a key that sorts by that cost and ends in the region's number."""
    means, sizes, ends, rewards = graph
    length = means.shape[1]
    for region in range(keys.size):
        keys[region] = _offer(f32(np.inf), 0)
    for border in range(borders):
        first, second = u32(ends[0, border]), u32(ends[1, border])
        squares = repeat(0)
        for lane in range(0, length, LANES):
            difference = load(means, first * length + lane) - load(means, second * length + lane)
            squares += difference * difference
        size = sizes[first] + sizes[second]
        # Ward's factor is n₁n₂/n. Dividing by n^¼ as well spares more cells for the detailed areas.
        cost = total(squares) * sizes[first] * sizes[second] / (size * np.sqrt(np.sqrt(size)))
        cost = cost - rewards[border] if size <= _LARGEST_SIZE else size * f32(_OVERSIZE_COST)
        keys[first] = min(keys[first], _offer(cost, second))
        keys[second] = min(keys[second], _offer(cost, first))
    for region in range(keys.size):
        partners[region] = keys[region] & 0xFFFFFFFF
        keys[region] += region - partners[region]


@kernel
def _merge_pairs(
    graph: _Graph, keys: np.ndarray, partners: np.ndarray, limit: int, renamed: np.ndarray
) -> int:
    """Merge up to `limit` disjoint pairs in the keys' order, close the gaps, and return the new count."""
    means, sizes, length = graph.means, graph.sizes, graph.means.shape[1]
    untouched = -1
    renamed[:] = untouched
    for key in keys:
        region = u32(key & 0xFFFFFFFF)
        kept, gone = min(region, u32(partners[region])), max(region, u32(partners[region]))
        if limit == 0 or renamed[kept] != untouched or renamed[gone] != untouched:
            continue
        renamed[kept] = renamed[gone] = kept
        limit -= 1
        sizes[kept] += sizes[gone]
        for lane in range(0, length, LANES):
            mean = load(means, kept * length + lane)
            shift = (load(means, gone * length + lane) - mean) * (sizes[gone] / sizes[kept])
            store(means, kept * length + lane, mean + shift)
    count = 0
    for index in range(renamed.size):
        if untouched < renamed[index] < index:
            renamed[index] = renamed[u32(renamed[index])]
            continue
        renamed[index], sizes[u32(count)] = count, sizes[index]
        for lane in range(0, length, LANES):
            store(means, count * length + lane, load(means, index * length + lane))
        count += 1
    return count


@kernel
def _join_borders(
    graph: _Graph, borders: int, renamed: np.ndarray, latest: np.ndarray, earlier: np.ndarray
) -> int:
    """Rename the borders' regions, leave one border between any two, and return the new number.

    The borders of each lower region form a chain, from `latest` through `earlier`.
    """
    lows, highs, rewards = graph.ends[0], graph.ends[1], graph.rewards
    count = 0
    for border in range(borders):
        first, second = renamed[u32(lows[border])], renamed[u32(highs[border])]
        if first == second:
            continue
        low, high = min(first, second), max(first, second)
        twin = latest[u32(low)]
        while twin >= 0 and highs[u32(twin)] != high:
            twin = earlier[u32(twin)]
        if twin >= 0:
            rewards[u32(twin)] += rewards[border]
            continue
        lows[u32(count)], highs[u32(count)], rewards[u32(count)] = low, high, rewards[border]
        earlier[u32(count)], latest[u32(low)] = latest[u32(low)], count
        count += 1
    return count


def _block_graph(level: Level, k: int, position: float, boundary: float) -> _Graph:
    records = level.inner_records()
    rows, columns, length = records.shape
    means = np.zeros((rows, columns, whole_lanes(length)), f32)
    means[..., POSITION:length] = records[..., POSITION:]
    means[..., POSITION:FEATURES] *= math.sqrt(position)
    cell_area = level.grid.row_cuts[-1] * level.grid.column_cuts[-1] / k
    blocks = np.arange(rows * columns, dtype=np.int32).reshape(rows, columns)
    across, down = np.stack([blocks[:, :-1], blocks[:, 1:]]), np.stack([blocks[:-1], blocks[1:]])
    heights, widths = np.diff(level.grid.row_cuts), np.diff(level.grid.column_cuts)
    lengths = np.concatenate([heights.repeat(columns - 1), np.tile(widths, rows - 1)])
    return _Graph(
        means.reshape(blocks.size, -1),
        (records[..., AREA] / f32(cell_area)).ravel(),
        np.concatenate([across.reshape(2, -1), down.reshape(2, -1)], axis=1),
        (lengths * (boundary / cell_area)).astype(f32),
    )


def merging_grid(shape: tuple[int, ...], k: int) -> BlockGrid:
    """Square blocks, of which about 36 make a mean cell. There are at least K."""
    cell_side = math.sqrt(shape[0] * shape[1] / k)
    # Merging single pixels takes much memory, so it is kept for cells too small for anything else.
    least_side = 2 if cell_side >= 4 else 1
    return BlockGrid.of_squares(shape, max(round(cell_side / _BLOCKS_PER_CELL_SIDE), least_side))


def merged_start(level: Level, k: int, position: float, boundary: float) -> np.ndarray:
    """A label for each block of the level, making exactly K connected regions.

    `position` weights squared distance in pixels, and `boundary` is the reward for a pixel of border.
    """
    graph = _block_graph(level, k, position, boundary)
    count, borders = len(graph.sizes), len(graph.rewards)
    earlier = np.empty(borders, np.int32)
    renamings = []
    while count > k:
        keys, partners, renamed = (
            np.empty(count, np.int64),
            np.empty(count, np.int32),
            np.empty(count, np.int32),
        )
        _cheapest_merges(graph, borders, keys, partners)
        # Near the end the list shortens, so that the last merges are the cheapest ones.
        candidates = math.ceil(min(_SHARE_PER_ROUND * count, 1.5 * (count - k)))
        keys.partition(candidates - 1)
        count = _merge_pairs(graph, np.sort(keys[:candidates]), partners, count - k, renamed)
        borders = _join_borders(graph, borders, renamed, np.full(count, -1, np.int32), earlier)
        renamings.append(renamed)
    labels = np.arange(k, dtype=np.int32)
    for renamed in reversed(renamings):
        labels = labels.take(renamed)
    return labels.reshape(level.grid.shape)
