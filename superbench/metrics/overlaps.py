"""The overlaps of superpixels with one annotator's segments."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from superbench.kernels.jit import kernel
from superbench.metrics.annotations import Annotation
from superbench.metrics.superpixels import Superpixels

u32 = np.uint32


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
    located = np.empty(ours.owners.size, u32)
    _locate(ours.starts, theirs.starts, located)
    tally = np.zeros(theirs.count + 1, np.int64)
    shared, areas = np.empty((2, located.size + theirs.segments.size), np.int64)
    found, largest = _intersect(
        ours.runs, ours.offsets, ours.shape[1], located, theirs.starts, theirs.segments, tally, shared, areas
    )
    return Overlaps(shared[:found], areas[:found], largest, int(shared[:found].sum()))
