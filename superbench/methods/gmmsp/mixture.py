"""GMMSP's expectation–maximisation: one Gaussian for each grid cell, shared with the cells around it.

A Gaussian is 13 numbers: its mean (L, a, b, y, x), the coefficients of LL, aa, ab, bb, yy, yx and xx in its
exponent, and its log weight −½ log det Σ. Moments have the same order, with the mass last. Planes and
labels are padded, as in `centres`.
"""

import numpy as np

from superbench.kernels.jit import inline, kernel
from superbench.kernels.simd import LANES, Lanes, load, repeat, store, total, where
from superbench.methods.shared.centres import before, centre_of, offsets, relabel

TERMS = 13
_LL, _AA, _AB, _BB, _YY, _YX, _XX, _WEIGHT = range(5, TERMS)
_FACTORS = np.array([(0, 0), (1, 1), (1, 2), (2, 2), (3, 3), (3, 4), (4, 4)])  # Of the terms LL to xx.

# A cell's scratch array has a record for each vector of pixels: nine densities, then their peak.
_PEAK = 9 * LANES
_RECORD = 10 * LANES

f32 = np.float32


def aligned_gaussians(means: np.ndarray, deviations: tuple[float, ...]) -> np.ndarray:
    """Gaussians with the (n, 5) means, all with the same uncorrelated standard deviations."""
    gaussians = np.zeros((len(means), TERMS), f32)
    gaussians[:, :_LL] = means
    gaussians[:, [_LL, _AA, _BB, _YY, _XX]] = -0.5 / np.square(deviations)
    gaussians[:, _WEIGHT] = -np.log(deviations).sum()
    return gaussians


@inline
def _exp(exponent: Lanes) -> Lanes:
    """e ** x to five digits for x ≤ 0, as (e ** (x / 32)) ** 32. The floor keeps out slow subnormals."""
    part = where(exponent > -40, exponent, -40) * (1 / 32)
    power = 1 + part * (1 + part * (1 / 2 + part * (1 / 6 + part * (1 / 24 + part * (1 / 120)))))
    for _ in range(5):
        power *= power
    return power


@inline
def _cell_box(ys: np.ndarray, xs: np.ndarray, cell: int) -> tuple[int, int, int, int]:
    row, column = divmod(cell, len(xs) - 1)
    return ys[row], xs[column], ys[row + 1], xs[column + 1]


@inline
def _list_near(cell: int, rows: int, columns: int, near: np.ndarray) -> int:
    """List the Gaussians that a cell draws from, each with the cell's place among its 3 × 3 cells."""
    count = 0
    for place in range(9):
        row, column = cell // columns + place // 3 - 1, cell % columns + place % 3 - 1
        if 0 <= row < rows and 0 <= column < columns:
            near[count, 0], near[count, 1] = row * columns + column, place
            count += 1
    return count


@inline
def _log_densities(
    lab: np.ndarray, box: tuple[int, ...], gaussians: np.ndarray, k: int, slot: int, scratch: np.ndarray
) -> None:
    top, left, bottom, right = box
    mean, weight = centre_of(gaussians, k), gaussians[k, _WEIGHT]
    ll, aa, ab, bb = gaussians[k, _LL], gaussians[k, _AA], gaussians[k, _AB], gaussians[k, _BB]
    yy, yx, xx = gaussians[k, _YY], gaussians[k, _YX], gaussians[k, _XX]
    record = 0
    for x in range(left, right, LANES):
        for y in range(top, bottom):
            dl, da, db, dy, dx = offsets(lab, y, x, mean)
            spatial = weight + xx * dx * dx + (yx * dx + yy * dy) * dy
            density = spatial + ll * dl * dl + (aa * da + ab * db) * da + bb * db * db
            peak = load(scratch, record + _PEAK) if slot else density
            store(scratch, record + slot * LANES, density)
            store(scratch, record + _PEAK, where(density > peak, density, peak))
            record += _RECORD


@inline
def _normalise(box: tuple[int, ...], count: int, scratch: np.ndarray) -> None:
    """Turn the log densities into densities, and replace their peak by the factor that makes them R."""
    top, left, bottom, right = box
    record = 0
    for x in range(left, right, LANES):
        for _ in range(top, bottom):
            peak, densities = load(scratch, record + _PEAK), repeat(0)
            for slot in range(count):
                density = _exp(load(scratch, record + slot * LANES) - peak)
                store(scratch, record + slot * LANES, density)
                densities += density
            store(scratch, record + _PEAK, where(before(x, right), 1 / densities, 0))
            record += _RECORD


