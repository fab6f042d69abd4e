"""PFS's passes over the pixels: the energy, the cost of each particle's cluster, and the perturbation."""

import numpy as np

from superbench.kernels.jit import inline, vector_kernel
from superbench.kernels.strips import (
    centre_of,
    pixel_of,
    squared_distance,
    window_slice,
    window_strips,
)

f32 = np.float32


@inline
def _nearest_centre(
    pixel: tuple[f32, ...], centres: np.ndarray, by_row: np.ndarray, middle: int, weight: f32
) -> tuple[int, f32]:
    """Search outwards from `by_row[middle]`, until the vertical distance alone is too long."""
    nearest, least = 0, f32(np.inf)
    for rank, direction in ((middle, 1), (middle - 1, -1)):
        while 0 <= rank < len(by_row):
            centre = centre_of(centres, by_row[rank])
            if weight * (centre[3] - pixel[3]) * (centre[3] - pixel[3]) >= least:
                break
            distance = squared_distance(pixel, centre, weight)
            if distance < least:
                nearest, least = by_row[rank], distance
            rank += direction
    return nearest, least


@vector_kernel
def finish_assignment(
    strips: np.ndarray,
    centres: np.ndarray,
    by_row: np.ndarray,
    weight: f32,
    labels: np.ndarray,
    distances: np.ndarray,
) -> float:
    """Turn squared distances into distances, give uncovered pixels their nearest centre, and return (3).

    `by_row` lists the centres from top to bottom.
    """
    energy, middle = 0.0, 0
    for strip in range(labels.shape[0]):
        covered, gaps = f32(0), f32(0)
        for place in range(labels.shape[1]):
            distance = np.sqrt(distances[strip, place])
            distances[strip, place] = distance
            covered += distance if distance < np.inf else f32(0)
            gaps += f32((distance == np.inf) & (strips[3, strip, place] < np.inf))
        energy += covered
        for place in range(labels.shape[1] if gaps else 0):
            if distances[strip, place] == np.inf and strips[3, strip, place] < np.inf:
                pixel = pixel_of(strips, strip, place)
                while middle < len(by_row) and centres[by_row[middle], 3] < pixel[3]:
                    middle += 1
                while middle > 0 and centres[by_row[middle - 1], 3] > pixel[3]:
                    middle -= 1
                labels[strip, place], least = _nearest_centre(pixel, centres, by_row, middle, weight)
                distances[strip, place] = np.sqrt(least)
                energy += distances[strip, place]
    return energy


@vector_kernel
def mean_distances(
    start: int, stop: int, windows: np.ndarray, labels: np.ndarray, distances: np.ndarray, costs: np.ndarray
) -> None:
    """Each cluster's mean distance to its centre, or infinity for an empty one."""
    for k in range(start, stop):
        first, last = window_strips(windows[k, 0], windows[k, 2])
        offset, length = window_slice(windows[k, 1], windows[k, 3])
        total, size = f32(0), f32(0)
        for strip in range(first, last):
            for place in range(offset, offset + length):
                member, distance = np.int32(labels[strip, place] ^ k) == 0, distances[strip, place]
                total += distance if member else f32(0)
                size += f32(member)
        costs[k] = total / size if size else np.inf


@vector_kernel
def perturbations(
    start: int,
    stop: int,
    strips: np.ndarray,
    windows: np.ndarray,
    labels: np.ndarray,
    centres: np.ndarray,
    steps: np.ndarray,
) -> None:
    """−β of (9) and (10): the way to the mean of the side with more pixels, times 1 − fewer / more."""
    for k in range(start, stop):
        first, last = window_strips(windows[k, 0], windows[k, 2])
        offset, length = window_slice(windows[k, 1], windows[k, 3])
        for feature in range(5):
            pivot = centres[k, feature]
            below, above, below_sum, above_sum = f32(0), f32(0), f32(0), f32(0)
            for strip in range(first, last):
                for place in range(offset, offset + length):
                    gap = strips[feature, strip, place] - pivot
                    gap = gap if np.int32(labels[strip, place] ^ k) == 0 else f32(0)
                    below += f32(gap < 0)
                    above += f32(gap > 0)
                    below_sum += gap if gap < 0 else f32(0)
                    above_sum += gap if gap > 0 else f32(0)
            more = max(below, above, f32(1))
            fuller_sum = below_sum if below > above else above_sum
            steps[k, feature] = fuller_sum / more * (1 - min(below, above) / more)
