"""One annotator's segmentation, and its overlaps with superpixels."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from superbench.files.labels import Labels
from superbench.kernels.jit import kernel
from superbench.kernels.renumber import renumber
from superbench.metrics.runs import Pixels, boundary_mask, label_changes, packed, run_starts
from superbench.metrics.superpixels import Superpixels

u32 = np.uint32


class Annotation:
    """A segmentation as row runs and packed boundary bits. Unknown runs are in segment `count`."""

    def __init__(self, truth: Labels, known: Pixels) -> None:
        self.shape = truth.shape
        from_left, from_above = label_changes(truth)
        self.starts = run_starts(from_left)
        self.segments, self.count = renumber(truth.take(self.starts[:-1]))
        if (unknown := ~known.take(self.starts[:-1])).any():
            self.segments[unknown] = self.count
            from_left[:, 1:] &= known[:, 1:] & known[:, :-1]
            from_above[1:] &= known[1:] & known[:-1]
        self.boundary = packed(boundary_mask(from_left, from_above))


class Overlaps(NamedTuple):
    """Every non-empty intersection of a superpixel s and a segment g, with unknown pixels left out."""

    shared: NDArray[np.int64]  # |s ∩ g|
    areas: NDArray[np.int64]  # |s| for each intersection.
    largest: int  # Σ_s max_g |s ∩ g|
    pixels: int  # N


@kernel
def _locate(starts: NDArray[np.intp], truth_starts: NDArray[np.intp], located: NDArray[np.uint32]) -> None:
    """For each run, the run of the annotation that holds its first pixel."""
    holder = u32(0)
    for run in range(located.size):
        while truth_starts[u32(holder + 1)] <= starts[run]:
            holder = u32(holder + 1)
        located[run] = holder


@kernel
def _intersect(
    runs: NDArray[np.int32],
    offsets: NDArray[np.uint32],
    width: int,
    located: NDArray[np.uint32],
    truth_starts: NDArray[np.intp],
    segments: NDArray[np.int32],
    tally: NDArray[np.int64],
    shared: NDArray[np.int64],
    areas: NDArray[np.int64],
) -> tuple[int, int]:
    """Tallies one superpixel at a time, so that no superpixels × segments table is ever held."""
    found = largest = 0
    unknown = tally.size - 1
    tally[unknown] = 1  # Never zero, so never listed.
    for label in range(offsets.size - 1):
        first = found
        for run in range(offsets[label], offsets[label + 1]):
            row = runs[run, 0] * width
            position, end = row + runs[run, 1], row + runs[run, 2]
            holder = located[u32(runs[run, 3])]
            while position < end:
                segment = u32(segments[holder])
                holder = u32(holder + 1)
                stop = min(end, truth_starts[holder])
                if tally[segment] == 0:
                    shared[found] = segment
                    found += 1
                tally[segment] += stop - position
                position = stop
        area = most = 0
        for entry in range(first, found):
            segment = u32(shared[entry])
            shared[entry], tally[segment] = tally[segment], 0
            area += shared[entry]
            most = max(most, shared[entry])
        for entry in range(first, found):
            areas[entry] = area
        largest += most
    return found, largest


def overlaps_of(ours: Superpixels, theirs: Annotation) -> Overlaps:
    """The sparse contingency table of superpixels and an annotation of the same shape."""
    located = np.empty(len(ours.runs), u32)
    _locate(ours.starts, theirs.starts, located)
    tally = np.zeros(theirs.count + 1, np.int64)
    shared, areas = np.empty((2, located.size + theirs.segments.size), np.int64)
    found, largest = _intersect(
        ours.runs, ours.offsets, ours.shape[1], located, theirs.starts, theirs.segments, tally, shared, areas
    )
    return Overlaps(shared[:found], areas[:found], largest, int(shared[:found].sum()))
