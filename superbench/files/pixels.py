"""Brings an array of any type to the one form that methods take."""

import math
from dataclasses import dataclass
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike, NDArray

from superbench.errors import InputError

MAX_PIXELS = 100_000_000
_BIT_DEPTHS = (8, 10, 12, 14, 16)
_OUTLIER_SHARE = 0.001  # The 99.9th percentile decides, so that hot pixels do not.
_OVERSHOOT = 0.1  # Resampling rings a little past black and white.
_DIMMEST_8_BIT = 8  # Fractional values that all stay below this are not an 8-bit picture.


@dataclass(frozen=True)
class Image:
    """What a method receives. `rgb` is a writable, C-ordered (H, W, 3) uint8 array."""

    rgb: NDArray[np.uint8]

    @property
    def shape(self) -> tuple[int, int]:
        """Height and width."""
        return self.rgb.shape[:2]


def check_size(height: int, width: int) -> None:
    """Refuse an image above the size limit."""
    if height * width > MAX_PIXELS:
        raise InputError(f"{width} × {height} pixels is above the limit of {MAX_PIXELS // 10**6} megapixels")


def as_rgb8(image: ArrayLike, value_range: tuple[float, float] | None = None) -> NDArray[np.uint8]:
    """A writable, C-ordered (H, W, 3) uint8 image. Grey is repeated and alpha is dropped.

    uint8 is on 0–255, and floats within 0–1 are on 0–1. Other data is on the smallest of 8, 10, 12, 14 or
    16 bits that holds its 99.9th percentile. `value_range` gives the values of black and white instead.
    """
    pixels = _colour_channels(image)
    if pixels.dtype.kind == "f" and not np.isfinite(pixels).all():
        raise InputError("the image holds NaN or infinite values; fill them in first")
    if value_range is not None:
        pixels = _scaled(pixels, *check_value_range(value_range))
    elif pixels.dtype != np.uint8:
        pixels = _scaled(pixels, 0, _white_level(pixels))
    if pixels.shape[2] == 1:
        pixels = np.concatenate([pixels] * 3, axis=2)
    return np.require(pixels, np.uint8, ["C", "W"])


def check_value_range(value_range: object) -> tuple[float, float]:
    """The values of black and white, if they are two finite numbers in rising order."""
    match list(value_range) if isinstance(value_range, np.ndarray) else value_range:
        case [Real() as low, Real() as high] if 0 < float(high) - float(low) < math.inf:
            return float(low), float(high)
    raise InputError(f"value_range must be two numbers, low then high, not {value_range!r}")


def _colour_channels(image: ArrayLike) -> np.ndarray:
    """The image as (H, W, 1) or (H, W, 3)."""
    if getattr(image, "mode", None) in ("P", "PA", "LA", "CMYK", "YCbCr", "HSV"):
        image = image.convert("RGB")  # type: ignore[union-attr]  # A Pillow image whose array is not colours.
    pixels = np.asarray(image)
    if pixels.dtype.kind not in "biuf":
        given = f"an array of {pixels.dtype}" if pixels.ndim else type(image).__name__
        raise TypeError(f"an image must be an array of real numbers, not {given}")
    if pixels.ndim not in (2, 3) or pixels.size == 0:
        raise InputError(f"an image must have shape (H, W), (H, W, 3) or (H, W, 4), not {pixels.shape}")
    pixels = np.atleast_3d(pixels)
    if pixels.shape[2] not in (1, 3, 4):
        raise InputError(
            f"the image has {pixels.shape[2]} channels (shape {pixels.shape}); "
            "it must be grey, RGB or RGBA, with the channels last"
        )
    check_size(*pixels.shape[:2])
    return pixels[..., :3]


def _white_level(pixels: np.ndarray) -> int:
    if pixels.dtype.kind == "b":
        return 1
    outliers = _OUTLIER_SHARE * pixels.size
    lowest, highest = float(pixels.min()), float(pixels.max())

    def holds(low: float, high: float) -> bool:
        # NumPy scalars, as a Python number would be cast to the image's own narrow type.
        below = np.count_nonzero(pixels < np.float64(low)) if lowest < low else 0
        above = np.count_nonzero(pixels > np.float64(high)) if highest > high else 0
        return bool(max(below, above) <= outliers)

    floating = pixels.dtype.kind == "f"
    if floating and holds(-_OVERSHOOT, 1 + _OVERSHOOT):
        return 1
    white = next((2**bits - 1 for bits in _BIT_DEPTHS if holds(-math.inf, 2**bits - 1)), None)
    too_dim = floating and highest < _DIMMEST_8_BIT and bool((pixels % 1).any())
    if white is None or too_dim or not holds(-_OVERSHOOT * min(white, max(highest, 0)), math.inf):
        raise InputError(
            f"the image's values, {lowest:g} to {highest:g}, fit no usual range; "
            "give the values of black and white as value_range (--value-range LOW HIGH)"
        )
    return white


def _scaled(pixels: np.ndarray, black: float, white: float) -> NDArray[np.uint8]:
    levels = pixels.astype(np.result_type(pixels.dtype, np.float32))
    np.clip(levels, black, white, out=levels)
    levels -= black
    levels *= 255 / (white - black)
    return np.rint(levels, out=levels).astype(np.uint8)
