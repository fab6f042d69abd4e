"""Cuts a label map to a mask, and merges or divides the pieces until about K connected superpixels remain.

Everything works on runs: rows of (y, first x, last x + 1) in raster order. There are far fewer runs than
pixels, so that this costs little beside even the fastest methods.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from superbench.kernels.heap import cost_of, pack, pop, push, value_of
from superbench.kernels.jit import helper, inline, kernel
from superbench.kernels.renumber import renumber
from superbench.kernels.unionfind import find, union

_SLIVER = 0.1  # Of the mean size. Smaller pieces always join a neighbour.
_FEWEST, _MOST = 0.96, 1.1  # Of K: the counts that pass for K.
_CELLS_PER_SUPERPIXEL = 4  # Of the grid along which pieces are divided.
# Added to the squared difference of two colours, so that of pieces that look alike the smallest merge first.
_SIZE_COST = 400.0

u32 = np.uint32


class Pieces(NamedTuple):
    """The 4-connected sets of runs that share a label."""

    of_run: NDArray[np.int32]
    sums: NDArray[np.float64]  # (n, 4): red, green, blue, and the size.
    pairs: NDArray[np.int32]  # (pairs, 2): pieces that touch. A pair may be listed more than once.


def find_spans(inside: NDArray[np.bool_]) -> NDArray[np.int32]:
    """The runs of True."""
    height, width = inside.shape
    padded = np.zeros(height * (width + 1) + 1, bool)
    padded[1:].reshape(height, width + 1)[:, :width] = inside
    return _spans_between(np.flatnonzero(padded[1:] != padded[:-1]), width + 1)


@kernel
def _spans_between(ends: np.ndarray, stride: int) -> np.ndarray:
    spans, y = np.empty((len(ends) // 2, 3), np.int32), 0
    for span in range(len(spans)):
        while ends[2 * span] >= (y + 1) * stride:
            y += 1
        spans[span, 0] = y
        spans[span, 1], spans[span, 2] = ends[2 * span] - y * stride, ends[2 * span + 1] - y * stride
    return spans


def superpixels_in(
    spans: NDArray[np.int32], labels: NDArray[np.integer], rgb: NDArray[np.uint8], k: int
) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """Runs that cover the spans, and each one's superpixel, from 0 to about `k`."""
    labels = np.require(labels if labels.dtype == np.int32 else renumber(labels)[0], requirements=["C", "W"])
    pixels = int((spans[:, 2] - spans[:, 1]).sum())
    runs, run_labels = np.empty((pixels + 1, 3), np.int32), np.empty(pixels + 1, np.int32)
    count = _cut_at_labels(spans, labels, runs, run_labels)
    runs = runs[:count]
    pieces = Pieces(*_connect(runs, run_labels[:count], rgb))
    target = _reachable(pieces, k)
    numbers = _merge(pieces.sums, pieces.pairs, _SLIVER * pixels / k, target)[pieces.of_run]
    if numbers.max() + 1 >= _FEWEST * target:
        return runs, numbers
    return _divided(runs, numbers, rgb, pixels, target)


def _reachable(pieces: Pieces, k: int) -> int:
    """K, unless the mask has more parts than that. Then each part gets its share of K, and at least 1."""
    part_of = _parts(pieces.pairs, len(pieces.sums))
    if part_of.max() + 1 <= _MOST * k:
        return k
    areas = np.bincount(part_of, pieces.sums[:, 3])
    return int(np.maximum(np.rint(areas * (k / areas.sum())), 1).sum())


