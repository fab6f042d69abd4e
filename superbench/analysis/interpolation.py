"""Linear interpolation along a sweep. Nothing here extrapolates."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def weights_at(xs: NDArray[np.float64], x: float | NDArray[np.float64]) -> NDArray[np.float64]:
    """The share of each point in the value at `x`, for any number of curves along the last axis.

    The points may come in any order, and points at one position count equally. A curve that does not
    reach `x` gets NaN throughout. An array of `x` is broadcast against the curves.
    """
    xs, x = np.broadcast_arrays(xs, x)[0], np.asarray(x)
    below = np.max(xs, axis=-1, keepdims=True, where=xs <= x, initial=-np.inf)
    above = np.min(xs, axis=-1, keepdims=True, where=xs >= x, initial=np.inf)
    with np.errstate(invalid="ignore"):
        along = np.where(above == below, 0.0, (x - below) / (above - below))
        lower, upper = ((xs == end) / np.sum(xs == end, axis=-1, keepdims=True) for end in (below, above))
    return (1 - along) * lower + along * upper


def value_at(xs: ArrayLike, ys: ArrayLike, x: float) -> float:
    """The curve's value at `x`, or NaN outside its range. Points with a NaN are left out."""
    positions, values = np.asarray(xs, float), np.asarray(ys, float)
    known = np.isfinite(positions) & np.isfinite(values)
    return float(weights_at(positions[known], x) @ values[known]) if known.any() else np.nan
