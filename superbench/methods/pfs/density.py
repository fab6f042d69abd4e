"""PFS's start: in each grid cell, the densest pixel and then others that are dense and far apart."""

import numpy as np

from superbench.kernels.jit import inline, vector_kernel
from superbench.kernels.threads import over_range
from superbench.methods.shared.centres import squared_distance

SAMPLES_PER_AXIS = 8

f32 = np.float32


@inline
def _sample_cell(lab: np.ndarray, top: int, left: int, height: int, width: int, samples: np.ndarray) -> int:
    """Write evenly spread pixels of a cell into the columns of `samples`, and return how many."""
    rows, columns = min(height, SAMPLES_PER_AXIS), min(width, SAMPLES_PER_AXIS)
    for sample in range(rows * columns):
        y = top + (2 * (sample // columns) + 1) * height // (2 * rows)
        x = left + (2 * (sample % columns) + 1) * width // (2 * columns)
        for channel in range(3):
            samples[channel, sample] = lab[channel, y, x]
        samples[3, sample] = y
        samples[4, sample] = x
    return rows * columns


@inline
def _sample(samples: np.ndarray, i: int) -> tuple[f32, f32, f32, f32, f32]:
    return samples[0, i], samples[1, i], samples[2, i], samples[3, i], samples[4, i]


@inline
def _measure_density(
    samples: np.ndarray, count: int, weight: f32, distances: np.ndarray, density: np.ndarray
) -> f32:
    """Fill in the pairwise distances and ρ of (4), and return d_c: half of the largest distance."""
    longest = np.int32(0)
    for i in range(count):
        sample = _sample(samples, i)
        for j in range(count):
            distance = np.sqrt(squared_distance(_sample(samples, j), sample, weight))
            distances[i, j] = distance
            # Positive floats sort as their bits do, and an integer maximum vectorises.
            longest = max(longest, f32(distance).view(np.int32))
    radius = np.int32(longest).view(np.float32) * f32(0.5)
    for i in range(count):
        near = f32(0)
        for j in range(count):
            near += f32(distances[i, j] <= radius)
        density[i] = near
    return radius


@inline
def _associate(density: np.ndarray, gaps: np.ndarray, count: int, first: int, alpha: float) -> int:
    """The association rule (5): the best of the samples whose gap to the chosen particles is positive."""
    widest = f32(0)
    for i in range(count):
        widest = max(widest, gaps[i])
    chosen, highest = first, -1.0
    for i in range(count):
        score = alpha * density[i] / density[first] + (1 - alpha) * gaps[i] / widest
        if gaps[i] > 0 and score > highest:
            chosen, highest = i, score
    return chosen


@vector_kernel
def _start_cells(
    start: int,
    stop: int,
    lab: np.ndarray,
    ys: np.ndarray,
    xs: np.ndarray,
    weight: f32,
    alpha: float,
    groups: np.ndarray,
) -> None:
    room = SAMPLES_PER_AXIS**2
    scratch = np.empty((room + 7, room), f32)
    samples, density, gaps, distances = scratch[:5], scratch[5], scratch[6], scratch[7:]
    for cell in range(start, stop):
        row, column = cell // (len(xs) - 1), cell % (len(xs) - 1)
        top, left = ys[row], xs[column]
        count = _sample_cell(lab, top, left, ys[row + 1] - top, xs[column + 1] - left, samples)
        radius = _measure_density(samples, count, weight, distances, density)
        first = 0
        for i in range(count):
            first = i if density[i] > density[first] else first
        for i in range(count):
            gaps[i] = distances[first, i] if distances[first, i] <= radius else f32(0)
        for group in range(len(groups)):
            chosen = _associate(density, gaps, count, first, alpha) if group else first
            for i in range(count):
                gaps[i] = min(gaps[i], distances[chosen, i])
            for feature in range(5):
                groups[group, cell, feature] = samples[feature, chosen]


def dense_particles(
    lab: np.ndarray, ys: np.ndarray, xs: np.ndarray, particles: int, weight: f32, alpha: float
) -> np.ndarray:
    """The starting groups for the cells between the borders `ys` and `xs`: (particles, cells, 5) centres."""
    cells = (len(ys) - 1) * (len(xs) - 1)
    groups = np.empty((particles, cells, 5), f32)
    over_range(_start_cells, cells, lab, ys, xs, weight, alpha, groups)
    return groups
