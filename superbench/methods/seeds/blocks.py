"""Block moves. With normalised histograms h, block b leaves region A for region B when

    I(h_b, h_B) > I(h_b, h_{A∖b})

where I(u, v) = Σ min(u, v) is the intersection of two histograms.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from superbench.kernels.jit import helper, inline, kernel
from superbench.methods.seeds.colours import Colours
from superbench.methods.seeds.sweeping import OUTSIDE, at, unlike_pairs, would_split
from superbench.methods.shared.seeds import cell_borders, cell_labels

_BIN, _PIXELS = 0, 1


class _Regions(NamedTuple):
    histograms: NDArray[np.int32]  # (K, bins), in pixels.
    sizes: NDArray[np.int64]  # In pixels.
    blocks: NDArray[np.int64]  # The sizes in blocks of the present level.


class _Blocks(NamedTuple):
    """One level. A block's histogram is listed when it is first needed, as most never meet a boundary."""

    row_cuts: NDArray[np.int64]
    column_cuts: NDArray[np.int64]
    spans: NDArray[np.int64]  # (rows, columns, 2): where a block's entries start and stop; zeros until then.
    entries: NDArray[np.int32]  # (N, 2): an occupied bin, and its pixels.


@kernel
def count_bins(bins: NDArray[np.uint16], labels: NDArray[np.int32], histograms: NDArray[np.int32]) -> None:
    """Add each pixel to its region's histogram."""
    for y in range(labels.shape[0]):
        for x in range(labels.shape[1]):
            histograms[at(labels[y, x]), bins[y, x]] += 1


@helper
def _list_bins(
    bins: NDArray[np.uint16], blocks: _Blocks, row: int, column: int, start: int, tally: NDArray[np.int32]
) -> int:
    """Write a block's entries from `start`, and return where they stop. `tally` is zero before and after."""
    entries, stop = blocks.entries, start
    for y in range(blocks.row_cuts[at(row)], blocks.row_cuts[at(row + 1)]):
        for x in range(blocks.column_cuts[at(column)], blocks.column_cuts[at(column + 1)]):
            found = bins[at(y), at(x)]
            entries[at(stop), _BIN] = found
            stop += tally[found] == 0
            tally[found] += 1
    for entry in range(start, stop):
        found = at(entries[at(entry), _BIN])
        entries[at(entry), _PIXELS], tally[found] = tally[found], 0
    blocks.spans[at(row), at(column), 0], blocks.spans[at(row), at(column), 1] = start, stop
    return stop


@inline
def _move_if_better(blocks: _Blocks, row: int, column: int, regions: _Regions, own: int, rival: int) -> bool:
    entries, histograms, sizes = blocks.entries, regions.histograms, regions.sizes
    start, stop = blocks.spans[at(row), at(column), 0], blocks.spans[at(row), at(column), 1]
    area = blocks.row_cuts[at(row + 1)] - blocks.row_cuts[at(row)]
    area *= blocks.column_cuts[at(column + 1)] - blocks.column_cuts[at(column)]
    rest, other = sizes[at(own)] - area, sizes[at(rival)]
    # Each intersection is multiplied by both of its sizes, so that it is a whole number and ties are exact.
    with_rest = with_other = 0
    for entry in range(start, stop):
        found, pixels = at(entries[at(entry), _BIN]), entries[at(entry), _PIXELS]
        with_rest += min(pixels * rest, (histograms[at(own), found] - pixels) * area)
        with_other += min(pixels * other, histograms[at(rival), found] * area)
    if float(with_other) * rest <= float(with_rest) * other:
        return False
    for entry in range(start, stop):
        found, pixels = at(entries[at(entry), _BIN]), entries[at(entry), _PIXELS]
        histograms[at(own), found] -= pixels
        histograms[at(rival), found] += pixels
    sizes[at(own)], sizes[at(rival)] = rest, other + area
    regions.blocks[at(own)] -= 1
    regions.blocks[at(rival)] += 1
    return True


@kernel
def _sweep_rows(
    labels: NDArray[np.int32],
    transposed: bool,
    bins: NDArray[np.uint16],
    blocks: _Blocks,
    listed: int,
    regions: _Regions,
) -> int:
    """Half a sweep. `listed` entries are in use, and their new number is returned.

    A region's only block stays, and one of two blocks needs no guard.
    """
    pairs, tally = np.empty(labels.shape[1], np.int32), np.zeros(regions.histograms.shape[1], np.int32)
    for y in range(2, labels.shape[0] - 2):
        skipped = 0
        for first in pairs[: unlike_pairs(labels[y], pairs)]:
            if first == skipped:
                continue
            for member in range(2):
                x, step = first + member, 1 - 2 * member
                own, rival = labels[at(y), at(x)], labels[at(y), at(x + step)]
                held = regions.blocks[at(own)]
                if held == 1 or (held > 2 and would_split(labels, y, x, x - step)):
                    continue
                row, column = (x - 1, y - 1) if transposed else (y - 1, x - 1)
                if blocks.spans[at(row), at(column), 1] == 0:
                    listed = _list_bins(bins, blocks, row, column, listed, tally)
                if _move_if_better(blocks, row, column, regions, own, rival):
                    labels[at(y), at(x)], skipped = rival, x
                    break
    return listed


def move_blocks(colours: Colours, rows: int, columns: int, levels: int, sweeps: int) -> NDArray[np.int32]:
    """The label map after moving blocks of a half, a quarter, … of a cell's side, `levels` sizes in all."""
    shape, count = colours.bins.shape, rows * columns
    cells = cell_labels(shape, rows, columns)
    if levels == 0:
        return cells
    histograms = np.zeros((count, colours.bin_count), np.int32)
    count_bins(colours.bins, cells, histograms)
    sizes = histograms.sum(axis=1, dtype=np.int64)
    regions = _Regions(histograms, sizes, np.ones(count, np.int64))
    entries = np.empty((colours.bins.size, 2), np.int32)
    labels = np.arange(count, dtype=np.int32).reshape(rows, columns)
    for _ in range(levels):
        rows, columns = 2 * rows, 2 * columns
        regions.blocks[:] *= 4
        spans = np.zeros((rows, columns, 2), np.int64)
        blocks = _Blocks(cell_borders(shape[0], rows), cell_borders(shape[1], columns), spans, entries)
        framed = np.pad(labels.repeat(2, axis=1).repeat(2, axis=0), 1, constant_values=OUTSIDE)
        listed = 0
        for transposed in (False, True) * sweeps:
            listed = _sweep_rows(framed, transposed, colours.bins, blocks, listed, regions)
            framed = framed.T.copy()
        labels = framed[1:-1, 1:-1]
    heights, widths = np.diff(cell_borders(shape[0], rows)), np.diff(cell_borders(shape[1], columns))
    return labels.repeat(widths, axis=1).repeat(heights, axis=0)
