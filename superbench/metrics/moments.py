"""The centroids and covariances of superpixels' pixel coordinates."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from superbench.kernels.jit import kernel


class Moments(NamedTuple):
    """One value for each superpixel s. The covariances are multiplied by |s|²."""

    centre_y: NDArray[np.float64]
    centre_x: NDArray[np.float64]
    yy: NDArray[np.float64]
    xy: NDArray[np.float64]
    xx: NDArray[np.float64]


@kernel
def _sum_up(runs: NDArray[np.int32], offsets: NDArray[np.uint32], moments: Moments) -> None:
    for label in range(offsets.size - 1):
        first = offsets[label]
        area = sum_x = sum_y = sum_xx = sum_xy = sum_yy = 0.0
        for run in range(first, offsets[label + 1]):
            # Measured from the first pixel, the sums are small and exact, so that a line has no width.
            length = float(runs[run, 2] - runs[run, 1])
            y, x = float(runs[run, 0] - runs[first, 0]), runs[run, 1] - runs[first, 1] + (length - 1) / 2
            area += length
            sum_x += length * x
            sum_y += length * y
            sum_xx += length * (12 * x * x + length * length - 1)
            sum_xy += length * x * y
            sum_yy += length * y * y
        moments.centre_y[label] = runs[first, 0] + sum_y / area
        moments.centre_x[label] = runs[first, 1] + sum_x / area
        moments.yy[label] = area * sum_yy - sum_y * sum_y
        moments.xy[label] = area * sum_xy - sum_x * sum_y
        moments.xx[label] = area * (sum_xx / 12) - sum_x * sum_x


def moments_of(runs: NDArray[np.int32], offsets: NDArray[np.uint32]) -> Moments:
    """The moments of runs that are laid out as in `Superpixels`."""
    moments = Moments(*np.empty((5, offsets.size - 1)))
    _sum_up(runs, offsets, moments)
    return moments
