"""The two descriptions of a pixel's colour: its Lab value, and its bin in a joint histogram."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from superbench.kernels.colour import lab_planes
from superbench.kernels.jit import kernel

_SAMPLE_STEP = 5
_LAB_RANGES = np.array([100, 255, 255], np.float32)
# Grey pixels have a and b of up to 0.005 from rounding alone, which must not be cut into bins.
_ROUNDING = np.float32(0.01)


@dataclass(frozen=True)
class Colours:
    """An image as SEEDS sees it."""

    lab: NDArray[np.float32]  # (3, H, W): L/100, a/255 and b/255.
    bins: NDArray[np.uint16]  # (H, W)
    bin_count: int


@kernel
def _joint_bins(lab: NDArray[np.float32], cuts: NDArray[np.float32], bins: NDArray[np.uint16]) -> None:
    """A value's bin is the number of its channel's cuts below it, and is one digit of the joint bin."""
    for y in range(bins.shape[0]):
        row, digit = bins[y], 1
        for channel in range(3):
            values = lab[channel, y]
            for cut in cuts[channel]:
                for x in range(row.size):
                    row[x] += np.uint16(digit if values[x] > cut else 0)
            digit *= cuts.shape[1] + 1


def measure_colours(image: NDArray[np.uint8], bins: int) -> Colours:
    """Lab without gamma removal, with each channel cut into `bins` equally full bins."""
    lab = lab_planes(image, remove_gamma=False)
    sample = np.sort(lab[:, ::_SAMPLE_STEP, ::_SAMPLE_STEP].reshape(3, -1))
    cuts = sample.take(np.arange(1, bins) * sample.shape[1] // bins, axis=1) + _ROUNDING
    joint = np.zeros(image.shape[:2], np.uint16)
    _joint_bins(lab, cuts, joint)
    lab /= _LAB_RANGES[:, None, None]
    return Colours(lab, joint, bins**3)
