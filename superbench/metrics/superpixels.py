"""A label map in the form that metrics read: row runs, grouped by superpixel."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from superbench.files.labels import Labels
from superbench.kernels.jit import kernel
from superbench.kernels.renumber import renumber
from superbench.metrics.outlines import Outlines, trace_outlines
from superbench.metrics.runs import Bits, Pixels, boundary_mask, label_changes, packed, run_starts

u32 = np.uint32


@kernel
def _group_runs(
    starts: NDArray[np.intp],
    owners: NDArray[np.int32],
    width: int,
    offsets: NDArray[np.uint32],
    runs: NDArray[np.int32],
    areas: NDArray[np.int64],
) -> None:
    """A counting sort by owner. `offsets` has two spare entries, one of which serves as the cursor's lag."""
    for owner in owners:
        offsets[u32(owner + 2)] += 1
    for label in range(2, offsets.size):
        offsets[label] += offsets[label - 1]
    y = 0
    for run in range(owners.size):
        owner = owners[run]
        left, right = starts[run] - y * width, starts[run + 1] - y * width
        slot = offsets[u32(owner + 1)]
        offsets[u32(owner + 1)] = slot + 1
        runs[slot, 0], runs[slot, 1], runs[slot, 2], runs[slot, 3] = y, left, right, run
        areas[u32(owner)] += right - left
        y += right == width


def _widened(mask: Pixels, radius: int) -> Pixels:
    """A dilation along the first axis, in steps that double."""
    reached = 0
    while reached < radius:
        step = min(reached + 1, radius - reached)
        source, mask = mask, mask.copy(order="K")
        mask[step:] |= source[:-step]
        mask[:-step] |= source[step:]
        reached += step
    return mask


class Superpixels:
    """One label map, renumbered to 0..count-1, with what several metrics need computed once.

    In raster order, run i covers the flat indices `starts[i]:starts[i + 1]` and belongs to `owners[i]`.
    `runs[offsets[s]:offsets[s + 1]]` are those of superpixel s, still in raster order, as rows of
    (y, first x, last x + 1, i).
    """

    def __init__(self, labels: Labels) -> None:
        self.shape, self.pixels = labels.shape, labels.size
        from_left, from_above = label_changes(labels)
        self.boundary = boundary_mask(from_left, from_above)
        self.starts = run_starts(from_left)
        self.owners, self.count = renumber(labels.take(self.starts[:-1]))
        offsets = np.zeros(self.count + 2, u32)
        self.runs = np.empty((self.owners.size, 4), np.int32)
        self.areas = np.zeros(self.count, np.int64)
        _group_runs(self.starts, self.owners, self.shape[1], offsets, self.runs, self.areas)
        self.offsets = offsets[:-1]
        self._near_boundary: dict[int, Bits] = {}

    @cached_property
    def outlines(self) -> Outlines:
        """Perimeters and pieces."""
        return trace_outlines(self.runs, self.offsets)

    def near_boundary(self, radius: int) -> Bits:
        """The pixels with a boundary pixel in their square window of that radius, as packed bits."""
        if radius not in self._near_boundary:
            self._near_boundary[radius] = packed(_widened(_widened(self.boundary, radius).T, radius).T)
        return self._near_boundary[radius]

    def area_mean(self, values: NDArray[np.float64]) -> float:
        """The mean of one value per superpixel, weighted by area."""
        return float((self.areas * values).sum() / self.pixels)