@inline
def _moments(
    lab: np.ndarray, box: tuple[int, ...], mean: tuple[f32, ...], slot: int, scratch: np.ndarray
) -> tuple[Lanes, ...]:
    """Taken about the old mean, so that float32 keeps its digits."""
    top, left, bottom, right = box
    light = a = b = down = across = ll = aa = ab = bb = yy = yx = xx = mass = repeat(0)
    record = 0
    for x in range(left, right, LANES):
        for y in range(top, bottom):
            dl, da, db, dy, dx = offsets(lab, y, x, mean)
            share = load(scratch, record + slot * LANES) * load(scratch, record + _PEAK)
            sl, sa, sb, sy, sx = share * dl, share * da, share * db, share * dy, share * dx
            light, a, b, down, across = light + sl, a + sa, b + sb, down + sy, across + sx
            ll, aa, ab, bb = ll + sl * dl, aa + sa * da, ab + sa * db, bb + sb * db
            yy, yx, xx, mass = yy + sy * dy, yx + sy * dx, xx + sx * dx, mass + share
            record += _RECORD
    return light, a, b, down, across, ll, aa, ab, bb, yy, yx, xx, mass


@inline
def _label_cell(box: tuple[int, ...], k: int, slot: int, scratch: np.ndarray, labels: np.ndarray) -> None:
    """Give a Gaussian the pixels at which it is the peak."""
    top, left, bottom, right = box
    record = 0
    for x in range(left, right, LANES):
        for y in range(top, bottom):
            wins = (load(scratch, record + slot * LANES) >= load(scratch, record + _PEAK)) & before(x, right)
            relabel(labels, y * labels.shape[1] + x, wins, k)
            record += _RECORD


@kernel
def expect(
    start: int,
    stop: int,
    lab: np.ndarray,
    ys: np.ndarray,
    xs: np.ndarray,
    gaussians: np.ndarray,
    moments: np.ndarray,
    labels: np.ndarray,
    last: bool,
) -> None:
    """The E-step on a range of the rows of cells that lie between the borders `ys` and `xs`.

    It writes each cell's part of the (n, 9, TERMS) moments or, if `last`, the labels.
    """
    rows, columns = len(ys) - 1, len(xs) - 1
    near = np.empty((9, 2), np.int64)
    for cell in range(start * columns, stop * columns):
        top, left, bottom, right = box = _cell_box(ys, xs, cell)
        scratch = np.empty((bottom - top) * ((right - left) // LANES + 1) * _RECORD, f32)
        count = _list_near(cell, rows, columns, near)
        for slot in range(count):
            _log_densities(lab, box, gaussians, near[slot, 0], slot, scratch)
        if last:
            for slot in range(count - 1, -1, -1):  # Ties go to the lower index.
                _label_cell(box, near[slot, 0], slot, scratch, labels)
            continue
        _normalise(box, count, scratch)
        for slot in range(count):
            k, place = near[slot, 0], near[slot, 1]
            for term, sums in enumerate(_moments(lab, box, centre_of(gaussians, k), slot, scratch)):
                moments[k, place, term] = total(sums)


@inline
def _fit_block(gaussian: np.ndarray, covariance: np.ndarray, first: int, floor: float) -> float:
    """Invert the 2 × 2 block at `first`, with its eigenvalues raised to the floor. Return its determinant."""
    uu, uv, vv = covariance[first], covariance[first + 1], covariance[first + 2]
    middle, skew = (uu + vv) / 2, (uu - vv) / 2
    radius = np.sqrt(skew * skew + uv * uv)
    major, minor = max(middle + radius, floor), max(middle - radius, floor)
    isotropic = (1 / major + 1 / minor) / 2
    directed = (1 / major - 1 / minor) / (2 * radius) if radius > 0 else 0.0
    gaussian[first] = -(isotropic + directed * skew) / 2
    gaussian[first + 1] = -directed * uv
    gaussian[first + 2] = -(isotropic - directed * skew) / 2
    return major * minor


@kernel
def maximise(moments: np.ndarray, colour_floor: float, spatial_floor: float, gaussians: np.ndarray) -> None:
    """The M-step. A Gaussian with the mass of one pixel or less stays as it is."""
    sums = np.empty(TERMS)
    for k in range(len(gaussians)):
        for term in range(TERMS):
            sums[term] = 0
            for place in range(9):
                sums[term] += moments[k, place, term]
        mass, gaussian = sums[_WEIGHT], gaussians[k]
        if mass <= 1:
            continue
        for term in range(_LL):
            sums[term] /= mass
            gaussian[term] += sums[term]
        for term in range(_LL, _WEIGHT):
            sums[term] = sums[term] / mass - sums[_FACTORS[term - _LL, 0]] * sums[_FACTORS[term - _LL, 1]]
        lightness = max(sums[_LL], colour_floor)
        gaussian[_LL] = -1 / (2 * lightness)
        chroma = _fit_block(gaussian, sums, _AA, colour_floor)
        position = _fit_block(gaussian, sums, _YY, spatial_floor)
        gaussian[_WEIGHT] = -np.log(lightness * chroma * position) / 2
