"""Prewitt's gradient magnitude: the fastest detector, and one with no learned weights."""

import numpy as np

from superbench.edges.base import Detector
from superbench.kernels.jit import kernel
from superbench.kernels.threads import over_range

f32 = np.float32


@kernel
def _magnitude_rows(start: int, stop: int, padded: np.ndarray, strength: np.ndarray) -> None:
    """`padded` holds the image's rows as interleaved bytes, with one more pixel all round."""
    width = strength.shape[1]
    sums, rises = np.empty(3 * width + 6, f32), np.empty(3 * width + 6, f32)
    squares = np.empty(3 * width, f32)
    for y in range(start, stop):
        above, row, below = padded[y], padded[y + 1], padded[y + 2]
        for i in range(3 * width + 6):
            sums[i] = f32(above[i]) + f32(row[i]) + f32(below[i])
            rises[i] = f32(below[i]) - f32(above[i])
        for i in range(3 * width):
            across = sums[i + 6] - sums[i]
            down = rises[i] + rises[i + 3] + rises[i + 6]
            squares[i] = across * across + down * down
        out = strength[y]
        for x in range(width):
            highest = max(squares[3 * x], squares[3 * x + 1], squares[3 * x + 2])
            out[x] = min(np.sqrt(highest) / f32(3 * 255), f32(1))


def detect(image: np.ndarray) -> np.ndarray:
    """The steepest of the three channels' gradients. A step from black to white has strength 1."""
    height, width = image.shape[:2]
    padded = np.pad(image, ((1, 1), (1, 1), (0, 0)), mode="edge").reshape(height + 2, -1)
    strength = np.empty((height, width), f32)
    over_range(_magnitude_rows, height, padded, strength)
    return strength


DETECTOR = Detector(detect, gain=2.0, higher_share=0.0, floor=0.25)
