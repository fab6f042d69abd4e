"""The planes that a method clusters, for images with any number of bands."""

import math

import numpy as np
from numpy.typing import NDArray

from superbench.files.pixels import Image
from superbench.kernels.colour import lab_planes

_LAB_UNITS = 100.0  # Black and white are as far apart as in L.


def band_scale(count: int) -> float:
    """The factor that puts distances over so many bands on Lab's scale, so that M keeps its meaning."""
    return _LAB_UNITS / math.sqrt(count)


def feature_planes(image: Image) -> NDArray[np.float32]:
    """A new (F, H, W) array: CIELAB, or else the bands on its scale."""
    if image.bands is None:
        return lab_planes(image.rgb)
    return image.bands * np.float32(band_scale(len(image.bands)))
