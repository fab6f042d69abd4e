"""ETPS's optimiser (Yao et al., 2015): boundary blocks change superpixel while that lowers

    E = Σ_k Σ_{p∈k} ‖f_p − μ_k‖² / (block area) + λ_b · (weighted length of all boundaries)

where f holds the weighted position and any number of features. No move splits or empties a superpixel.
"""

import math
from dataclasses import dataclass

import numpy as np

from superbench.kernels.jit import inline, kernel
from superbench.kernels.simd import (
    LANES,
    Lanes,
    load,
    pack,
    prefetch,
    prefetch_around,
    store,
    total,
    whole_lanes,
)
from superbench.kernels.topology import (
    RING,
    STAYS_CONNECTED,
    list_boundary,
    list_rivals,
    ring_labels,
    ring_pattern,
)
from superbench.methods.shared.blocks import (
    AREA,
    FEATURES,
    POSITION,
    BlockGrid,
    Level,
    block_pair_weights,
    pixel_lanes,
    pyramid,
)

_OUTSIDE = -1
_LEAST_GAIN = 0.01
_VISITS_PER_BLOCK = 8  # Far above what convergence takes; it only bounds the loop.
_LOOK_AHEAD = 12  # In queue entries.
_PATTERN_LANES = (np.arange(256)[:, None] >> np.arange(LANES) & 1).astype(np.float32)
_NO_PLANES = np.empty((0, 0, 0), np.float32)

# A level's records and no planes. For pixels, room for one record and the planes that fill it.
_Blocks = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Energy:
    """The weights of ETPS's terms."""

    position: float  # λ_pos, on squared distance in pixels.
    boundary: float  # λ_b, for each pair of neighbours with different labels.
    # ETPS counts pairs of pixels that are 4-neighbours. With this, pairs of blocks that are 8-neighbours.
    diagonals: bool = False
    # Factors on λ_b, as `PairMap`'s planes with a frame of one pixel. Blocks take `block_pair_weights`.
    pair_weights: np.ndarray | None = None
    # For each pixel by which a superpixel falls below a quarter of its starting size. None forbids that.
    size: float | None = None


@inline
def _ring_weights(pairs: np.ndarray, block: int, stride: int) -> Lanes:
    above, at = block - stride, np.uintp
    east, south, south_east, south_west = 0, 1, 2, 3
    return pack((
        pairs[south_east, at(above - 1)], pairs[south, at(above)], pairs[south_west, at(above + 1)],
        pairs[east, at(block)], pairs[south_east, at(block)], pairs[south, at(block)],
        pairs[south_west, at(block)], pairs[east, at(block - 1)],
    ))  # fmt: skip


@inline
def _prefetch_block(
    labels: np.ndarray, stride: int, records: np.ndarray, pairs: np.ndarray, block: int
) -> None:
    """Boundary blocks lie far apart, so on a large image each of them would wait for memory."""
    record = min(block * records.shape[2], records.size)
    prefetch(records, record)
    prefetch(records, record + records.shape[2] - 1)
    prefetch_around(labels, block, stride)
    for pair in range(4 if pairs.size else 0):
        prefetch(pairs, pair * labels.size + block - stride)
        prefetch(pairs, pair * labels.size + block)


