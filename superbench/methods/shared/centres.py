"""Cluster centres (L, a, b, y, x) that search a window around themselves, as in SLIC.

Kernels take padded planes, whose `LANES` spare columns let a window's rows be read in whole vectors.
Their labels are float32, so that they fit in the lanes too.
"""

from typing import Any

import numpy as np

from superbench.kernels.jit import inline, kernel
from superbench.kernels.simd import LANE_INDEX, LANES, Lanes, load, load_ahead, repeat, store, where
from superbench.kernels.threads import over_range

_STRIP = 16  # A window is read in strips of so many rows, which stay in the cache from column to column.

f32 = np.float32


def padded(planes: np.ndarray) -> np.ndarray:
    """(F, H, W) planes with `LANES` columns of zeros added on the right."""
    return np.pad(planes, ((0, 0), (0, 0), (0, LANES)))


def unpadded_labels(labels: np.ndarray) -> np.ndarray:
    """Padded float32 labels as an int32 map."""
    return labels[:, :-LANES].astype(np.int32)


def centres_at(lab: np.ndarray, seeds: np.ndarray) -> np.ndarray:
    """The pixels at the (y, x) seeds, as (n, 5) float32 centres."""
    return np.column_stack([lab[:, seeds[:, 0], seeds[:, 1]].T, seeds]).astype(f32, order="C")


@inline
def centre_of(centres: np.ndarray, k: int) -> tuple[f32, f32, f32, f32, f32]:
    """One centre as a tuple, which stays in registers."""
    return centres[k, 0], centres[k, 1], centres[k, 2], centres[k, 3], centres[k, 4]


@inline
def window_of(lab: np.ndarray, centre: tuple[f32, ...], reach: int) -> tuple[int, int, int, int]:
    """(top, left, bottom, right): `reach` pixels to each side of a centre, less the far edges."""
    y, x = int(centre[3]), int(centre[4])
    height, width = lab.shape[1], lab.shape[2] - LANES
    return max(y - reach, 0), max(x - reach, 0), min(y + reach, height), min(x + reach, width)


@inline
def before(x: int, right: int) -> Lanes:
    """The mask of the lanes, from column `x` on, that lie left of column `right`."""
    return load(LANE_INDEX, 0) < right - x


@inline
def offsets(
    lab: np.ndarray, y: int, x: int, centre: tuple[f32, ...]
) -> tuple[Lanes, Lanes, Lanes, Lanes, Lanes]:
    """The features of the pixels from (y, x) rightwards, less the centre's."""
    _, height, stride = lab.shape
    index, plane = y * stride + x, height * stride
    return (
        load_ahead(lab, index) - centre[0],
        load_ahead(lab, index + plane) - centre[1],
        load_ahead(lab, index + 2 * plane) - centre[2],
        repeat(f32(y) - centre[3]),
        load(LANE_INDEX, 0) + (f32(x) - centre[4]),
    )


@inline
def squared_length(offset: tuple[Any, ...], weight: f32) -> Any:
    """Squared colour distance plus `weight` times squared spatial distance, of numbers or of lanes."""
    dl, da, db, dy, dx = offset
    return weight * (dy * dy + dx * dx) + dl * dl + da * da + db * db


@inline
def squared_distance(first: tuple[f32, ...], second: tuple[f32, ...], weight: f32) -> f32:
    """`squared_length` between two points."""
    (l1, a1, b1, y1, x1), (l2, a2, b2, y2, x2) = first, second
    return squared_length((l1 - l2, a1 - a2, b1 - b2, y1 - y2, x1 - x2), weight)


@inline
def relabel(labels: np.ndarray, index: int, mask: Lanes, k: int) -> None:
    """Write a label where the mask holds."""
    # A plain `where` would compile to a masked store, which is several times slower on some processors.
    old = load_ahead(labels, index)
    store(labels, index, old + where(mask, k - old, 0))


@kernel
def _assign_rows(
    start: int,
    stop: int,
    lab: np.ndarray,
    centres: np.ndarray,
    reach: int,
    weight: f32,
    labels: np.ndarray,
    distances: np.ndarray,
) -> None:
    cleared = start  # Rows are cleared just before their first window, so that they are in the cache for it.
    for k in range(len(centres)):
        centre = centre_of(centres, k)
        top, left, bottom, right = window_of(lab, centre, reach)
        while cleared < (min(bottom, stop) if k < len(centres) - 1 else stop):
            for x in range(distances.shape[1]):
                distances[np.uintp(cleared), x] = np.inf
            cleared += 1
        for first in range(max(top, start), min(bottom, stop), _STRIP):
            for x in range(left, right, LANES):
                outside = where(before(x, right), 0, np.inf)
                for y in range(first, min(first + _STRIP, bottom, stop)):
                    index = y * lab.shape[2] + x
                    distance = squared_length(offsets(lab, y, x, centre), weight) + outside
                    least = load_ahead(distances, index)
                    relabel(labels, index, distance < least, k)
                    store(distances, index, where(distance < least, distance, least))


def assign(
    lab: np.ndarray, centres: np.ndarray, reach: int, weight: f32, labels: np.ndarray, distances: np.ndarray
) -> None:
    """Write each pixel's nearest centre, of those whose window covers it, and the squared distance to it.

    Ties go to the lower index. A pixel that no window covers keeps its label, at an infinite distance.
    """
    over_range(_assign_rows, len(labels), lab, centres, reach, weight, labels, distances)
