"""Brings an array of any type to the one form that methods take."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from superbench.errors import InputError
from superbench.files.georeference import Georeference
from superbench.files.scales import (
    Scale,
    band_scale,
    check_value_range,
    joint_scale,
    picture_scale,
    sampled_positions,
    scaled,
    survey,
)

MAX_PIXELS = 100_000_000
MAX_BANDS = 4096
MAX_VALUES = 1_000_000_000  # Pixels times bands: 4 GB as float32.
_VALUES_AT_ONCE = 2**18  # Converted together, so that the steps between stay in the processor's cache.
# Orthonormal: brightness, red against blue, and green against both.
_COLOUR_AXES = np.array([[1, 1, 1], [1, 0, -1], [-1, 2, -1]]) / np.sqrt([[3], [2], [6]])


@dataclass(frozen=True)
class Image:
    """What a method receives. All arrays are writable and C-ordered, and hold no NaN."""

    rgb: NDArray[np.uint8]  # (H, W, 3). With `bands`, their first three principal components.
    bands: NDArray[np.float32] | None = None  # (B, H, W) on 0–1, unless the image is grey or RGB.
    mask: NDArray[np.bool_] | None = None  # (H, W), True inside. None if everything is inside.
    georeference: Georeference = ()

    @property
    def shape(self) -> tuple[int, int]:
        """Height and width."""
        return self.rgb.shape[:2]

    @property
    def pixels(self) -> int:
        """How many pixels are inside the mask."""
        return self.rgb.size // 3 if self.mask is None else int(np.count_nonzero(self.mask))

    @property
    def array(self) -> NDArray[np.uint8] | NDArray[np.float32]:
        """What a user's function receives: `rgb`, or the bands as (H, W, B)."""
        return self.rgb if self.bands is None else np.moveaxis(self.bands, 0, -1)


def check_size(height: int, width: int, bands: int = 1) -> None:
    """Refuse an image above the size limits."""
    if height * width > MAX_PIXELS:
        raise InputError(f"{width} × {height} pixels is above the limit of {MAX_PIXELS // 10**6} megapixels")
    if bands > MAX_BANDS or height * width * bands > MAX_VALUES:
        raise InputError(
            f"{bands} bands of {width} × {height} pixels are above the limit of {MAX_BANDS} bands "
            f"and {MAX_VALUES:,} values"
        )


def parse_bands(text: str) -> tuple[int, ...]:
    """The band numbers in a text such as `4,3,2` or `1-10,12`."""
    numbers: list[int] = []
    for item in text.split(","):
        if not (found := re.fullmatch(r"\s*(\d{1,4})\s*(?:-\s*(\d{1,4})\s*)?", item)):
            raise InputError(f"--bands takes band numbers or ranges, such as 4,3,2 or 1-10, not {text!r}")
        first, last = int(found[1]), int(found[2] or found[1])
        numbers += range(first, last + 1) if first <= last else range(first, last - 1, -1)
    return check_bands(numbers)


def check_bands(bands: object) -> tuple[int, ...]:
    """Band numbers, which count from 1."""
    numbers: list[Any] = list(bands) if isinstance(bands, Sequence | np.ndarray) else [bands]
    if not numbers or not all(isinstance(number, Integral) and int(number) >= 1 for number in numbers):
        raise InputError(f"bands are whole numbers that count from 1, not {bands!r}")
    return tuple(int(number) for number in numbers)


