"""Tells label maps, by their values alone, from what is mistaken for them."""

import numpy as np
from numpy.typing import NDArray

type _Map = NDArray[np.integer]

_FEWEST_PIXELS = 256  # In a smaller map every segment is thin.
_FEWEST_FOR_RAMPS = 2**14
_SAMPLED_LINES = 64
_MOST_PAINTS = 24
_THIN = 1.25  # Area over the number of runs along rows and columns: at most 1 for a line of single pixels.
_BROAD = 3  # Likewise, and more than any outline has.


def distinct_values(labels: _Map) -> _Map:
    """The sorted values. Each of them starts a run, so only those pixels are sorted."""
    flat = labels.reshape(-1)
    return np.unique(np.append(flat[0], flat[1:][flat[1:] != flat[:-1]]))


def is_photograph(pixels: _Map) -> bool:
    """Whether the values are many, and change at most steps along both rows and columns."""
    if pixels.size < _FEWEST_PIXELS or min(pixels.shape) < 2:
        return False
    for lines in (pixels, pixels.T):
        sample = lines[:: max(1, len(lines) // _SAMPLED_LINES)]
        if np.mean(sample[:, 1:] != sample[:, :-1]) < 0.5:
            return False
    return np.unique(sample).size > 16


def is_painted(colours: np.ndarray) -> bool:
    """Whether a compressed (H, W, 3) picture shows a few flat colours, also apart from its background."""
    step = max(1, min(colours.shape[:2]) // _SAMPLED_LINES)
    left = colours[::step, ::step].reshape(-1, 3).astype(np.int32)
    total = len(left)
    flat: list[int] = []
    taken: list[int] = []
    while len(left) > 0.01 * total and len(flat) < _MOST_PAINTS:
        cells = left // 4 @ (2**12, 2**6, 1)
        distinct, counts = np.unique_counts(cells)
        commonest = np.median(left[cells == distinct[counts.argmax()]], axis=0)
        distances = abs(left - commonest).max(axis=1)
        flat.append(int(np.sum(distances <= 4)))
        taken.append(int(np.sum(distances <= 24)))  # With its ringing, or the rest of a gradient.
        left = left[distances > 24]
    return len(flat) > 1 and sum(flat) > 0.6 * total and sum(flat[1:]) > 0.4 * (total - taken[0])


def count_shades(labels: _Map, values: _Map) -> int:
    """How many values make the shading or specks that smoothing and compression leave.

    Such a value is nowhere thicker than a line, and lies between a lower and a higher one, or is
    scattered. The answer is 0 unless they are a third of all values, as real maps have a few thin segments.
    """
    if values.size < 3 or labels.size < _FEWEST_PIXELS:
        return 0
    binary = values[0] == 0 and values[-1] == 255
    enough = min(max(3, values.size / 3), values.size - 2 if binary else np.inf)

    def tally(some: _Map, weights: _Map | None = None) -> NDArray[np.number]:
        return np.bincount(np.searchsorted(values, some), weights, values.size)

    flat = labels.reshape(-1)
    starts = np.flatnonzero(np.append(True, flat[1:] != flat[:-1]))
    areas = tally(flat[starts], np.diff(starts, append=flat.size))
    width = labels.shape[1]
    tops = width + np.flatnonzero(flat[width:] != flat[:-width])  # Where runs start along columns.
    runs = tally(flat[starts]) + tally(labels[0]) + tally(flat[tops])
    thin = areas < _THIN * runs
    ends = ((starts[1:], 1), (tops, width))
    slopes = np.union1d(*(_on_a_slope(flat, places, step) for places, step in ends))
    between = tally(flat[slopes])
    # Classes that were resized smoothly shade their edges with each other's numbers, where these differ by
    # more than 1. One such value alone may be a class for outlines, unless it is broad elsewhere.
    ramps = between >= 20
    if labels.size >= _FEWEST_FOR_RAMPS and between.sum() > 0.08 * runs.sum():
        broad = values[ramps & (areas > _BROAD * runs)]
        if ramps.sum() > 1 or any(_is_a_seam(labels, value, values, slopes) for value in broad.tolist()):
            return int(ramps.sum())
    shades = thin & (2 * between >= areas)
    if thin.sum() >= 8:  # Fewer may be classes of vessels or cracks.
        shades |= thin & (tally(_pieces(labels)[0]) >= 3)
    return int(shades.sum()) if shades.sum() >= enough else 0


def _on_a_slope(flat: _Map, places: NDArray[np.intp], step: int) -> NDArray[np.intp]:
    """Those of the places whose value lies strictly between the values a step before and a step after."""
    places = places[(places >= step) & (places < flat.size - step)]
    before, own, after = flat[places - step], flat[places], flat[places + step]
    return places[((before < own) & (own < after)) | ((before > own) & (own > after))]


def _is_a_seam(labels: _Map, value: int, values: _Map, slopes: NDArray[np.intp]) -> bool:
    """Whether a value is the mean of two others, and parts them by one pixel but hardly ever by a few.

    A real layer between two classes, such as the wall of a heart, thins out gradually.
    """
    flat = labels.reshape(-1)
    own = np.flatnonzero(flat == value)
    near = np.union1d(*(_on_a_slope(flat, own, 3 * step) for step in (1, labels.shape[1])))
    wider = np.setdiff1d(near, slopes).size
    return {value - 1, value + 1} <= set(values.tolist()) and bool(4 * wider < np.sum(flat[slopes] == value))


def _pieces(labels: _Map) -> tuple[_Map, _Map]:
    """The value and the area of each 8-connected piece."""
    from skimage.measure import label

    pieces = label(labels.astype(np.int64), background=int(labels.min()) - 1, connectivity=2).reshape(-1) - 1
    areas = np.bincount(pieces)
    values = np.empty(areas.size, labels.dtype)
    values[pieces] = labels.reshape(-1)
    return values, areas


def has_outside(labels: _Map) -> bool:
    """Whether −1, as the only negative label, is too large or too scattered to be a superpixel."""
    if labels.min() != -1 or labels.max() < 0:
        return False
    from superbench.kernels.connectivity import components

    outside = labels == -1
    if outside.sum() > 2 * np.unique_counts(labels[~outside]).counts.max():
        return True
    return bool(np.ptp(components(outside.astype(np.int32), diagonal=True)[0][outside]))


def is_overlay(labels: _Map) -> bool:
    """Whether what a picture file gave is a view of superpixels: on a photograph, or as drawn lines."""
    values = distinct_values(labels)
    coloured = values[-1] > max(2**16, 4 * labels.size)  # Packed colours, as no count of labels gets there.
    if coloured:
        return is_photograph(labels) or count_shades(labels, values) > 0 or _is_drawing(labels)
    if values.size == 2:
        return _is_drawing(labels)
    return values[-1] <= 255 and labels.size > 4 * values.size and is_photograph(labels)


def _is_drawing(labels: _Map) -> bool:
    """Whether one value is a net of lines: small, on one side of most changes, and around many cells."""
    from scipy.ndimage import label

    changes = labels[:, 1:] != labels[:, :-1]
    sides, counts = np.unique([labels[:, 1:][changes], labels[:, :-1][changes]], return_counts=True)
    for value in sides[counts > 0.75 * changes.sum()]:
        lines = labels == value
        if lines.mean() < 0.45 and label(~lines)[1] >= 10:
            return True
    return False


def overflow(labels: _Map, k: int | None) -> str | None:
    """How the labels were damaged, if they were saved in a type with too few bits for their count."""
    span = int(labels.max()) - int(labels.min()) + 1
    bits = next((bits for bits in (8, 16) if 2**bits - 1 <= span <= 2**bits), None)
    if bits is None or distinct_values(labels).size < 2**bits - 16:
        return None
    values, areas = _pieces(labels)
    largest = np.zeros(span, np.int64)
    np.maximum.at(largest, values - labels.min(), areas)
    usual = np.median(largest)
    # Strays are small. A label that has wrapped is on a second superpixel of the usual size.
    repeats = np.count_nonzero(3 * areas >= usual) - np.count_nonzero(3 * largest >= usual)
    expected = k is not None and k > 2**bits
    if span == 2**bits and repeats >= (3 if expected else 25) and usual > 3:
        return f"its labels seem to have wrapped at {2**bits}: {repeats} superpixels repeat an earlier label"
    totals = np.bincount(values - labels.min(), areas)
    if labels.max() == 2**bits - 1 and totals[-1] > max(5 * usual, 2 * totals[:-1].max()):
        return f"its labels seem to have been clipped at {2**bits - 1}, which covers many superpixels"
    return None
