"""A label map in the form that metrics read: row runs, grouped by superpixel."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from superbench.files.labels import Labels
from superbench.kernels.jit import kernel
from superbench.kernels.renumber import renumber
from superbench.metrics.boundaries import Boundary
from superbench.metrics.hulls import Hulls, convex_hulls
from superbench.metrics.moments import Moments, moments_of
from superbench.metrics.outlines import Outlines, trace_outlines
from superbench.metrics.runs import Pixels, label_changes, numbered_inside, run_starts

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


class Superpixels:
    """One label map, renumbered to 0..count-1, with what several metrics need computed once.

    In raster order, run i covers the flat indices `starts[i]:starts[i + 1]` and belongs to `owners[i]`, which
    is `count` outside the mask. `runs[offsets[s]:offsets[s + 1]]` are those of superpixel s, still in raster
    order, as rows of (y, first x, last x + 1, i).
    """

    def __init__(self, labels: Labels, mask: Pixels | None) -> None:
        self.shape, self.mask = labels.shape, mask
        self.labels = labels if mask is None else numbered_inside(labels, mask)
        self._changes = label_changes(self.labels)
        self.starts = run_starts(self._changes[0])
        values = self.labels.take(self.starts[:-1])
        if mask is None:
            self.owners, self.count = renumber(values)
        else:
            self.count = int(values.max()) + 1
            self.owners = np.where(values < 0, self.count, values).astype(np.int32)
        offsets, areas = np.zeros(self.count + 3, u32), np.zeros(self.count + 1, np.int64)
        runs = np.empty((self.owners.size, 4), np.int32)
        _group_runs(self.starts, self.owners, self.shape[1], offsets, runs, areas)
        self.runs, self.offsets, self.areas = runs[: offsets[self.count]], offsets[:-2], areas[:-1]
        self.pixels = int(self.areas.sum())

    @cached_property
    def boundary(self) -> Boundary:
        """The mask's edge, like the image's frame, is not part of it."""
        return Boundary(*self._changes, self.mask)

    @cached_property
    def outlines(self) -> Outlines:
        """Perimeters and pieces."""
        return trace_outlines(self.runs, self.offsets)

    @cached_property
    def hulls(self) -> Hulls:
        """One for each superpixel, however many pieces it has."""
        return convex_hulls(self.runs, self.offsets)

    @cached_property
    def moments(self) -> Moments:
        """Centroids and covariances."""
        return moments_of(self.runs, self.offsets)

    def area_mean(self, values: NDArray[np.float64]) -> float:
        """The mean of one value per superpixel, weighted by area."""
        return float((self.areas * values).sum() / self.pixels)
