"""Where AVFS's memberships exist: inside one window for each superpixel, never N × K.

The image is cut into *spans* of eight pixels in a row. A *slot* holds one superpixel's values on one
span. Slots are stored span by span, so that a pixel's memberships lie together, and `slot_of` finds
them window by window.
"""

import math
from typing import NamedTuple

import numpy as np

from superbench.kernels.jit import kernel
from superbench.kernels.simd import LANES, whole_lanes


class Windows(NamedTuple):
    boxes: np.ndarray  # (n, 4): top, bottom, left and right of each window; the ends are exclusive.
    span_starts: np.ndarray  # Span s, counted in raster order, has the slots [s] to [s + 1] − 1.
    owners: np.ndarray  # The superpixel of each slot.
    window_starts: np.ndarray  # Window k has the entries [k] to [k + 1] − 1 of `slot_of`.
    slot_of: np.ndarray  # The slots of each window, in raster order.


@kernel
def _measure(labels: np.ndarray, boxes: np.ndarray, moments: np.ndarray) -> None:
    """Each region's bounding box, and its sums of 1, y and x."""
    height, width = labels.shape
    ends = np.empty(width + 1, np.int32)
    for y in range(height):
        row, runs = labels[y], 0
        for x in range(width - 1):
            ends[np.uintp(runs)] = x + 1
            runs += row[x] != row[x + 1]
        ends[runs], left = width, 0
        for right in ends[: runs + 1]:
            k, length = np.uintp(row[left]), right - left
            boxes[k, 0], boxes[k, 1] = min(boxes[k, 0], y), y + 1
            boxes[k, 2], boxes[k, 3] = min(boxes[k, 2], left), max(boxes[k, 3], right)
            moments[k, 0] += length
            moments[k, 1] += length * y
            moments[k, 2] += length * (left + right - 1) // 2
            left = right


@kernel
def _index_slots(windows: Windows, spans_per_row: int) -> None:
    boxes, span_starts, owners, _, slot_of = windows
    # The first pass counts each span's slots and the second hands them out. The counts sit two places
    # late and the running totals one, so that they end as the starts.
    for handing_out in (False, True):
        entry = 0
        for k in range(len(boxes)):
            for y in range(boxes[k, 0], boxes[k, 1]):
                for column in range(boxes[k, 2] // LANES, (boxes[k, 3] - 1) // LANES + 1):
                    place = np.uintp(y * spans_per_row + column + 2 - handing_out)
                    if handing_out:
                        slot_of[entry], owners[np.uintp(span_starts[place])] = span_starts[place], k
                        entry += 1
                    span_starts[place] += 1
        if not handing_out:
            for span in range(1, span_starts.size):
                span_starts[span] += span_starts[span - 1]


def _boxes(labels: np.ndarray, count: int, margin: int) -> np.ndarray:
    bounds = np.tile(np.array([labels.shape[0], 0, labels.shape[1], 0]), (count, 1))
    moments = np.zeros((count, 3), np.int64)
    _measure(labels, bounds, moments)
    centres = np.rint(moments[:, 1:] / moments[:, :1]).astype(np.int64)
    firsts, ends = bounds[:, 0::2], bounds[:, 1::2]
    # L_k = max(√(N/K), L₀), where L₀ reaches the farthest pixel of the starting region.
    reach = np.maximum(centres - firsts, ends - 1 - centres).max(axis=1, keepdims=True)
    radius = np.maximum(reach, round(math.sqrt(labels.size / count)))
    boxes = np.empty_like(bounds)
    boxes[:, 0::2] = np.maximum(np.maximum(centres - radius, firsts - margin), 0)
    boxes[:, 1::2] = np.minimum(np.minimum(centres + radius + 1, ends + margin), labels.shape)
    return boxes


def windows_around(labels: np.ndarray, margin: int) -> Windows:
    """The paper's window around each region's centroid, cut to `margin` pixels around its bounding box."""
    boxes = _boxes(labels, int(labels.max()) + 1, margin)
    top, bottom, left, right = boxes.T
    window_starts = np.concatenate([[0], np.cumsum((bottom - top) * (-(-right // LANES) - left // LANES))])
    spans_per_row = -(-labels.shape[1] // LANES)
    span_starts = np.zeros(labels.shape[0] * spans_per_row + 2, np.int32)
    owners, slot_of = np.empty(window_starts[-1], np.int32), np.empty(window_starts[-1], np.int32)
    windows = Windows(boxes, span_starts, owners, window_starts, slot_of)
    _index_slots(windows, spans_per_row)
    return windows


def widened(array: np.ndarray, value: int = 0) -> np.ndarray:
    """The array with its rows filled up to whole spans."""
    width = array.shape[-1]
    wide = np.empty((*array.shape[:-1], whole_lanes(width)), array.dtype)
    wide[..., :width], wide[..., width:] = array, value
    return wide
