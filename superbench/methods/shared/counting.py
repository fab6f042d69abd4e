"""Makes K mean K where a method's clean-up leaves far more superpixels, or far fewer."""

import numpy as np
from numpy.typing import NDArray

from superbench.methods.shared.pieces import superpixels_in

TOLERANCE = 0.05


def is_near(count: int, k: int) -> bool:
    """Whether a count passes for K. Below K = 100 a grid of nearly square cells may miss by a few."""
    return abs(count - k) <= max(TOLERANCE * k, min(k / 4, 5))


def with_count(labels: NDArray[np.int32], rgb: NDArray[np.uint8], k: int) -> NDArray[np.int32]:
    """K superpixels, by merging those that look most alike or dividing those that are least uniform."""
    height, width = labels.shape
    rows = np.column_stack([np.arange(height), np.zeros(height), np.full(height, width)]).astype(np.int32)
    runs, numbers = superpixels_in(rows, labels, rgb, k)
    return numbers.repeat(runs[:, 2] - runs[:, 1]).reshape(labels.shape)