def _divided(
    runs: NDArray[np.int32], numbers: NDArray[np.int32], rgb: NDArray[np.uint8], pixels: int, target: int
) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """Cut too few superpixels along a fine grid, and merge the cells of each until `target` remain."""
    side = max(int(math.sqrt(pixels / (_CELLS_PER_SUPERPIXEL * target))), 1)
    first, last = runs[:, 1] // side, (runs[:, 2] - 1) // side
    lengths = last - first + 1
    source = np.repeat(np.arange(len(runs)), lengths)
    column = np.arange(len(source)) - (np.cumsum(lengths) - lengths - first)[source]
    cells, owners = runs[source], numbers[source]
    cells[:, 1] = np.maximum(cells[:, 1], column * side)
    cells[:, 2] = np.minimum(cells[:, 2], (column + 1) * side)
    # Cells that touch differ in the parity of their row or column.
    parity = (cells[:, 0] // side & 1) * 2 + (column & 1)
    pieces = Pieces(*_connect(cells, (owners * 4 + parity).astype(np.int32), rgb))
    owner_of = np.empty(len(pieces.sums), np.int32)
    owner_of[pieces.of_run] = owners
    within = pieces.pairs[owner_of[pieces.pairs[:, 0]] == owner_of[pieces.pairs[:, 1]]]
    return cells, _merge(pieces.sums, within, 0.0, target)[pieces.of_run]


@kernel
def _cut_at_labels(spans: np.ndarray, labels: np.ndarray, runs: np.ndarray, run_labels: np.ndarray) -> int:
    starts, count = np.empty(labels.shape[1] + 1, np.int32), 0
    for span in range(len(spans)):
        y, start, stop = spans[span, 0], spans[span, 1], spans[span, 2]
        row, found = labels[y], 1
        starts[0] = start
        for x in range(start + 1, stop):
            starts[u32(found)] = x  # Writing at every pixel costs less than an unpredictable branch.
            found += row[u32(x)] != row[u32(x - 1)]
        starts[found] = stop
        for i in range(found):
            run = u32(count + i)
            runs[run, 0], runs[run, 1], runs[run, 2] = y, starts[i], starts[i + 1]
            run_labels[run] = row[u32(starts[i])]
        count += found
    return count


@helper
def _number_sets(parent: np.ndarray) -> int:
    """Replace each node's parent, which is never a later node, by the number of its set."""
    count = 0
    for node in range(parent.size):
        root = parent[node] == node
        parent[node] = count if root else parent[u32(parent[node])]
        count += root
    return count


@kernel
def _connect(
    runs: np.ndarray, run_labels: np.ndarray, rgb: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The fields of `Pieces`. The middle pixel of a run stands for its colour."""
    parent = np.arange(len(runs), dtype=np.int32)
    pairs, touching, upper = np.empty((3 * len(runs), 2), np.int32), 0, 0
    for run in range(len(runs)):
        y, start, stop = runs[run, 0], runs[run, 1], runs[run, 2]
        if run and runs[run - 1, 0] == y and runs[run - 1, 2] == start:
            pairs[u32(touching), 0], pairs[u32(touching), 1] = run - 1, run
            touching += 1
        while runs[u32(upper), 0] < y - 1 or (runs[u32(upper), 0] < y and runs[u32(upper), 2] <= start):
            upper += 1
        other = upper
        while runs[u32(other), 0] < y and runs[u32(other), 1] < stop:
            if run_labels[u32(other)] == run_labels[run]:
                union(parent, other, run)
            else:
                pairs[u32(touching), 0], pairs[u32(touching), 1] = other, run
                touching += 1
            other += 1
    sums = np.zeros((_number_sets(parent), 4))
    for run in range(len(runs)):
        piece, length = u32(parent[run]), runs[run, 2] - runs[run, 1]
        for channel in range(3):
            sums[piece, channel] += length * rgb[u32(runs[run, 0]), u32(runs[run, 1] + length // 2), channel]
        sums[piece, 3] += length
    # A pair comes up again on each row of its border. Remembering a few for each piece drops most repeats.
    seen, kept = np.full((len(sums), 8), -1, np.int32), 0
    for pair in range(touching):
        first, second = parent[u32(pairs[pair, 0])], parent[u32(pairs[pair, 1])]
        low, high = min(first, second), max(first, second)
        pairs[u32(kept), 0], pairs[u32(kept), 1] = low, high
        kept += seen[u32(low), high & 7] != high
        seen[u32(low), high & 7] = high
    return parent, sums, pairs[:kept]


@kernel
def _parts(pairs: np.ndarray, count: int) -> np.ndarray:
    """The part of the mask that each piece is in."""
    parent = np.arange(count, dtype=np.int32)
    for pair in range(len(pairs)):
        union(parent, pairs[pair, 0], pairs[pair, 1])
    _number_sets(parent)
    return parent


@inline
def _merging_cost(sums: np.ndarray, first: int, second: int) -> np.float32:
    """Ward's: the rise in the sum of squared distances to the mean."""
    first_size, second_size, distance = sums[first, 3], sums[second, 3], _SIZE_COST
    for channel in range(3):
        distance += (sums[first, channel] / first_size - sums[second, channel] / second_size) ** 2
    return np.float32(distance * first_size * second_size / (first_size + second_size))


@helper
def _merge_cheapest(
    sums: np.ndarray, pairs: np.ndarray, parent: np.ndarray, below: float, most_merges: int
) -> int:
    """Merge pairs of which one is smaller than `below`, the cheapest first, and return how many."""
    heap, size, merges = np.empty(len(pairs), np.int64), 0, 0
    for pair in range(len(pairs)):
        first, second = find(parent, pairs[pair, 0]), find(parent, pairs[pair, 1])
        if first != second and min(sums[first, 3], sums[second, 3]) < below:
            push(heap, size, pack(_merging_cost(sums, first, second), pair))
            size += 1
    while size > 0:
        entry = pop(heap, size)
        size -= 1
        pair = value_of(entry)
        first, second = find(parent, pairs[pair, 0]), find(parent, pairs[pair, 1])
        if first == second or min(sums[first, 3], sums[second, 3]) >= below:
            continue
        cost = _merging_cost(sums, first, second)
        if cost > cost_of(entry):  # One of them has grown since.
            push(heap, size, pack(cost, pair))
            size += 1
            continue
        root = union(parent, first, second)
        for column in range(4):
            sums[root, column] = sums[first, column] + sums[second, column]
        merges += 1
        if merges == most_merges:
            break
    return merges


@kernel
def _merge(sums: np.ndarray, pairs: np.ndarray, sliver: float, target: int) -> np.ndarray:
    """Each piece's superpixel, after merging the slivers, and then others until `target` remain."""
    parent = np.arange(len(sums), dtype=np.int32)
    count = len(sums) - _merge_cheapest(sums, pairs, parent, sliver, len(sums))
    if count > target:
        _merge_cheapest(sums, pairs, parent, np.inf, count - target)
    _number_sets(parent)
    return parent