def as_image(
    image: ArrayLike | Image,
    value_range: tuple[float, float] | None = None,
    *,
    mask: ArrayLike | None = None,
    channel_axis: int | None = None,
    bands: Sequence[int] | None = None,
    any_range: bool = False,
) -> Image:
    """An array as methods take it. The arguments are those of `superbench.segment`.

    With `any_range`, a picture whose values fit no bit depth is stretched instead of refused.
    """
    if isinstance(image, Image):
        if not (value_range is None and channel_axis is None and bands is None):
            raise InputError("this image is already read; give value_range and bands to load_image")
        return image if mask is None else replace(image, mask=checked_mask(image.shape, mask, image.mask))
    pixels = _channels_last(image, channel_axis, bands)
    pixels, known = _without_gaps(pixels)
    inside = checked_mask(pixels.shape[:2], mask, known)
    infinite = np.isinf(pixels) if pixels.dtype.kind == "f" else np.zeros((), bool)
    if infinite.any() and (inside is None or infinite[inside].any()):
        raise InputError("the image holds infinite values; set them to NaN to leave those pixels out")
    scale = None if value_range is None else Scale(*check_value_range(value_range))
    if pixels.shape[2] in (1, 3):
        converted = Image(_picture(pixels, scale, inside, any_range), mask=inside)
    else:
        planes = np.empty((pixels.shape[2], *pixels.shape[:2]), np.float32)
        _convert(pixels, scale or band_scale(survey(pixels, inside)), planes)
        converted = Image(_principal_colours(planes, inside), planes, inside)
    if known is None:
        return converted
    return replace(converted, rgb=converted.rgb * np.repeat(known[..., None], 3, axis=2))


def as_rgb8(image: ArrayLike | Image, value_range: tuple[float, float] | None = None) -> NDArray[np.uint8]:
    """A writable, C-ordered (H, W, 3) uint8 image. Grey is repeated, alpha is dropped, and NaN is black."""
    return as_image(image, value_range).rgb


def _channels_last(image: ArrayLike, channel_axis: int | None, bands: Sequence[int] | None) -> np.ndarray:
    """The channels to use, as (H, W, channels). A masked array stays one."""
    if getattr(image, "mode", None) in ("P", "PA", "LA", "CMYK", "YCbCr", "HSV"):
        image = image.convert("RGB")  # type: ignore[union-attr]  # A Pillow image whose array is not colours.
    pixels = image if isinstance(image, np.ndarray) and np.ma.isMaskedArray(image) else np.asarray(image)
    if pixels.dtype.kind not in "biuf":
        given = f"an array of {pixels.dtype}" if pixels.ndim else type(image).__name__
        raise TypeError(f"an image must be an array of real numbers, not {given}")
    if pixels.ndim not in (2, 3) or pixels.size == 0:
        raise InputError(f"an image must have shape (H, W) or (H, W, channels), not {pixels.shape}")
    if channel_axis is not None:
        if pixels.ndim == 2 or isinstance(channel_axis, bool) or channel_axis not in range(-3, 3):
            raise InputError(f"channel_axis={channel_axis!r} does not fit an image of shape {pixels.shape}")
        pixels = np.moveaxis(pixels, channel_axis, -1)
    pixels = pixels[..., None] if pixels.ndim == 2 else pixels
    height, width, count = pixels.shape
    if channel_axis is None and bands is None:
        if count not in (1, 3, 4):
            raise InputError(
                f"the image has {count} channels (shape {pixels.shape}), so it is not grey, RGB or RGBA; "
                "for bands, give their axis as channel_axis"
            )
        pixels = pixels[..., :3]
    check_size(height, width, pixels.shape[2])
    if bands is None:
        return pixels
    if max(numbers := check_bands(bands)) > count:
        raise InputError(f"there is no band {max(numbers)}: the image has {count}")
    check_size(height, width, len(numbers))
    return pixels[..., [number - 1 for number in numbers]]


def _without_gaps(pixels: np.ndarray) -> tuple[np.ndarray, NDArray[np.bool_] | None]:
    """A plain array, and the pixels that are neither masked nor NaN in any band, if some are."""
    values, missing = np.ma.getdata(pixels), np.asarray(np.ma.getmask(pixels))
    if values.dtype.kind == "f" and np.isnan(values.min()):
        missing = missing | np.isnan(values)
    if not np.any(missing):
        return values, None
    dead = missing.all(axis=0).all(axis=0)
    if dead.any() and not dead.all():  # Sensors' bad bands are blanked whole, which says nothing of a pixel.
        values, missing = np.where(dead, values.dtype.type(0), values), missing & ~dead
    if missing.shape[2] > 8:
        return values, ~missing.any(axis=2)
    return values, ~np.logical_or.reduce(list(np.moveaxis(missing, 2, 0)))  # Far quicker for a few.


