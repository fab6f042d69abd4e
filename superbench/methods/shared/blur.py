"""A 3 × 3 blur of 8-bit images."""

import numpy as np

from superbench.kernels.jit import kernel
from superbench.kernels.threads import over_range

f32 = np.float32


@kernel
def _blur_rows(start: int, stop: int, padded: np.ndarray, side: f32, blurred: np.ndarray) -> None:
    middle = f32(1) - side - side
    mixed = np.empty(padded.shape[1], f32)
    for y in range(start, stop):
        above, row, below, out = padded[y], padded[y + 1], padded[y + 2], blurred[y]
        for i in range(mixed.size):
            mixed[i] = middle * f32(row[i]) + side * (f32(above[i]) + f32(below[i]))
        for i in range(out.size):
            out[i] = np.int32(middle * mixed[i + 3] + side * (mixed[i] + mixed[i + 6]) + f32(0.5))


def blur(image: np.ndarray, side: float) -> np.ndarray:
    """An RGB image filtered by [side, 1 − 2·side, side] on both axes, mirrored at the border and rounded."""
    padded = np.pad(image, ((1, 1), (1, 1), (0, 0)), "reflect")
    blurred = np.empty_like(image)
    height = len(image)
    over_range(_blur_rows, height, padded.reshape(height + 2, -1), f32(side), blurred.reshape(height, -1))
    return blurred
