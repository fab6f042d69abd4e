"""The updates of one ADMM round, for any number of feature planes. Numbers are the paper's equations.

V is never stored, and U shares its array with Z = V − Y, which is all that (13) needs of V and Y.
"""

import numpy as np

from superbench.kernels.jit import inline, kernel
from superbench.kernels.simd import (
    LANE_INDEX,
    LANES,
    Lanes,
    any_lane,
    load,
    load_ahead,
    repeat,
    store,
    total,
    where,
    whole_lanes,
)
from superbench.kernels.threads import over_range
from superbench.kernels.topology import PAIR_STEPS
from superbench.methods.avfs.memberships import Memberships
from superbench.methods.avfs.total_variation import (
    PLANES,
    POTENTIAL,
    TARGET,
    WEIGHTS,
    denoise_tile,
    tile_layout,
)
from superbench.methods.avfs.windows import Windows, widened

_PAIR_LENGTHS = np.linalg.norm(PAIR_STEPS, axis=1).astype(np.float32)


@inline
def _between(x: int, left: int, right: int) -> Lanes:
    """Which pixels of the span that starts at x lie in [left, right)."""
    lane = load(LANE_INDEX, 0)
    return (lane >= left - x) & (lane < right - x)


@inline
def _extent(boxes: np.ndarray, k: int) -> tuple[int, int, int, int]:
    """The top, left, height and width of a window that is widened to whole spans."""
    left = boxes[k, 2] // LANES * LANES
    return boxes[k, 0], left, boxes[k, 1] - boxes[k, 0], (boxes[k, 3] - left + LANES - 1) // LANES * LANES


@inline
def _copy_weights(tile: np.ndarray, boxes: np.ndarray, k: int, weights: np.ndarray) -> None:
    """Copy a window's w², with 0 for every pair that leaves it."""
    top, x0, rows, stride = _extent(boxes, k)
    first, pitch = tile_layout(rows, stride)
    _, height, width = weights.shape
    for pair, (dy, dx) in enumerate(PAIR_STEPS):
        for x in range(0, stride, LANES):
            inside = _between(x0 + x, boxes[k, 2] + max(-dx, 0), boxes[k, 3] - max(dx, 0))
            source, target = (pair * height + top) * width + x0 + x, first + (WEIGHTS + pair) * pitch + x
            store(tile, target + (rows - 1) * stride, 0)
            for y in range(rows - dy):
                store(tile, target + y * stride, where(inside, load_ahead(weights, source + y * width), 0))


@inline
def _update_centre(
    squares: np.ndarray, boxes: np.ndarray, k: int, planes: np.ndarray, centres: np.ndarray
) -> None:
    """(14), from the window's u² at the start of `squares`. A superpixel with no mass stays where it is."""
    top, x0, rows, stride = _extent(boxes, k)
    features, height, width = planes.shape
    mass, y_moment, x_moment = repeat(0), repeat(0), repeat(0)
    for x in range(0, stride, LANES):
        column, column_moment = repeat(0), repeat(0)
        for y in range(rows):
            column += load(squares, y * stride + x)
            column_moment += load(squares, y * stride + x) * y
        mass, y_moment = mass + column, y_moment + column_moment
        x_moment += column * (load(LANE_INDEX, 0) + x)
    if total(mass) < 1e-12:
        return
    centres[k, 0], centres[k, 1] = top + total(y_moment) / total(mass), x0 + total(x_moment) / total(mass)
    for feature in range(features):
        moment = repeat(0)
        for y in range(rows):
            row, source = repeat(0), (feature * height + top + y) * width + x0
            for x in range(0, stride, LANES):
                row += load(squares, y * stride + x) * load(planes, source + x)
            moment += row
        centres[k, 2 + feature] = total(moment) / total(mass)


@kernel
def _smooth_windows(
    start: int,
    stop: int,
    windows: Windows,
    state: tuple[np.ndarray, np.ndarray, np.ndarray],
    planes: np.ndarray,
    weights: np.ndarray,
    theta: np.float32,
    step_count: int,
) -> None:
    """Update C, V and Y of some superpixels, and replace their U by Z."""
    boxes, slot_of, (values, duals, centres) = windows.boxes, windows.slot_of, state
    room = 0
    for k in range(start, stop):
        _, _, rows, stride = _extent(boxes, k)
        room = max(room, tile_layout(rows, stride)[1])
    tile, squares = np.empty((PLANES + 1) * room, np.float32), np.empty(room, np.float32)
    for k in range(start, stop):
        _, _, rows, stride = _extent(boxes, k)
        first, pitch = tile_layout(rows, stride)
        entry = windows.window_starts[k]
        slots = slot_of[entry : windows.window_starts[k + 1]]
        for i in range(slots.size):
            u = load_ahead(values, slots[i] * LANES)
            store(squares, i * LANES, u * u)
            store(tile, first + TARGET * pitch + i * LANES, u + load(duals, (entry + i) * LANES))
        _update_centre(squares, boxes, k, planes, centres)
        _copy_weights(tile, boxes, k, weights)
        denoise_tile(tile, rows, stride, theta, step_count)
        for i in range(slots.size):
            v = load(tile, first + POTENTIAL * pitch + i * LANES) * -theta
            dual = load(tile, first + TARGET * pitch + i * LANES) - v  # (9)
            store(duals, (entry + i) * LANES, dual)
            store(values, slots[i] * LANES, v - dual)


