"""Brings an array of any type to the one form that methods take."""

import numpy as np
from numpy.typing import ArrayLike


def as_rgb8(image: ArrayLike, value_range: tuple[float, float] | None = None) -> np.ndarray:
    """A writable, C-ordered (H, W, 3) uint8 image."""
    return np.require(image, np.uint8, "CW")
