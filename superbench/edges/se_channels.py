"""The features of structured edges, for training and for inference alike."""

from itertools import combinations, product

import numpy as np

from superbench.kernels.colour import cube_root
from superbench.kernels.jit import inline, kernel, vector_kernel
from superbench.kernels.threads import over_range

f32 = np.float32

# A patch is 16 × 16 cells of 2 × 2 pixels. The image is padded by half a patch, so that the patch
# which starts at cell (i, j) is centred on the top left corner of pixel (2i, 2j).
_PATCH_CELLS = 16
_CHANNELS = 13
# The channels lightly smoothed, the channels heavily smoothed, and zeros.
PLANES = 2 * _CHANNELS + 1

_RGB_TO_XYZ = np.array(
    [[0.430574, 0.341550, 0.178325], [0.222015, 0.706655, 0.071330], [0.020183, 0.129553, 0.939180]]
).astype(f32) / f32(255)

# A byte holds scale · value + zero. The channels are L, u, v, then twice a magnitude and four orientations.
_ZEROS = np.array([0, 110, 128] + [0] * 10, f32) + f32(0.5)
_LIGHT_SCALES = np.array([680, 480, 480] + [120] * 10, f32)
_HEAVY_SCALES = np.array([680, 480, 480] + [240, 320, 320, 320, 320] * 2, f32)


def _feature_cells() -> np.ndarray:
    """Every feature is one cell minus another: (features, 2, 3), with the row, plane and column of each."""
    cells = list(product(range(_PATCH_CELLS), repeat=2))
    look_ups = [((y, c, x), (0, PLANES - 1, 0)) for c in range(_CHANNELS) for y, x in cells]
    pairs = list(combinations(product((1, 4, 8, 11, 14), repeat=2), 2))
    heavy = range(_CHANNELS, 2 * _CHANNELS)
    differences = [((y, c, x), (v, c, u)) for c in heavy for (y, x), (v, u) in pairs]
    return np.array(look_ups + differences)


_FEATURE_CELLS = _feature_cells()


def feature_offsets(columns: int) -> np.ndarray:
    """Where each feature's two cells lie from a patch's first, in flattened channels of that many columns."""
    return (_FEATURE_CELLS @ (PLANES * columns, columns, 1)).astype(np.uint32)


@inline
def _mirrored(index: int, length: int) -> int:
    return max(min(index, 2 * length - 1 - index), -1 - index)


@vector_kernel
def _smooth_rows(start: int, stop: int, planes: np.ndarray, taps: np.ndarray, smooth: np.ndarray) -> None:
    count, height, width = planes.shape
    radius = len(taps) // 2
    padded = np.empty(width + 2 * radius, f32)
    middle = padded[radius:]
    for plane in range(count):
        for y in range(start, stop):
            out = smooth[plane, y]
            for x in range(width):
                middle[x] = out[x] = 0
            for tap in range(len(taps)):
                weight, row = taps[tap], planes[plane, _mirrored(y + tap - radius, height)]
                for x in range(width):
                    middle[x] += weight * row[x]
            for x in range(radius):
                padded[radius - 1 - x], middle[width + x] = middle[x], middle[width - 1 - x]
            for tap in range(len(taps)):
                weight, row = taps[tap], padded[tap:]
                for x in range(width):
                    out[x] += weight * row[x]


def smoothed(planes: np.ndarray, radius: int) -> np.ndarray:
    """(C, H, W) float32 under a triangle filter with mirrored borders. H and W are at least `radius`."""
    taps = (radius + 1 - np.abs(np.arange(-radius, radius + 1))) / (radius + 1) ** 2
    smooth = np.empty_like(planes)
    over_range(_smooth_rows, planes.shape[1], planes, taps.astype(f32), smooth)
    return smooth


@inline
def _mix(row: int, red: np.float32, green: np.float32, blue: np.float32) -> np.float32:
    return _RGB_TO_XYZ[row, 0] * red + _RGB_TO_XYZ[row, 1] * green + _RGB_TO_XYZ[row, 2] * blue


@vector_kernel
def _luv_rows(start: int, stop: int, rgb: np.ndarray, luv: np.ndarray) -> None:
    """CIE Luv over 270, without removing gamma."""
    for y in range(start, stop):
        reds, greens, blues = rgb[0, y], rgb[1, y], rgb[2, y]
        ls, us, vs = luv[0, y], luv[1, y], luv[2, y]
        for x in range(len(reds)):
            red, green, blue = reds[x], greens[x], blues[x]
            cie_x, cie_y, cie_z = (
                _mix(0, red, green, blue),
                _mix(1, red, green, blue),
                _mix(2, red, green, blue),
            )
            bright = f32(116 / 270) * cube_root(cie_y) - f32(16 / 270)
            lightness = bright if cie_y > f32(0.008856) else f32(903.3 / 270) * cie_y
            share = f32(1) / (cie_x + f32(15) * cie_y + f32(3) * cie_z + f32(1e-20))
            ls[x] = lightness
            us[x] = lightness * (f32(52) * cie_x * share - f32(13 * 0.197833))
            vs[x] = lightness * (f32(117) * cie_y * share - f32(13 * 0.468331))