@kernel
def _move_blocks(
    labels: np.ndarray,
    stride: int,
    level: _Blocks,
    regions: tuple[np.ndarray, np.ndarray, np.ndarray],
    weights: tuple[np.ndarray, np.ndarray, np.ndarray, float],
    work: tuple[np.ndarray, np.ndarray, int],
) -> None:
    """Empty one level's queue, making the best move for each block."""
    means, sizes, least_sizes = regions
    lane_weights, ring_costs, pairs, size_weight = weights
    queue, waiting, tail = work
    records, planes = level
    length, mean_length, at = records.shape[2], means.shape[1], np.uintp
    flat_records = records.reshape(-1)
    wrap = queue.size - 1
    rivals = np.empty(5, np.int32)
    for head in range(_VISITS_PER_BLOCK * labels.size):
        if head == tail:
            break
        _prefetch_block(labels, stride, records, pairs, queue[at(min(head + _LOOK_AHEAD, tail - 1) & wrap)])
        block = queue[at(head & wrap)]
        waiting[at(block)] = 0
        own, ring = labels[at(block)], ring_labels(labels, block, stride)
        own_pattern = ring_pattern(ring, own)
        count = list_rivals(ring, own, rivals)
        count *= STAYS_CONNECTED[at(own_pattern)]
        if count == 0:
            continue

        record = 0 if planes.size else block * length
        if planes.size:
            y, x = int(np.uint32(block) // np.uint32(stride)), int(np.uint32(block) % np.uint32(stride))
            store(records, 0, pixel_lanes(planes, y - 1, x - 1, 0))
            for lane in range(LANES, length, LANES):
                store(records, lane, pixel_lanes(planes, y - 1, x - 1, lane))
        area = flat_records[at(record + AREA)]
        remaining = sizes[at(own)] - area
        costs = load(ring_costs, 0)
        if pairs.size:
            costs *= _ring_weights(pairs, block, stride)
        # Taking a block from a cluster of n pixels lowers its sum of squares by a·n/(n − a)·‖f − μ‖²;
        # adding it raises that sum by a·n/(n + a)·‖f − μ‖².
        leaving = np.float32(area * sizes[at(own)] / remaining)
        best, best_gain = own, _LEAST_GAIN + size_weight * max(least_sizes[at(own)] - remaining, 0.0)
        for index in range(count):
            rival = rivals[index]
            joining = np.float32(area * sizes[at(rival)] / (sizes[at(rival)] + area))
            shared = load(_PATTERN_LANES, ring_pattern(ring, rival) * LANES)
            gains = costs * (shared - load(_PATTERN_LANES, own_pattern * LANES))
            for lane in range(0, mean_length, LANES):
                values = load(flat_records, record + lane)
                old = values - load(means, own * mean_length + lane)
                new = values - load(means, rival * mean_length + lane)
                gains += (old * old * leaving - new * new * joining) * load(lane_weights, lane)
            gain = total(gains)
            best = rival if gain > best_gain else best
            best_gain = max(gain, best_gain)
        if best == own:
            continue

        labels[at(block)] = best
        for label, change in ((own, -area), (best, area)):
            sizes[at(label)] += change
            step = change / sizes[at(label)]
            for lane in range(0, mean_length, LANES):
                mean = load(means, label * mean_length + lane)
                store(
                    means,
                    label * mean_length + lane,
                    mean + (load(flat_records, record + lane) - mean) * step,
                )
        for offset, label in ((0, own), (-stride, ring[1]), (-1, ring[7]), (1, ring[3]), (stride, ring[5])):
            due = (label != best) & (not waiting[at(block + offset)])
            queue[at(tail & wrap)] = block + offset
            waiting[at(block + offset)] |= due
            tail += due


@kernel
def _add_records(records: np.ndarray, start: np.ndarray, sums: np.ndarray) -> None:
    for y in range(start.shape[0]):
        for x in range(start.shape[1]):
            label, area = np.uintp(start[y, x]), records[y, x, AREA]
            sums[label, AREA] += area
            for column in range(POSITION, records.shape[2]):
                sums[label, np.uintp(column)] += records[y, x, np.uintp(column)] * area


def _region_statistics(level: Level, start: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each superpixel's mean record, padded to whole lanes, and its size."""
    sums = np.zeros((start.max() + 1, whole_lanes(FEATURES + len(level.planes))))
    _add_records(level.inner_records(), start, sums)
    return (sums / sums[:, AREA, None]).astype(np.float32), sums[:, AREA].copy()


def _ring_costs(grid: BlockGrid, energy: Energy) -> np.ndarray:
    """What a boundary with each ring neighbour costs."""
    height, width = grid.mean_block
    lengths = [1 if energy.diagonals else 0 if dy and dx else width if dy else height for dy, dx in RING]
    return np.array(lengths, np.float32) * np.float32(energy.boundary)


@kernel
def _split_blocks(labels: np.ndarray, rows: np.ndarray, columns: np.ndarray, finer: np.ndarray) -> None:
    """Fill in the framed labels of a finer grid, given the cuts of the coarser one in its blocks."""
    parents = np.empty(finer.shape[1], np.uint32)
    parents[0], parents[-1] = 0, columns.size
    for column in range(columns.size - 1):
        for x in range(columns[column], columns[column + 1]):
            parents[x + 1] = column + 1
    row = 0
    for y in range(len(finer)):
        row += row < rows.size and y > rows[row]
        for x in range(parents.size):
            finer[y, x] = labels[np.uintp(row), parents[x]]


def refine(
    planes: np.ndarray, grid: BlockGrid, start: np.ndarray, energy: Energy, iterations: int = 1
) -> np.ndarray:
    """Refine a partition of `grid`'s blocks down to single pixels, and return the (H, W) int32 labels.

    `planes` is (F, H, W) float32. `start` gives each block a label, and uses all of 0..n-1.
    """
    return refine_levels(pyramid(planes, grid), start, energy, iterations)


def refine_levels(levels: list[Level], start: np.ndarray, energy: Energy, iterations: int = 1) -> np.ndarray:
    """`refine`, for a caller that has built the pyramid already."""
    grid, start = levels[0].grid, np.ascontiguousarray(start, np.int32)
    means, sizes = _region_statistics(levels[0], start)
    regions = (means, sizes, sizes / 4)
    size_weight = 1e30 if energy.size is None else float(energy.size)
    lane_weights = np.zeros(means.shape[1], np.float32)
    lane_weights[POSITION:FEATURES] = energy.position
    lane_weights[FEATURES : FEATURES + len(levels[0].planes)] = 1
    labels = np.full((start.shape[0] + 2, start.shape[1] + 2), _OUTSIDE, np.int32)
    labels[1:-1, 1:-1] = start
    for level in levels:
        finer = np.empty((level.grid.shape[0] + 2, level.grid.shape[1] + 2), np.int32)
        _split_blocks(labels, *grid.first_children(level.grid), finer)
        labels, grid = finer, level.grid
        pairs = np.empty((4, 0), np.float32)
        if energy.pair_weights is not None:
            pairs = block_pair_weights(energy.pair_weights, grid).reshape(4, -1)
        per_area = lane_weights / np.float32(math.prod(grid.mean_block))
        weights = (per_area, _ring_costs(grid, energy), pairs, size_weight)
        blocks: _Blocks = np.zeros((1, 1, means.shape[1]), np.float32), level.planes
        if level.records is not None:
            blocks = level.records, _NO_PLANES
        queue, waiting = np.empty(1 << labels.size.bit_length(), np.int32), np.ones(labels.size, np.uint8)
        for _ in range(iterations):
            count = list_boundary(labels.reshape(-1), labels.shape[1], waiting, queue)
            _move_blocks(
                labels.reshape(-1), labels.shape[1], blocks, regions, weights, (queue, waiting, count)
            )
    return np.ascontiguousarray(labels[1:-1, 1:-1])
