"""The windowed search of SLIC and PFS, on an image laid out so that it vectorises.

A window's rows are too short for vector loops. So the image is cut into strips of `ROWS` rows, each stored
column by column, and a window's share of a strip is one long slice. Pixels and centres are (L, a, b, y, x).
"""

import numpy as np

from superbench.kernels.jit import inline, kernel, vector_kernel
from superbench.kernels.threads import over_range

ROWS = 8
_BLOCK = 64  # Slices are whole blocks long, which leaves no scalar remainder.

f32 = np.float32


def to_strips(lab: np.ndarray) -> np.ndarray:
    """Lab planes as (5, strips, length) float32. The padding is infinite, so no centre ever claims it."""
    _, height, width = lab.shape
    strips = np.full((5, -(-height // ROWS), width * ROWS + _BLOCK), np.inf, f32)
    over_range(_fill_strips, strips.shape[1], lab, strips)
    return strips


@kernel
def _fill_strips(start: int, stop: int, lab: np.ndarray, strips: np.ndarray) -> None:
    _, height, width = lab.shape
    for y in range(start * ROWS, min(stop * ROWS, height)):
        strip = y // ROWS
        for x in range(width):
            place = np.uint32(x * ROWS + y % ROWS)
            for channel in range(3):
                strips[channel, strip, place] = lab[channel, y, x]
            strips[3, strip, place] = y
            strips[4, strip, place] = x


def from_strips(values: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """A (strips, length) array as an image again."""
    height, width = shape
    return values[:, :-_BLOCK].reshape(-1, width, ROWS).transpose(0, 2, 1).reshape(-1, width)[:height]


def centres_at(lab: np.ndarray, seeds: np.ndarray) -> np.ndarray:
    """The pixels at the (y, x) seeds, as (n, 5) float32 centres."""
    return np.column_stack([lab[:, seeds[:, 0], seeds[:, 1]].T, seeds]).astype(f32, order="C")


def search_windows(centres: np.ndarray, reach: int, shape: tuple[int, ...]) -> np.ndarray:
    """Each centre's (top, left, bottom, right): `reach` pixels to each side, less the far edges."""
    positions = centres[:, 3:].astype(np.int64)
    return np.hstack([np.maximum(positions - reach, 0), np.minimum(positions + reach, shape)])


@inline
def window_slice(left: int, right: int) -> tuple[np.uint64, np.uint64]:
    """Where the columns start in a strip, and a length that covers them."""
    return np.uint64(left * ROWS), np.uint64(-((left - right) * ROWS // _BLOCK) * _BLOCK)


@inline
def window_strips(top: int, bottom: int) -> tuple[int, int]:
    """The range of the strips that hold the rows."""
    return top // ROWS, -(-bottom // ROWS)


@inline
def centre_of(centres: np.ndarray, k: int) -> tuple[f32, f32, f32, f32, f32]:
    """One centre as a tuple, which stays in registers."""
    return centres[k, 0], centres[k, 1], centres[k, 2], centres[k, 3], centres[k, 4]


@inline
def pixel_of(strips: np.ndarray, strip: int, place: int | np.uint64) -> tuple[f32, f32, f32, f32, f32]:
    """One pixel as a tuple."""
    return (
        strips[0, strip, place],
        strips[1, strip, place],
        strips[2, strip, place],
        strips[3, strip, place],
        strips[4, strip, place],
    )


@inline
def squared_distance(pixel: tuple[f32, ...], centre: tuple[f32, ...], weight: f32) -> f32:
    """Squared colour distance plus `weight` times squared spatial distance."""
    dl, da, db = pixel[0] - centre[0], pixel[1] - centre[1], pixel[2] - centre[2]
    dy, dx = pixel[3] - centre[3], pixel[4] - centre[4]
    return dl * dl + da * da + db * db + weight * (dy * dy + dx * dx)


@vector_kernel
def _assign_strips(
    start: int,
    stop: int,
    strips: np.ndarray,
    centres: np.ndarray,
    windows: np.ndarray,
    weight: f32,
    labels: np.ndarray,
    distances: np.ndarray,
) -> None:
    for k in range(len(centres)):
        centre = centre_of(centres, k)
        first, last = window_strips(windows[k, 0], windows[k, 2])
        offset, length = window_slice(windows[k, 1], windows[k, 3])
        top, bottom, right = f32(windows[k, 0]), f32(windows[k, 2]), f32(windows[k, 3])
        for strip in range(max(first, start), min(last, stop)):
            for place in range(offset, offset + length):
                pixel = pixel_of(strips, strip, place)
                distance = squared_distance(pixel, centre, weight)
                inside = (pixel[3] >= top) & (pixel[3] < bottom) & (pixel[4] < right)
                if inside & (distance < distances[strip, place]):
                    distances[strip, place] = distance
                    labels[strip, place] = k


def assign(
    strips: np.ndarray,
    centres: np.ndarray,
    windows: np.ndarray,
    weight: float,
    labels: np.ndarray,
    distances: np.ndarray,
) -> None:
    """Write each pixel's nearest centre, of those whose window covers it, and the squared distance to it.

    Ties go to the lower index. A pixel that no window covers keeps its label, at an infinite distance.
    """
    distances.fill(np.inf)
    over_range(_assign_strips, len(labels), strips, centres, windows, f32(weight), labels, distances)
