"""Pictures of a segmentation."""

import numpy as np
from numpy.typing import ArrayLike

from superbench.errors import InputError
from superbench.files.pixels import as_rgb8
from superbench.kernels.jit import kernel
from superbench.kernels.renumber import renumber

_YELLOW = (255, 230, 0)


def boundary_overlay(
    image: ArrayLike, labels: np.ndarray, colour: tuple[int, int, int] = _YELLOW
) -> np.ndarray:
    """The image with a line, one pixel wide, wherever the label changes."""
    overlay = _fitting_rgb(image, labels).copy()
    boundary = np.zeros(labels.shape, bool)
    np.not_equal(labels[:, :-1], labels[:, 1:], out=boundary[:, :-1])
    boundary[:-1] |= labels[:-1] != labels[1:]
    overlay.reshape(-1, 3)[np.flatnonzero(boundary)] = colour
    return overlay


def mean_colour_overlay(image: ArrayLike, labels: np.ndarray) -> np.ndarray:
    """The image with every superpixel filled with its mean colour."""
    pixels = _fitting_rgb(image, labels).reshape(-1, 3)
    dense, count = renumber(labels)
    sums = np.zeros((count, 4), np.int64)
    _sum_colours(pixels, dense.reshape(-1), sums)
    return np.rint(sums[:, :3] / sums[:, 3:]).astype(np.uint8).take(dense, axis=0)


def _fitting_rgb(image: ArrayLike, labels: np.ndarray) -> np.ndarray:
    rgb = as_rgb8(image)
    if labels.shape != rgb.shape[:2]:
        raise InputError(f"the label map has shape {labels.shape}, but the image has {rgb.shape[:2]}")
    return rgb


@kernel
def _sum_colours(pixels: np.ndarray, labels: np.ndarray, sums: np.ndarray) -> None:
    for pixel in range(labels.size):
        label = np.uint32(labels[pixel])
        for channel in range(3):
            sums[label, channel] += pixels[pixel, channel]
        sums[label, 3] += 1
