"""Makes any method segment only the inside of a mask.

The method sees the image without the rows and columns that miss the mask, and with the outside filled from
the inside. It is asked for so many superpixels that about K meet the mask. Its labels are then cut to the
mask, and the pieces are merged or divided until K remain (`pieces.py`).
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from superbench.files.pixels import Image
from superbench.kernels.jit import kernel
from superbench.methods.shared.pieces import find_spans, superpixels_in

# Cells on the mask's border are partly outside, so that more than K must meet it. Far more would leave the
# work to the merging, and cost the method time.
_MOST_CELLS, _AIMED_CELLS = 1.6, 1.3
_SMALLEST_CELL = 4  # Pixels.
# Methods take longer for more superpixels. They are asked for at most this many times K, or this many.
_MOST_TIMES_K, _MOST_ASKED = 2.5, 1000

i32, u64 = np.int32, np.uint64


@dataclass(frozen=True)
class Region:
    """The part of a masked image that a method works on."""

    image: Image  # Cropped, filled, and without a mask.
    shape: tuple[int, int]  # Of the whole image.
    rows: NDArray[np.intp]  # Of the whole image, which `image` keeps.
    columns: NDArray[np.intp]
    spans: NDArray[np.int32]  # The inside, as (y, first x, last x + 1) in `image`, in raster order.
    pixels: int  # Inside.

    @classmethod
    def of(cls, image: Image) -> Region | None:
        """The region of an image's mask, if it has one."""
        if image.mask is None:
            return None
        rows, columns = _kept(image.mask.any(axis=1)), _kept(image.mask.any(axis=0))
        inside = _cropped(image.mask, rows, columns)
        spans, pixels = find_spans(inside), int(np.count_nonzero(inside))
        rgb = _cropped(image.rgb, rows, columns, axis=0)
        bands = None if image.bands is None else _cropped(image.bands, rows, columns, axis=1)
        gaps, sources = _find_gaps(spans, *inside.shape), np.empty(inside.size - pixels, np.int32)
        _find_sources(inside, gaps, sources)
        _fill_colours(rgb, gaps, sources)
        if bands is not None:
            _fill_bands(bands, gaps, sources)
        return cls(Image(rgb, bands), image.shape, rows, columns, spans, pixels)

    def crop[T: np.generic](self, planes: NDArray[T]) -> NDArray[T]:
        """The part of a (..., H, W) array that lines up with `image`."""
        return _cropped(planes, self.rows, self.columns, axis=planes.ndim - 2)

    def k_for(self, k: int) -> int:
        """How many superpixels to ask for, so that about `k` fall inside."""
        height, width = self.image.shape
        side = math.sqrt(self.pixels / k)
        for _ in range(8):  # A thin or scattered mask meets many more cells than its area fills.
            cells = _cells_met(self.spans, width, side)
            if cells <= _MOST_CELLS * k:
                break
            side *= math.sqrt(cells / (_AIMED_CELLS * k))
        most = min(max(_MOST_TIMES_K * k, _MOST_ASKED), height * width / _SMALLEST_CELL)
        return max(k, round(min(height * width / side**2, most)))

    def labels(self, labels: NDArray[np.integer], k: int) -> NDArray[np.int32]:
        """A method's labels for `image` as a map of the whole: −1 outside, and about `k` connected inside."""
        runs, numbers = superpixels_in(self.spans, labels, self.image.rgb, k)
        whole = np.empty(self.shape, np.int32)
        _paint(whole, runs, numbers, self.rows, self.columns)
        return whole


def segment_within[T: np.integer](
    image: Image, k: int, segment: Callable[[Image, int], NDArray[T]]
) -> NDArray[T] | NDArray[np.int32]:
    """The labels of `segment(image, k)`, a function that knows no masks, confined to the image's mask."""
    if (region := Region.of(image)) is None:
        return segment(image, k)
    return region.labels(segment(region.image, region.k_for(k)), k)


def _kept(used: NDArray[np.bool_]) -> NDArray[np.intp]:
    """The lines that meet the mask, and one of each gap between them, which keeps its parts apart."""
    kept = used.copy()
    kept[1:] |= used[:-1]
    lines = np.flatnonzero(kept)
    return lines if used[lines[-1]] else lines[:-1]


