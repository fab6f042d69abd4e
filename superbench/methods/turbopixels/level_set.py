"""The level-set flow of TurboPixels. Ψ is negative inside regions.

All planes are float32 and have a frame of one pixel. Rows are numbered without it.
"""

import math

import numpy as np

from superbench.kernels.jit import inline, kernel
from superbench.kernels.threads import over_range

f32 = np.float32
u64 = np.uint64

BAND = 5  # Distances and speeds reach this far from the front.
_FAR = f32(1e4)


def repeat_border(plane: np.ndarray) -> None:
    """Fill the frame with its inner neighbours."""
    plane[0], plane[-1] = plane[1], plane[-2]
    plane[:, 0], plane[:, -1] = plane[:, 1], plane[:, -2]


@inline
def _bend(above: np.ndarray, here: np.ndarray, below: np.ndarray, x: int) -> tuple[f32, f32, f32]:
    """At column x + 1, the central differences u_y and u_x, and u_xx u_y² − 2 u_x u_y u_xy + u_yy u_x²."""
    dy, dx = f32(0.5) * (below[x + 1] - above[x + 1]), f32(0.5) * (here[x + 2] - here[x])
    dyy, dxx = (
        below[x + 1] + above[x + 1] - f32(2) * here[x + 1],
        here[x + 2] + here[x] - f32(2) * here[x + 1],
    )
    dxy = f32(0.25) * (below[x + 2] - below[x] - above[x + 2] + above[x])
    return dy, dx, dxx * dy * dy - f32(2) * dx * dy * dxy + dyy * dx * dx


@kernel
def _smooth_rows(start: int, stop: int, grey: np.ndarray, step: f32, smoothed: np.ndarray) -> None:
    for y in range(start, stop):
        above, here, below, out = grey[y], grey[y + 1], grey[y + 2], smoothed[y + 1]
        for x in range(here.size - 2):
            dy, dx, bend = _bend(above, here, below, x)
            out[x + 1] = here[x + 1] + step * bend / (dy * dy + dx * dx + f32(1e-8))


def smoothed_by_curvature(grey: np.ndarray, steps: int, step: float) -> np.ndarray:
    """An image after explicit steps of the curvature flow, which smooths along edges and not across them."""
    current, following = grey.copy(), np.empty_like(grey)
    for _ in range(steps):
        over_range(_smooth_rows, len(grey) - 2, current, f32(step), following)
        repeat_border(following)
        current, following = following, current
    return current


@kernel
def _advance_rows(
    start: int,
    stop: int,
    psi: np.ndarray,
    speeds: np.ndarray,
    curvature: f32,
    doublet: f32,
    moved: np.ndarray,
) -> None:
    zero, one = f32(0), f32(1)
    for y in range(start, stop):
        above, here, below, out = psi[y], psi[y + 1], psi[y + 2], moved[y + 1]
        phi, phi_y, phi_x = speeds[0, y + 1], speeds[1, y + 1], speeds[2, y + 1]
        for x in range(here.size - 2):
            dy, dx, bend = _bend(above, here, below, x)
            inverse = one / math.sqrt(dy * dy + dx * dx + f32(1e-8))
            kappa = min(max(bend * inverse * inverse * inverse, -one), one)
            uphill = max((dy * phi_y[x + 1] + dx * phi_x[x + 1]) * inverse, zero)
            speed = min(max(phi[x + 1] * (one - curvature * kappa) - doublet * uphill, -one), one)
            # Godunov's upwind differences: on each axis, towards the side from which the front comes.
            centre, sign = here[x + 1], one if speed > zero else -one
            rise_y = max(max(sign * (centre - above[x + 1]), sign * (centre - below[x + 1])), zero)
            rise_x = max(max(sign * (centre - here[x]), sign * (centre - here[x + 2])), zero)
            out[x + 1] = centre - f32(0.5) * speed * math.sqrt(rise_y * rise_y + rise_x * rise_x)


def advance(psi: np.ndarray, speeds: np.ndarray, curvature: float, doublet: float, moved: np.ndarray) -> None:
    """Write into `moved` the result of a time step of 0.5 of Ψ_t = −F‖∇Ψ‖. `speeds` holds φ, φ_y and φ_x.

    F = φ·(1 − curvature·κ) − doublet·max(0, n·∇φ), with both κ and F clipped to ±1.
    """
    over_range(_advance_rows, len(psi) - 2, psi, speeds, f32(curvature), f32(doublet), moved)
    repeat_border(moved)


