"""EV: the share of the image's colour variance that the superpixels' mean colours keep."""

import math

import numpy as np
from numpy.typing import NDArray

from superbench.kernels.jit import kernel
from superbench.metrics import Protocol
from superbench.metrics.subject import Subject
from superbench.metrics.superpixels import Superpixels

u64 = np.uint64


@kernel
def _colour_sums(
    values: NDArray[np.uint8], starts: NDArray[np.intp], owners: NDArray[np.int32], sums: NDArray[np.int64]
) -> int:
    """Adds up each superpixel's R, G and B, and returns the sum of all squared values."""
    for run in range(owners.size):
        red = green = blue = 0
        for pixel in range(starts[run], starts[run + 1]):
            red += values[u64(3 * pixel)]
            green += values[u64(3 * pixel + 1)]
            blue += values[u64(3 * pixel + 2)]
        owner = u64(owners[run])
        sums[owner, 0] += red
        sums[owner, 1] += green
        sums[owner, 2] += blue
    squares = np.int64(0)
    for index in range(values.size):
        squares += np.int64(values[index]) * np.int64(values[index])
    return int(squares)


def _colour_statistics(superpixels: Superpixels, rgb: NDArray[np.uint8]) -> tuple[NDArray[np.int64], float]:
    """Each superpixel's sums, and the total variance."""
    if superpixels.mask is not None:
        rgb = rgb * superpixels.mask[..., None]
    sums, pixels = np.zeros((superpixels.count + 1, 3), np.int64), superpixels.pixels
    squares = _colour_sums(rgb.reshape(-1), superpixels.starts, superpixels.owners, sums)
    # Python's integers keep this difference exact at any image size.
    return sums[:-1], (squares * pixels - sum(total**2 for total in sums.sum(axis=0).tolist())) / pixels**2


def _band_statistics(
    superpixels: Superpixels, bands: NDArray[np.float32]
) -> tuple[NDArray[np.float64], float]:
    """The same for any number of bands, one at a time."""
    sums, variance = np.empty((superpixels.count, len(bands))), 0.0
    for index, band in enumerate(bands):
        run_sums = np.add.reduceat(band.ravel(), superpixels.starts[:-1], dtype=np.float64)
        sums[:, index] = np.bincount(superpixels.owners, run_sums)[: superpixels.count]
        variance += float(
            (band if superpixels.mask is None else band[superpixels.mask]).var(dtype=np.float64)
        )
    return sums, variance


def score(subject: Subject, protocol: Protocol) -> float:
    """Σ_s |s|·‖μ_s − μ‖² / Σ_p ‖c_p − μ‖². Undefined on a flat image."""
    superpixels, image = subject.superpixels, subject.image
    assert image
    sums, variance = (
        _colour_statistics(superpixels, image.rgb)
        if image.bands is None
        else _band_statistics(superpixels, image.bands)
    )
    if not variance:
        return math.nan
    offsets = sums / superpixels.areas[:, None] - sums.sum(axis=0) / superpixels.pixels
    return superpixels.area_mean((offsets**2).sum(axis=1)) / variance