@inline
def _direction(across: np.float32, down: np.float32) -> np.float32:
    """A gradient's angle modulo π, in units of π/4, to within 0.002. Unlike `np.arctan`, it vectorises."""
    ratio = min(abs(across), abs(down)) / (max(abs(across), abs(down)) + f32(1e-20))
    angle = ratio + ratio * (f32(1) - ratio) * (f32(0.3116) + f32(0.0844) * ratio)
    angle = angle if abs(across) >= abs(down) else f32(2) - angle
    return angle if across * down >= 0 else f32(4) - angle


@vector_kernel
def _gradient_rows(start: int, stop: int, luv: np.ndarray, magnitude: np.ndarray, angle: np.ndarray) -> None:
    """Central differences in the channel where they are largest. The outermost pixels are skipped."""
    height, width = magnitude.shape
    acrosses, downs = np.empty(width, f32), np.empty(width, f32)
    for y in range(max(start, 1), min(stop, height - 1)):
        magnitudes, angles = magnitude[y, 1:], angle[y, 1:]
        for channel in range(3):
            above, row, below = luv[channel, y - 1], luv[channel, y], luv[channel, y + 1]
            for x in range(width - 2):
                across, down = row[x + 2] - row[x], below[x + 1] - above[x + 1]
                best_across, best_down = acrosses[x], downs[x]
                larger = across * across + down * down > best_across * best_across + best_down * best_down
                acrosses[x] = across if larger | (channel == 0) else best_across
                downs[x] = down if larger | (channel == 0) else best_down
        for x in range(width - 2):
            across, down = acrosses[x], downs[x]
            magnitudes[x] = f32(0.5) * np.sqrt(across * across + down * down)
            angles[x] = _direction(across, down)


@vector_kernel
def _orientation_rows(
    start: int, stop: int, magnitude: np.ndarray, angle: np.ndarray, out: np.ndarray
) -> None:
    """Share each magnitude between its two nearest orientations, and average over the pixels of each cell."""
    width = magnitude.shape[1]
    side = width // out.shape[2]
    shares = np.empty(width, f32)
    for y in range(start * side, stop * side):
        magnitudes, angles = magnitude[y], angle[y]
        for orientation in range(4):
            for x in range(width):
                turn = abs(angles[x] - f32(orientation))
                shares[x] = magnitudes[x] * max(f32(1) - min(turn, f32(4) - turn), f32(0))
            cells = out[orientation, y // side]
            if side == 1:
                for x in range(width):
                    cells[x] += shares[x]
            else:
                for x in range(len(cells)):
                    cells[x] += f32(0.25) * (shares[2 * x] + shares[2 * x + 1])


def _add_gradient_channels(luv: np.ndarray, out: np.ndarray) -> None:
    """Fill five zeroed channels, of `luv`'s size or half, with the normalised magnitude and orientations."""
    magnitude, angle = np.zeros((2, *luv.shape[1:]), f32)
    over_range(_gradient_rows, len(magnitude), luv, magnitude, angle)
    magnitude /= smoothed(magnitude[None], 4)[0] + f32(0.01)
    over_range(_orientation_rows, out.shape[1], magnitude, angle, out[1:])
    out[1:].sum(axis=0, out=out[0])


@kernel
def _byte_rows(
    start: int, stop: int, planes: np.ndarray, scales: np.ndarray, first: int, out: np.ndarray
) -> None:
    for y in range(start, stop):
        for channel in range(_CHANNELS):
            row, levels = planes[channel, y], out[y, first + channel]
            scale, zero = scales[channel], _ZEROS[channel]
            for x in range(len(row)):
                levels[x] = np.int32(min(max(scale * row[x] + zero, f32(0)), f32(255)))


def padded_planes(image: np.ndarray) -> np.ndarray:
    """RGB as (3, H, W) float32, mirrored outwards by half a patch and then to an even size."""
    margins = [(_PATCH_CELLS, _PATCH_CELLS + side % 2) for side in image.shape[:2]]
    return np.pad(image.transpose(2, 0, 1), [(0, 0), *margins], mode="symmetric").astype(f32, order="C")


def float_channels(rgb: np.ndarray) -> np.ndarray:
    """The 13 channels of `padded_planes`, at half its size."""
    luv = np.empty_like(rgb)
    over_range(_luv_rows, rgb.shape[1], rgb, luv)
    channels = np.zeros((_CHANNELS, rgb.shape[1] // 2, rgb.shape[2] // 2), f32)
    for dy, dx in product(range(2), repeat=2):
        channels[:3] += luv[:, dy::2, dx::2]
    channels[:3] /= 4
    _add_gradient_channels(luv, channels[3:8])
    _add_gradient_channels(channels[:3], channels[8:])
    return channels


def byte_channels(rgb: np.ndarray) -> np.ndarray:
    """What features are read from: (rows, `PLANES`, columns) uint8, for `padded_planes`."""
    channels = float_channels(rgb)
    _, rows, columns = channels.shape
    out = np.zeros((rows, PLANES, columns), np.uint8)
    over_range(_byte_rows, rows, smoothed(channels, 1), _LIGHT_SCALES, 0, out)
    over_range(_byte_rows, rows, smoothed(channels, 4), _HEAVY_SCALES, _CHANNELS, out)
    return out
