"""Canny's detector, from scikit-image."""

import numpy as np
from skimage.color import rgb2gray
from skimage.feature import canny

from superbench.edges.base import Detector

_SIGMA = 2.0


def detect(image: np.ndarray) -> np.ndarray:
    """1 on the thin edges of the grey image, and 0 elsewhere."""
    return canny(rgb2gray(image), sigma=_SIGMA, mode="nearest").astype(np.float32)


DETECTOR = Detector(detect, gain=0.3, higher_share=0.5)
