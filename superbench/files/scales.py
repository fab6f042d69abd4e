"""Decides which values of a deep picture or a band are black and white, so that no contrast is lost."""

import math
from numbers import Real
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from superbench.errors import InputError

_WHITES = tuple(2**bits - 1 for bits in (8, 10, 12, 14, 16))
_OUTLIER_SHARE = 0.001  # The 0.1th and 99.9th percentiles decide, so that hot pixels do not.
_OVERSHOOT = 0.1  # Resampling rings a little past black and white.
_DIMMEST_8_BIT = 8  # Fractional values that all stay below this are not an 8-bit picture.
# Of the scale. A picture that starts at black covers a quarter of the smallest bit depth that holds it.
_LEAST_CONTRAST, _LEAST_CHANNEL_CONTRAST = 1 / 4, 1 / 16
_HEADROOM = 0.5  # Of a stretched range, on each side: keeps small bright objects apart from the rest.
_NOISE_SPAN = 12  # In standard deviations. A band that spans less holds only noise.
_NOISE_ROOM = 32  # A band's scale spans at least so many, so that noise is not stretched to full contrast.
_SAMPLED_VALUES, _FEWEST_SAMPLED = 2**19, 2**13

type _Ends = NDArray[np.float64] | float


class Scale(NamedTuple):
    """The values of black and white, for each channel or for all."""

    black: _Ends
    white: _Ends


class Survey(NamedTuple):
    """What the inside of each channel holds."""

    sample: NDArray[np.generic]  # (pixels, channels)
    lowest: NDArray[np.float64]
    highest: NDArray[np.float64]
    low: NDArray[np.float64]  # Without outliers and padding.
    high: NDArray[np.float64]
    noise: NDArray[np.float64]  # Its standard deviation.


def check_value_range(value_range: object) -> tuple[float, float]:
    """The values of black and white, if they are two finite numbers in rising order."""
    match list(value_range) if isinstance(value_range, np.ndarray) else value_range:
        case [Real() as low, Real() as high] if 0 < float(high) - float(low) < math.inf:
            return float(low), float(high)
    raise InputError(f"value_range must be two numbers, low then high, not {value_range!r}")