@inline
def _closeness(centre: f32, before: f32, after: f32) -> f32:
    """One over the signed distance to the nearer zero crossing on an axis, or 0 if there is none."""
    inverse = f32(1) / max(abs(centre), f32(1e-4))
    back = f32(1) + abs(before) * inverse if (before < 0) != (centre < 0) else f32(0)
    forth = f32(1) + abs(after) * inverse if (after < 0) != (centre < 0) else f32(0)
    return forth if forth > back else -back


@kernel
def _front_rows(start: int, stop: int, psi: np.ndarray, front: np.ndarray) -> None:
    """For the pixels next to the front, the (dy, dx) to its nearest point. Other pixels get `_FAR`."""
    for y in range(start, stop):
        above, here, below = psi[y], psi[y + 1], psi[y + 2]
        front_y, front_x = front[0, y + 1], front[1, y + 1]
        for x in range(here.size - 2):
            along_y = _closeness(here[x + 1], above[x + 1], below[x + 1])
            along_x = _closeness(here[x + 1], here[x], here[x + 2])
            total = along_y * along_y + along_x * along_x
            front_y[x + 1] = along_y / total if total > 0 else _FAR
            front_x[x + 1] = along_x / total if total > 0 else _FAR


@inline
def _take_nearer(
    best_y: np.ndarray, best_x: np.ndarray, other_y: np.ndarray, other_x: np.ndarray, dy: f32, dx: f32
) -> None:
    """Offer each pixel the front point of the pixel at (dy, dx) from it."""
    for x in range(min(best_y.size, other_y.size)):
        old_y, old_x, new_y, new_x = best_y[x], best_x[x], other_y[x] + dy, other_x[x] + dx
        nearer = new_y * new_y + new_x * new_x < old_y * old_y + old_x * old_x
        best_y[x], best_x[x] = new_y if nearer else old_y, new_x if nearer else old_x


@inline
def _interpolated(field: np.ndarray, at: int, stride: int, down: f32, right: f32) -> f32:
    upper = field[u64(at)] + right * (field[u64(at + 1)] - field[u64(at)])
    lower = field[u64(at + stride)] + right * (field[u64(at + stride + 1)] - field[u64(at + stride)])
    return upper + down * (lower - upper)


@kernel
def _extend_rows(
    start: int, stop: int, front: np.ndarray, fields: np.ndarray, psi: np.ndarray, speeds: np.ndarray
) -> None:
    height, width = psi.shape
    column_y, column_x = np.empty(width, f32), np.empty(width, f32)
    best_y, best_x = np.empty(width, f32), np.empty(width, f32)
    flat, banded = fields.reshape(-1), np.empty(width, np.uint32)
    for y in range(start + 1, stop + 1):
        # The nearest front point within each column, and then across the columns.
        for x in range(width):
            column_y[x] = column_x[x] = best_y[x] = best_x[x] = _FAR
        for other in range(max(y - BAND + 1, 1), min(y + BAND, height - 1)):
            _take_nearer(column_y, column_x, front[0, other], front[1, other], f32(other - y), f32(0))
        for dx in range(1 - BAND, BAND):
            left, right = max(-dx, 0), max(dx, 0)
            _take_nearer(best_y[left:], best_x[left:], column_y[right:], column_x[right:], f32(0), f32(dx))
        row, count = psi[y], 0
        for x in range(width):
            length = f32(math.sqrt(best_y[x] * best_y[x] + best_x[x] * best_x[x]))
            distance = min(max(length, f32(1e-4)), f32(BAND))
            row[x] = -distance if row[x] < 0 else distance
        for x in range(1, width - 1):
            banded[u64(count)] = x
            count += abs(row[u64(x)]) < BAND - 1
        phi, phi_y, phi_x = speeds[0, y], speeds[1, y], speeds[2, y]
        for x in range(width):
            phi[x] = phi_y[x] = phi_x[x] = 0
        for index in range(count):
            x = banded[index]
            top, left = np.floor(best_y[x]), np.floor(best_x[x])
            at, down, across = (y + int(top)) * width + x + int(left), best_y[x] - top, best_x[x] - left
            phi[x] = _interpolated(flat, at, width, down, across)
            phi_y[x] = _interpolated(flat, at + psi.size, width, down, across)
            phi_x[x] = _interpolated(flat, at + 2 * psi.size, width, down, across)


def reset_and_extend(psi: np.ndarray, fields: np.ndarray, speeds: np.ndarray) -> None:
    """Make Ψ the signed distance to its front, up to `BAND`, and extend the three `fields` from the front.

    `speeds` gets their values at the nearest point of the front, and 0 from `BAND` − 1 pixels away.
    """
    front = np.full((2, *psi.shape), _FAR)
    over_range(_front_rows, len(psi) - 2, psi, front)
    over_range(_extend_rows, len(psi) - 2, front, fields, psi, speeds)
    repeat_border(psi)