@inline
def _solve_span(values: np.ndarray, first: int, count: int, factors: np.ndarray) -> None:
    """(13) with c = ρ/(ρ + 2d²): u = max(z + shift, 0)·c, where the shift makes each pixel's u sum to 1.

    Dropping the negative entries and solving again only lowers the shift, and ends at the paper's λ*/ρ.
    """
    shift = repeat(np.inf)
    for _ in range(count + 1):
        slope, reached = repeat(0), repeat(0)
        for j in range(count):
            z = load(values, (first + j) * LANES)
            factor = where(z + shift > 0, load(factors, j * LANES), 0)
            slope, reached = slope + factor, reached + factor * z
        lower = (1 - reached) / slope
        if not any_lane(lower < shift):
            break
        shift = where(lower < shift, lower, shift)
    for j in range(count):
        u = (load(values, (first + j) * LANES) + shift) * load(factors, j * LANES)
        store(values, (first + j) * LANES, where(u > 0, u, 0))  # Also clears the NaN beyond the image.


@kernel
def _assign_rows(
    start: int,
    stop: int,
    windows: Windows,
    state: tuple[np.ndarray, np.ndarray, np.ndarray],
    planes: np.ndarray,
    m: np.float32,
    half_rho: np.float32,
) -> None:
    """Replace Z by U on some rows."""
    boxes, span_starts, owners, (values, _, centres) = (
        windows.boxes,
        windows.span_starts,
        windows.owners,
        state,
    )
    features, height, width = planes.shape
    factors = np.empty(len(boxes) * LANES, np.float32)
    for y in range(start, stop):
        for x in range(0, width, LANES):
            span = np.uintp((y * width + x) // LANES)
            first, count = span_starts[span], span_starts[span + np.uintp(1)] - span_starts[span]
            for j in range(count):
                k = np.uintp(owners[np.uintp(first + j)])
                dy, dx = np.float32(y) - centres[k, 0], load(LANE_INDEX, 0) + (np.float32(x) - centres[k, 1])
                distance = (dx * dx + dy * dy) * m
                for feature in range(features):
                    difference = load(planes, (feature * height + y) * width + x) - centres[k, 2 + feature]
                    distance += difference * difference
                factor = half_rho / (half_rho + distance)
                store(factors, j * LANES, where(_between(x, boxes[k, 2], boxes[k, 3]), factor, 0))
            _solve_span(values, first, count, factors)


@kernel
def _weigh_rows(start: int, stop: int, probabilities: np.ndarray, weights: np.ndarray) -> None:
    for pair in range(len(weights)):
        for y in range(start, stop):
            row, out = probabilities[pair, y], weights[pair, y]
            for x in range(row.size):
                weight = (np.float32(1) - row[x]) / _PAIR_LENGTHS[pair]
                out[x] = weight * weight


def squared_pair_weights(probabilities: np.ndarray) -> np.ndarray:
    """(a/length)² for each pair, where a = 1 − p (4, 7), in the layout that `solve` takes."""
    weights = np.zeros((*probabilities.shape[:2], whole_lanes(probabilities.shape[2])), np.float32)
    over_range(_weigh_rows, weights.shape[1], np.require(probabilities, np.float32, ["C", "W"]), weights)
    return weights


class Variables:
    """U, and with it the centres C and the multipliers Y, which start at 0. Updates are in place."""

    def __init__(self, u: Memberships, planes: np.ndarray) -> None:
        self._windows, self._planes = u.windows, widened(planes)
        centres = np.zeros((len(u.windows.boxes), 2 + len(planes)), np.float32)
        self._state = (u.values, np.zeros_like(u.values), centres)

    def update_c_v_y(self, weights: np.ndarray, theta: float, chambolle_steps: int) -> None:
        """(14), (15) and (9), window by window, while each window is in the cache. θ is α/ρ."""
        arguments = self._planes, weights, np.float32(theta), chambolle_steps
        over_range(_smooth_windows, len(self._windows.boxes), self._windows, self._state, *arguments)

    def update_u(self, m: float, rho: float) -> None:
        """(13), pixel by pixel."""
        arguments = self._planes, np.float32(m), np.float32(rho / 2)
        over_range(_assign_rows, self._planes.shape[1], self._windows, self._state, *arguments)