def _cropped[T: np.generic](
    array: NDArray[T], rows: NDArray[np.intp], columns: NDArray[np.intp], axis: int = 0
) -> NDArray[T]:
    """A C-ordered copy of those rows, which lie along `axis`, and columns."""
    box = array[*[slice(None)] * axis, rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    part = box
    for along, lines in enumerate((rows, columns), axis):
        if len(lines) < box.shape[along]:
            blocks = np.split(lines - lines[0], np.flatnonzero(np.diff(lines) > 1) + 1)
            before = [slice(None)] * along
            part = np.concatenate([part[*before, block[0] : block[-1] + 1] for block in blocks], along)
    return box.copy() if part is box else np.ascontiguousarray(part)


@kernel
def _find_gaps(spans: np.ndarray, height: int, width: int) -> np.ndarray:
    """The runs that the spans leave free."""
    gaps, count, span = np.empty((len(spans) + height, 3), np.int32), 0, 0
    for y in range(height):
        start = 0
        while start < width:
            stop = after = width
            if span < len(spans) and spans[span, 0] == y:
                stop, after = spans[span, 1], spans[span, 2]
                span += 1
            if stop > start:
                gaps[count, 0], gaps[count, 1], gaps[count, 2] = y, start, stop
                count += 1
            start = after
    return gaps[:count]


@kernel
def _find_sources(inside: np.ndarray, gaps: np.ndarray, sources: np.ndarray) -> None:
    """For each pixel of the gaps, the nearest inside pixel of its row or column, or else the first of all."""
    height, width = inside.shape
    far, first, count = height + width, np.argmax(inside[0]), 0
    # The inside pixels at the two ends of the vertical gap that each column is in.
    above, below = np.empty(width, np.int32), np.full(width, -1, np.int32)
    for gap in range(len(gaps)):
        y, start, stop = gaps[gap, 0], gaps[gap, 1], gaps[gap, 2]
        for x in range(start, stop):
            if below[u64(x)] < y:
                end = y + 1
                while end < height and not inside[u64(end), u64(x)]:
                    end += 1
                above[x], below[x] = y - 1 if y > 0 else -far, end if end < height else 2 * far
        left, right = start - 1 if start > 0 else -far, stop if stop < width else 2 * far
        for x in range(start, stop):  # In 32 bits and without branches, so that it vectorises.
            to_left, to_right = i32(x - left), i32(right - x)
            to_above, to_below = i32(y - above[u64(x)]), i32(below[u64(x)] - y)
            across, down = min(to_left, to_right), min(to_above, to_below)
            in_row = i32(-to_left) if to_left <= to_right else to_right
            in_column = i32(-to_above) if to_above <= to_below else to_below
            source = i32(y * width + x + (in_row if across <= down else i32(in_column * width)))
            sources[u64(count + x - start)] = source if min(across, down) < i32(far) else i32(first)
        count += stop - start


@kernel
def _fill_colours(rgb: np.ndarray, gaps: np.ndarray, sources: np.ndarray) -> None:
    values, count = rgb.reshape(-1), 0
    for gap in range(len(gaps)):
        row = gaps[gap, 0] * rgb.shape[1]
        for pixel in range(row + gaps[gap, 1], row + gaps[gap, 2]):
            source = 3 * sources[u64(count)]
            red, green, blue = values[u64(source)], values[u64(source + 1)], values[u64(source + 2)]
            values[u64(3 * pixel)], values[u64(3 * pixel + 1)], values[u64(3 * pixel + 2)] = red, green, blue
            count += 1


@kernel
def _fill_bands(bands: np.ndarray, gaps: np.ndarray, sources: np.ndarray) -> None:
    for band in range(len(bands)):
        values, count = bands[band].reshape(-1), 0
        for gap in range(len(gaps)):
            row = gaps[gap, 0] * bands.shape[2]
            for pixel in range(row + gaps[gap, 1], row + gaps[gap, 2]):
                values[u64(pixel)] = values[u64(sources[u64(count)])]
                count += 1


@kernel
def _cells_met(spans: np.ndarray, width: int, side: float) -> int:
    """How many square cells of that side hold a pixel of the spans."""
    scale = 1 / side
    last_row, count = np.full(int(width * scale) + 2, -1), 0
    for span in range(len(spans)):
        row = int(spans[span, 0] * scale)
        for column in range(int(spans[span, 1] * scale), int((spans[span, 2] - 1) * scale) + 1):
            count += last_row[column] != row
            last_row[column] = row
    return count


@kernel
def _paint(
    whole: np.ndarray, runs: np.ndarray, numbers: np.ndarray, rows: np.ndarray, columns: np.ndarray
) -> None:
    """Write each pixel once: −1 up to each run, and then its number."""
    pixels, done = whole.reshape(-1), 0
    for run in range(len(runs)):
        start, number = rows[runs[run, 0]] * whole.shape[1] + columns[runs[run, 1]], numbers[run]
        for pixel in range(done, start):
            pixels[u64(pixel)] = -1
        done = start + runs[run, 2] - runs[run, 1]
        for pixel in range(start, done):
            pixels[u64(pixel)] = number
    pixels[done:] = -1
