"""Perimeters and 8-connected pieces, from the way each superpixel's runs touch those in the row above."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from superbench.kernels.jit import kernel
from superbench.kernels.unionfind import find

u32 = np.uint32


class Outlines(NamedTuple):
    """Each superpixel's perimeter in pixel sides and as a contour, and the pieces of all of them together."""

    sides: NDArray[np.int64]
    perimeters: NDArray[np.float64]
    pieces: int
    parents: NDArray[np.int32]  # The runs as disjoint sets, one for each piece.


@kernel
def _trace(
    runs: NDArray[np.int32],
    offsets: NDArray[np.uint32],
    parents: NDArray[np.int32],
    sides: NDArray[np.int64],
    corners: NDArray[np.int64],
) -> int:
    pieces = parents.size
    for label in range(sides.size):
        first, stop = offsets[label], offsets[label + 1]
        exposed = aligned = 0
        candidate = first
        for run in range(first, stop):
            y, left, right = runs[run, 0], runs[run, 1], runs[run, 2]
            exposed += 1 + right - left
            root = parents[run] = int(np.int64(run))
            while (runs[candidate, 0] < y - 1) | ((runs[candidate, 0] < y) & (runs[candidate, 2] < left)):
                candidate = u32(candidate + 1)
            above = candidate
            while (runs[above, 0] < y) & (runs[above, 1] <= right):
                exposed -= min(right, runs[above, 2]) - max(left, runs[above, 1])
                aligned += (runs[above, 1] == left) + (runs[above, 2] == right)
                other = find(parents, int(np.int64(above)))
                pieces -= other != root
                parents[root] = other
                root = other
                above = u32(above + 1)
        sides[label] = 2 * exposed
        # A run has four corners, except where one of its ends continues straight into the next row.
        corners[label] = 4 * np.int64(stop - first) - 2 * aligned
    return pieces


def trace_outlines(runs: NDArray[np.int32], offsets: NDArray[np.uint32]) -> Outlines:
    """The outlines of runs that are laid out as in `Superpixels`."""
    sides, corners = np.empty((2, offsets.size - 1), np.int64)
    parents = np.empty(len(runs), np.int32)
    pieces = _trace(runs, offsets, parents, sides, corners)
    # Marching squares cuts each corner, from two half sides to 1/√2. Four cuts are added back.
    return Outlines(sides, sides - (1 - math.sqrt(0.5)) * (corners - 4), pieces, parents)


@kernel
def _keep_largest(
    runs: NDArray[np.int32],
    offsets: NDArray[np.uint32],
    parents: NDArray[np.int32],
    sizes: NDArray[np.int64],
    kept: NDArray[np.int32],
    kept_offsets: NDArray[np.uint32],
    areas: NDArray[np.int64],
) -> None:
    count = 0
    for run in range(len(runs)):
        parents[run] = find(parents, run)
        sizes[u32(parents[run])] += runs[run, 2] - runs[run, 1]
    for label in range(areas.size):
        largest = parents[offsets[label]]
        for run in range(offsets[label], offsets[label + 1]):
            if sizes[u32(parents[run])] > sizes[u32(largest)]:
                largest = parents[run]
        for run in range(offsets[label], offsets[label + 1]):
            for column in range(4):
                kept[u32(count), column] = runs[run, column]
            count += parents[run] == largest
        kept_offsets[label + 1], areas[label] = count, sizes[largest]


def largest_pieces(
    runs: NDArray[np.int32], offsets: NDArray[np.uint32], outlines: Outlines
) -> tuple[NDArray[np.int32], NDArray[np.uint32], NDArray[np.int64]]:
    """The runs, offsets and area of each superpixel's largest piece. Among equals, the first is taken."""
    kept, kept_offsets = np.empty_like(runs), np.zeros_like(offsets)
    areas = np.empty(offsets.size - 1, np.int64)
    _keep_largest(runs, offsets, outlines.parents, np.zeros(len(runs), np.int64), kept, kept_offsets, areas)
    return kept[: kept_offsets[-1]], kept_offsets, areas
