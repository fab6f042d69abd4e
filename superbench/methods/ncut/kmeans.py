"""k-means on chosen rows of a float32 matrix, whose width is a whole number of lanes."""

import numpy as np

from superbench.kernels.jit import kernel
from superbench.kernels.simd import LANES, load, repeat, store, total

f32 = np.float32

_ITERATIONS = 10
_SAMPLES_PER_CENTRE = 30


@kernel
def _assign(points: np.ndarray, rows: np.ndarray, centres: np.ndarray, nearest: np.ndarray) -> float:
    """Fill in each row's nearest centre, and return the sum of squared distances."""
    error, width = 0.0, points.shape[1]
    for index in range(rows.size):
        point, least, best = rows[index] * width, f32(np.inf), 0
        for centre in range(len(centres)):
            squares = repeat(0)
            for axis in range(0, width, LANES):
                difference = load(points, point + axis) - load(centres, centre * width + axis)
                squares += difference * difference
            distance = total(squares)
            best, least = centre if distance < least else best, min(distance, least)
        nearest[index] = best
        error += float(least)
    return error


@kernel
def _fit(points: np.ndarray, rows: np.ndarray, centres: np.ndarray, nearest: np.ndarray) -> float:
    """Lloyd's iteration on `centres`, in which an empty one stays put. Returns the squared error."""
    error, width = _assign(points, rows, centres, nearest), points.shape[1]
    for _ in range(_ITERATIONS):
        sizes = np.zeros(len(centres), f32)
        for index in range(rows.size):
            centre = nearest[index]
            sizes[centre] += 1
            share = f32(1) / sizes[centre]  # A running mean, whose first point replaces the old centre.
            for axis in range(0, width, LANES):
                mean = load(centres, centre * width + axis)
                store(
                    centres,
                    centre * width + axis,
                    mean + share * (load(points, rows[index] * width + axis) - mean),
                )
        before, error = error, _assign(points, rows, centres, nearest)
        if error >= 0.995 * before:
            break
    return error


def cluster(
    points: np.ndarray, rows: np.ndarray, count: int, starts: int, rng: np.random.Generator
) -> np.ndarray:
    """The cluster of each of `points[rows]`. The centres are the best of several starts on a sample."""
    sample = rng.choice(rows, min(rows.size, _SAMPLES_PER_CENTRE * count), replace=False)
    nearest = np.empty(rows.size, np.int32)
    trials = [points[rng.choice(sample, count, replace=False)] for _ in range(starts)]
    _assign(points, rows, min(trials, key=lambda centres: _fit(points, sample, centres, nearest)), nearest)
    return nearest
