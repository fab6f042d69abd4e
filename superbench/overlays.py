"""Pictures of a segmentation."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from superbench.errors import InputError
from superbench.files.labels import as_labels
from superbench.files.pixels import Image, as_image
from superbench.kernels.jit import kernel
from superbench.kernels.renumber import renumber

_YELLOW = (255, 230, 0)

u32 = np.uint32


def boundary_overlay(
    image: ArrayLike | Image,
    labels: ArrayLike,
    colour: tuple[int, int, int] = _YELLOW,
    *,
    channel_axis: int | None = None,
) -> NDArray[np.uint8]:
    """Draw a line, one pixel wide, wherever the label changes.

    Parameters
    ----------
    image, channel_axis
        As for `superbench.segment`. Bands are shown by their first three principal components.
    labels : (H, W) integer array
    colour : (red, green, blue)
        Of the line, on 0–255.

    Returns
    -------
    (H, W, 3) uint8 array.

    Examples
    --------
    >>> boundary_overlay(np.zeros((1, 3)), [[0, 0, 1]]).tolist()
    [[[0, 0, 0], [255, 230, 0], [0, 0, 0]]]
    """
    overlay, checked = _canvas(image, labels, channel_axis)
    boundary = np.zeros(checked.shape, bool)
    np.not_equal(checked[:, :-1], checked[:, 1:], out=boundary[:, :-1])
    boundary[:-1] |= checked[:-1] != checked[1:]
    overlay.reshape(-1, 3)[np.flatnonzero(boundary)] = colour
    return overlay


def mean_colour_overlay(
    image: ArrayLike | Image, labels: ArrayLike, *, channel_axis: int | None = None
) -> NDArray[np.uint8]:
    """Fill every superpixel with its mean colour.

    Parameters
    ----------
    image, channel_axis
        As for `boundary_overlay`.
    labels : (H, W) integer array
        Where it is −1, outside a mask, the image stays as it is.

    Returns
    -------
    (H, W, 3) uint8 array.

    Examples
    --------
    >>> mean_colour_overlay(np.array([[10, 30, 90]], np.uint8), [[0, 0, 1]])[..., 0].tolist()
    [[20, 20, 90]]
    """
    overlay, checked = _canvas(image, labels, channel_axis)
    if checked.min() < -1 or checked.max() > checked.size:
        checked = np.where(checked == -1, np.int32(-1), renumber(checked)[0])
    pixels, numbers = overlay.reshape(-1, 3), np.require(checked, np.int32, ["W"]).reshape(-1)
    sums = np.zeros((int(numbers.max()) + 1, 4), np.int64)
    _sum_colours(pixels, numbers, sums)
    _fill(pixels, numbers, np.rint(sums[:, :3] / np.maximum(sums[:, 3:], 1)).astype(np.uint8))
    return overlay


def _canvas(
    image: ArrayLike | Image, labels: ArrayLike, channel_axis: int | None
) -> tuple[NDArray[np.uint8], NDArray[np.signedinteger]]:
    """A copy of the picture, and the label map that fits it."""
    rgb, checked = as_image(image, channel_axis=channel_axis).rgb, as_labels(labels)
    if checked.shape != rgb.shape[:2]:
        raise InputError(f"the label map has shape {checked.shape}, but the image has {rgb.shape[:2]}")
    return rgb.copy(), checked


@kernel
def _sum_colours(pixels: np.ndarray, labels: np.ndarray, sums: np.ndarray) -> None:
    # Each run of a label is summed in registers, as adding to memory would wait for the last addition.
    red = green = blue = count = 0
    for pixel in range(labels.size):
        red += pixels[pixel, 0]
        green += pixels[pixel, 1]
        blue += pixels[pixel, 2]
        count += 1
        label = labels[pixel]
        if pixel + 1 == labels.size or labels[pixel + 1] != label:
            if label >= 0:
                for column, amount in enumerate((red, green, blue, count)):
                    sums[label, column] += amount
            red = green = blue = count = 0


@kernel
def _fill(pixels: np.ndarray, labels: np.ndarray, colours: np.ndarray) -> None:
    for pixel in range(labels.size):
        label = labels[pixel]
        if label >= 0:
            for channel in range(3):
                pixels[pixel, channel] = colours[u32(label), channel]
