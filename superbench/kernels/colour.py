"""Colour conversion from 8-bit sRGB to float32 planes."""

import numpy as np

from superbench.kernels.jit import inline, kernel
from superbench.kernels.threads import over_range

_LEVELS = np.arange(256) / 255
_WITH_GAMMA = _LEVELS.astype(np.float32)
_LINEAR = np.where(_LEVELS <= 0.04045, _LEVELS / 12.92, ((_LEVELS + 0.055) / 1.055) ** 2.4).astype(np.float32)
_RGB_TO_XYZ = np.array(
    [[0.4124564, 0.3575761, 0.1804375], [0.2126729, 0.7151522, 0.0721750], [0.0193339, 0.1191920, 0.9503041]]
)
_D65 = np.array([[0.950456], [1.0], [1.088754]])
_RGB_TO_WHITE_SHARE = (_RGB_TO_XYZ / _D65).astype(np.float32)

f32 = np.float32


@inline
def cube_root(value: np.float32) -> np.float32:
    """The cube root of a positive float32. Unlike `np.cbrt`, it vectorises."""
    # A third of the exponent bits is within 4 %, and each of Halley's steps cubes the error.
    root = np.int32(f32(f32(value).view(np.int32)) * f32(1 / 3) + f32(709921077)).view(np.float32)
    for _ in range(2):
        cube = root * root * root
        root = root * (cube + value + value) / (cube + cube + value)
    return root


@inline
def _lab_response(row: int, red: np.float32, green: np.float32, blue: np.float32) -> np.float32:
    mix = _RGB_TO_WHITE_SHARE
    share = mix[row, 0] * red + mix[row, 1] * green + mix[row, 2] * blue
    root = cube_root(share)
    return root if share > f32(0.008856) else f32(903.3 / 116) * share + f32(16 / 116)


@kernel
def _lab_rows(start: int, stop: int, image: np.ndarray, levels: np.ndarray, planes: np.ndarray) -> None:
    width = image.shape[1]
    red, green, blue = np.empty(width, f32), np.empty(width, f32), np.empty(width, f32)
    for y in range(start, stop):
        pixels = image[y]
        for x in range(width):
            red[x], green[x], blue[x] = levels[pixels[x, 0]], levels[pixels[x, 1]], levels[pixels[x, 2]]
        lightness, a, b = planes[0, y], planes[1, y], planes[2, y]
        for x in range(width):
            fx = _lab_response(0, red[x], green[x], blue[x])
            fy = _lab_response(1, red[x], green[x], blue[x])
            fz = _lab_response(2, red[x], green[x], blue[x])
            lightness[x] = f32(116) * fy - f32(16)
            a[x] = f32(500) * (fx - fy)
            b[x] = f32(200) * (fy - fz)


def lab_planes(image: np.ndarray, *, remove_gamma: bool = True) -> np.ndarray:
    """CIELAB under D65 as (3, H, W) float32, with L on 0–100."""
    planes = np.empty((3, *image.shape[:2]), np.float32)
    over_range(_lab_rows, image.shape[0], image, _LINEAR if remove_gamma else _WITH_GAMMA, planes)
    return planes


def lab8_planes(image: np.ndarray) -> np.ndarray:
    """Lab rounded to the 8-bit scale (2.55 L, a + 128, b + 128), as (3, H, W) float32."""
    planes = lab_planes(image)
    planes[0] *= 2.55
    planes[1:] += 128
    return np.rint(planes, out=planes)
