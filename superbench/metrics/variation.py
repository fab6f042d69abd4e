"""EV: the share of the image's colour variance that the superpixels' mean colours keep."""

import math

import numpy as np
from numpy.typing import NDArray

from superbench.kernels.jit import kernel
from superbench.metrics import Protocol
from superbench.metrics.subject import Subject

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


def score(subject: Subject, protocol: Protocol) -> float:
    """Σ_s |s|·‖μ_s − μ‖² / Σ_p ‖c_p − μ‖². Undefined on a flat image."""
    superpixels, image = subject.superpixels, subject.rgb
    assert image is not None
    sums = np.zeros((superpixels.count, 3), np.int64)
    squares = _colour_sums(image.reshape(-1), superpixels.starts, superpixels.owners, sums)
    totals, pixels = sums.sum(axis=0), superpixels.pixels
    # Python's integers keep this difference exact at any image size.
    variance = (squares * pixels - sum(total**2 for total in totals.tolist())) / pixels**2
    if not variance:
        return math.nan
    offsets = sums / superpixels.areas[:, None] - totals / pixels
    return superpixels.area_mean((offsets**2).sum(axis=1)) / variance
