"""Moves points to nearby maxima of a float32 plane."""

import math

import numpy as np

from superbench.kernels.jit import kernel


@kernel
def _move_points(
    plane: np.ndarray, points: np.ndarray, reach_y: int, reach_x: int, floor: float, variance: float
) -> None:
    height, width = plane.shape
    for point in range(len(points)):
        home_y, home_x = points[point, 0], points[point, 1]
        best = plane[home_y, home_x] + floor
        for y in range(max(home_y - reach_y, 0), min(home_y + reach_y + 1, height)):
            for x in range(max(home_x - reach_x, 0), min(home_x + reach_x + 1, width)):
                pull = plane[y, x] + floor
                if pull > best:
                    pull *= math.exp(-((y - home_y) ** 2 + (x - home_x) ** 2) / (2 * variance))
                    if pull > best:
                        best, points[point, 0], points[point, 1] = pull, y, x


def moved_to_peaks(
    plane: np.ndarray, points: np.ndarray, reach: tuple[int, int], floor: float, variance: float
) -> np.ndarray:
    """Each (y, x) point at the maximum of (plane + floor)·exp(−t² / (2·variance)), for the distance t moved.

    It moves at most `reach` on each axis, and stays where it is on a tie.
    """
    moved = np.array(points, np.int64, order="C")
    _move_points(plane, moved.reshape(-1, 2), *reach, floor, variance)
    return moved
