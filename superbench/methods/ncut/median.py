"""A separable median filter for images with many channels."""

import numpy as np

from superbench.kernels.jit import inline, kernel
from superbench.kernels.threads import over_range

f32 = np.float32


@inline
def _ordered(first: f32, second: f32) -> tuple[f32, f32]:
    return min(first, second), max(first, second)


@inline
def _median_of_seven(a: f32, b: f32, c: f32, d: f32, e: f32, f: f32, g: f32) -> f32:
    """A selection network, which has no branches."""
    (a, f), (b, g), (c, e) = _ordered(a, f), _ordered(b, g), _ordered(c, e)
    a, d = _ordered(a, d)
    b, (d, f), (c, g) = max(a, b), _ordered(d, f), _ordered(c, g)
    d, e = min(max(c, d), g), min(e, f)
    b, e = _ordered(b, e)
    return min(max(b, d), e)


@kernel
def _filter_rows(start: int, stop: int, rows: np.ndarray, channels: int, filtered: np.ndarray) -> None:
    last, length = len(rows) - 1, rows.shape[1]
    line = np.empty(length + 6 * channels, f32)
    a, b, c, d = line, line[channels:], line[2 * channels :], line[3 * channels :]
    e, f, g = line[4 * channels :], line[5 * channels :], line[6 * channels :]
    for y in range(start, stop):
        up3, up2, up1, here = rows[max(y - 3, 0)], rows[max(y - 2, 0)], rows[max(y - 1, 0)], rows[y]
        down1, down2, down3 = rows[min(y + 1, last)], rows[min(y + 2, last)], rows[min(y + 3, last)]
        for i in range(length):
            d[i] = _median_of_seven(up3[i], up2[i], up1[i], here[i], down1[i], down2[i], down3[i])
        for i in range(3 * channels):
            line[i], d[length + i] = d[i % channels], d[length - channels + i % channels]
        out = filtered[y]
        for i in range(length):
            out[i] = _median_of_seven(a[i], b[i], c[i], d[i], e[i], f[i], g[i])


def median_filtered(maps: np.ndarray) -> np.ndarray:
    """The median of 7 down and then of 7 across, for each channel of (H, W, F) float32. Borders repeat."""
    rows = maps.reshape(len(maps), -1)
    filtered = np.empty_like(rows)
    over_range(_filter_rows, len(rows), rows, maps.shape[2], filtered)
    return filtered.reshape(maps.shape)