def sampled_positions(
    shape: tuple[int, ...], mask: NDArray[np.bool_] | None
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The rows and columns of pixels spread over the inside of an (H, W, channels) image: all, if few."""
    height, width, channels = shape
    inside = None if mask is None else np.flatnonzero(mask)
    pixels = height * width if inside is None else len(inside)
    step = max(pixels // max(_SAMPLED_VALUES // channels, _FEWEST_SAMPLED), 1)
    while math.gcd(step, width) > 1:  # Or the sample would be a few columns.
        step += 1
    return np.divmod(np.arange(0, pixels, step) if inside is None else inside[::step], width)


def survey(pixels: np.ndarray, mask: NDArray[np.bool_] | None) -> Survey:
    """Measure an (H, W, channels) image."""
    y, x = sampled_positions(pixels.shape, mask)
    beside = np.minimum(x + 1, pixels.shape[1] - 1)
    if mask is not None:
        beside = np.where(mask[y, beside], beside, x)
    sample = pixels[y, x]
    lowest, highest = _extremes(pixels, mask)
    measures = []
    for values, others, least, most in zip(sample.T, pixels[y, beside].T, lowest, highest, strict=True):
        values = values.astype(np.float64)
        # Padding and saturation sit at the extremes, and would hide how narrow the scene's range is.
        scene = (values > least) & (values < most)
        if not scene.any() or np.ptp(values[scene]) == 0:
            scene[:] = True
        ordered = np.sort(values[scene])
        outliers = int(_OUTLIER_SHARE * len(ordered))
        low, high = ordered[outliers], ordered[-1 - outliers]
        # The median difference of neighbours is 0.95 σ for Gaussian noise, and edges hardly move it.
        steps = np.sort(np.abs(values - others)[scene])
        measures.append((*((low, high) if low < high else (least, most)), steps[len(steps) // 2]))
    return Survey(sample, lowest, highest, *np.array(measures).T)


def _extremes(pixels: np.ndarray, mask: NDArray[np.bool_] | None) -> NDArray[np.float64]:
    """The lowest and the highest value of each channel. NumPy is quickest along the axes in memory order."""
    if mask is None:
        return np.array([pixels.min(axis=0).min(axis=0), pixels.max(axis=0).max(axis=0)], np.float64)
    by_channel = (
        row.T.compress(inside, axis=1) for row, inside in zip(pixels, mask, strict=True) if inside.any()
    )
    found = np.array([(row.min(axis=1), row.max(axis=1)) for row in by_channel], np.float64)
    return np.array([found[:, 0].min(axis=0), found[:, 1].max(axis=0)])


def picture_scale(found: Survey, *, any_range: bool) -> Scale:
    """The scale of a grey or RGB picture: its bit depth, unless that would flatten the picture or a channel.

    Values that fit no bit depth are stretched if `any_range`, and refused otherwise.
    """
    white = _usual_white(found)
    if white is None and not any_range:
        raise InputError(
            f"the image's values, {found.lowest.min():g} to {found.highest.max():g}, fit no usual range; "
            "give the values of black and white as value_range (--value-range LOW HIGH)"
        )
    spans = found.high - found.low
    if white is not None and (not spans.any() or _holds_8_bit_levels(found.sample, white)):
        return Scale(0, white)

    def keeps_contrast(scale: Scale) -> bool:
        shares = (np.minimum(found.high, scale.white) - found.low) / (scale.white - scale.black)
        faint = (shares < _LEAST_CHANNEL_CONTRAST) & (spans > _NOISE_SPAN * found.noise)
        return bool(shares.max() >= _LEAST_CONTRAST and not faint.any())

    if white is not None:
        for scale in (Scale(0, white), Scale(0, _smallest_white(found.high.max(), white))):
            if keeps_contrast(scale):
                return scale
    return together if keeps_contrast(together := joint_scale(found)) else band_scale(found)


def joint_scale(found: Survey) -> Scale:
    """One scale for all channels, from their lowest value to their highest."""
    return _stretched(found.lowest.min(), found.low.min(), found.high.max(), found.highest.max())


def band_scale(found: Survey) -> Scale:
    """A scale for each band, as bands may differ in units. Noisy bands get less than full contrast."""
    black, white = _stretched(found.lowest, found.low, found.high, found.highest)
    spans = np.asarray(white - black)
    room = np.maximum(spans, _NOISE_ROOM * found.noise)
    varying = found.highest > found.lowest
    return Scale(black, black + room * (spans / room).max(where=varying, initial=0 if varying.any() else 1))


def _stretched(lowest: _Ends, low: _Ends, high: _Ends, highest: _Ends) -> Scale:
    margin = _HEADROOM * (high - low)
    black, white = np.maximum(lowest, low - margin), np.minimum(highest, high + margin)
    return Scale(black, np.where(white > black, white, black + np.maximum(np.abs(black), 1)))


def _smallest_white(value: float, otherwise: int) -> int:
    return min(next((white for white in _WHITES if value <= white), otherwise), otherwise)


def _usual_white(found: Survey) -> int | None:
    """1 for floats within 0–1, or the white of the smallest bit depth that holds the values."""
    values = found.sample
    ordered = np.sort(values.astype(np.float64), axis=None)
    outliers = int(_OUTLIER_SHARE * ordered.size)
    low, high, highest = ordered[outliers], ordered[-1 - outliers], found.highest.max()
    floating = values.dtype.kind == "f"
    if floating and low >= -_OVERSHOOT and high <= 1 + _OVERSHOOT:
        return 1
    if high > _WHITES[-1] or (floating and highest < _DIMMEST_8_BIT and (values % 1).any()):
        return None
    white = _smallest_white(high, _WHITES[-1])
    return white if low >= -_OVERSHOOT * min(white, max(highest, 0)) else None


def _holds_8_bit_levels(values: np.ndarray, white: int) -> bool:
    """Whether this is an 8-bit picture in a wider type, which must give what the 8-bit picture gives."""
    if values.dtype.kind == "f":
        levels = values.astype(np.float64) * (255 / white)
        return bool(np.abs(levels - np.rint(levels)).max() < 1e-4 and np.ptp(levels) >= 0.5)
    if white == _WHITES[0]:
        return values.dtype.itemsize != 2  # A 16-bit sensor's dim frame is no 8-bit picture.
    return bool((np.rint(np.rint(values * (255 / white)) * (white / 255)) == values).all())


def scaled(values: np.ndarray, black: np.ndarray, white: np.ndarray, top: int) -> np.ndarray:
    """The values on 0 to `top`, in a float type that holds them exactly. NaN becomes 0."""
    exact = np.result_type(values.dtype, np.float32)
    levels = values.astype(exact, order="C")
    black = black.astype(exact)
    white = np.maximum(white.astype(exact), np.nextafter(black, np.inf))  # Rounding may have joined them.
    np.fmax(levels, black, out=levels)
    np.minimum(levels, white, out=levels)
    levels -= black
    levels *= (top / (white.astype(np.float64) - black)).astype(exact)
    return levels
