"""U, the fuzzy partition: made from labels, and turned into labels or a sparse matrix."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from superbench.kernels.jit import kernel
from superbench.kernels.simd import LANES, load, repeat, store, where, whole_lanes
from superbench.kernels.threads import over_range
from superbench.methods.avfs.windows import Windows, widened, windows_around

if TYPE_CHECKING:
    from scipy.sparse import csr_array


@dataclass(frozen=True)
class Memberships:
    """U, as the (slots, 8) float32 values of `windows`."""

    shape: tuple[int, ...]
    windows: Windows
    values: np.ndarray


@kernel
def _one_hot_rows(start: int, stop: int, windows: Windows, labels: np.ndarray, values: np.ndarray) -> None:
    spans_per_row = labels.shape[1] // LANES
    for y in range(start, stop):
        for column in range(spans_per_row):
            span, own = y * spans_per_row + column, labels[y, column * LANES :]
            for slot in range(windows.span_starts[span], windows.span_starts[span + 1]):
                owner = windows.owners[np.uintp(slot)]
                for lane in range(LANES):
                    values[np.uintp(slot), lane] = own[lane] == owner


@kernel
def _arg_max_rows(start: int, stop: int, windows: Windows, values: np.ndarray, labels: np.ndarray) -> None:
    width = labels.shape[1]
    winners = np.empty(LANES, np.float32)
    for y in range(start, stop):
        for x in range(0, width, LANES):
            span = y * ((width + LANES - 1) // LANES) + x // LANES
            first, highest, winner = windows.span_starts[span], repeat(0), repeat(0)
            for j in range(windows.span_starts[span + 1] - first):
                u = load(values, (first + j) * LANES)
                highest, winner = where(u > highest, u, highest), where(u > highest, j, winner)
            store(winners, 0, winner)
            for lane in range(min(LANES, width - x)):
                labels[y, np.uintp(x + lane)] = windows.owners[np.uintp(first + np.int32(winners[lane]))]


def one_hot(labels: np.ndarray, margin: int) -> Memberships:
    """Each pixel belongs wholly to its label. `margin` is that of `windows_around`."""
    windows = windows_around(labels, margin)
    values = np.empty((len(windows.owners), LANES), np.float32)
    over_range(_one_hot_rows, len(labels), windows, widened(labels, -1), values)
    return Memberships(labels.shape, windows, values)


def arg_max(memberships: Memberships) -> np.ndarray:
    """The superpixel to which each pixel belongs most, as (H, W) int32."""
    labels = np.empty(memberships.shape, np.int32)
    over_range(_arg_max_rows, len(labels), memberships.windows, memberships.values, labels)
    return labels


def as_sparse(memberships: Memberships) -> csr_array:
    """U as an (H·W, n) matrix."""
    from scipy.sparse import csr_array

    (height, width), windows = memberships.shape, memberships.windows
    spans = np.arange(height * whole_lanes(width) // LANES)
    span_of_slot = spans.repeat(np.diff(windows.span_starts[:-1]))
    slots, lanes = memberships.values.nonzero()
    y, x = np.divmod(span_of_slot[slots] * LANES + lanes, whole_lanes(width))
    entries = (memberships.values[slots, lanes], (y * width + x, windows.owners[slots]))
    return csr_array(entries, shape=(height * width, len(windows.boxes)))