def checked_mask(
    shape: tuple[int, ...], mask: ArrayLike | None, known: NDArray[np.bool_] | None = None
) -> NDArray[np.bool_] | None:
    """The known pixels of a user's mask, or None if that is all."""
    inside = known
    if mask is not None:
        given = np.ma.filled(mask, 0) if np.ma.isMaskedArray(mask) else np.asarray(mask)
        if given.dtype.kind not in "biuf":
            raise TypeError(f"a mask must be an array of booleans, not {type(mask).__name__}")
        if given.shape not in (shape, (*shape, 1)):
            raise InputError(f"the mask has shape {given.shape}, but the image has {shape}")
        if given.dtype.kind in "if" and not (given.min() >= 0 and (given % 1 == 0).all()):
            raise InputError("the mask holds fractions, NaN or negative values; give booleans, as mask > 0.5")
        inside = np.require(given.reshape(shape), bool, ["C", "W"])
        inside = inside if known is None else inside & known
    if inside is None or inside.all():
        return None
    if not inside.any():
        cause = "the mask is empty" if known is None else "every pixel is masked, NaN or marked as no data"
        raise InputError(f"there is nothing to segment: {cause}")
    return np.ascontiguousarray(inside)


def _picture(
    pixels: np.ndarray, scale: Scale | None, inside: NDArray[np.bool_] | None, any_range: bool
) -> NDArray[np.uint8]:
    if scale is None and pixels.dtype != np.uint8:
        binary = pixels.dtype.kind == "b"
        scale = Scale(0, 1) if binary else picture_scale(survey(pixels, inside), any_range=any_range)
    if scale is not None:
        levels = np.empty(pixels.shape, np.uint8)
        _convert(pixels, scale, np.moveaxis(levels, 2, 0))
        pixels = levels
    if pixels.shape[2] == 1:
        pixels = np.concatenate([pixels] * 3, axis=2)
    return np.require(pixels, np.uint8, ["C", "W"])


def _convert(pixels: np.ndarray, scale: Scale, planes: np.ndarray) -> None:
    """Fill (channels, H, W) planes: float32 ones on 0–1, or uint8 ones on 0–255."""
    height, width, channels = pixels.shape
    step = max(_VALUES_AT_ONCE // (width * channels), 1)
    black, white = (np.reshape(end, (-1, 1, 1)) for end in scale)
    for y in range(0, height, step):
        values = np.moveaxis(pixels[y : y + step], 2, 0)
        if planes.dtype == np.uint8:
            planes[:, y : y + step] = np.rint(scaled(values, black, white, 255))
        else:
            planes[:, y : y + step] = scaled(values, black, white, 1)


def _principal_colours(planes: NDArray[np.float32], inside: NDArray[np.bool_] | None) -> NDArray[np.uint8]:
    """A picture of bands, for overlays and edge detectors: the three directions in which they vary most."""
    count, height, width = planes.shape
    y, x = sampled_positions((height, width, count), inside)
    sample = planes[:, y, x].astype(np.float64)
    sample -= (mean := sample.mean(axis=1, keepdims=True))
    axes = np.linalg.eigh(sample @ sample.T).eigenvectors.T[::-1][:3]
    # An eigenvector's sign is arbitrary. Let brighter bands look brighter, and the first bands redder.
    leanings = np.stack([np.ones(count), np.linspace(1, -1, count), np.hanning(count) - 0.5])[: len(axes)]
    axes *= np.where((axes * leanings).sum(axis=1, keepdims=True) < 0, -1, 1)
    mixing = _COLOUR_AXES[: len(axes)].T @ axes
    colours = (mixing.astype(np.float32) @ planes.reshape(count, -1)).reshape(3, height, width)
    colours -= (mixing @ mean).astype(np.float32)[..., None]
    pixels = np.moveaxis(colours, 0, -1)
    return _picture(pixels, joint_scale(survey(pixels, inside)), inside, any_range=True)
