"""Chambolle's projection for eight-direction anisotropic total variation, on one tile (AVFS, eq. 15).

A tile is a flat array of planes, `pitch` values apart, each holding rows of `stride` values. Pairs that
leave the window have weight 0, so the loops run straight through the rows with no test at their ends.
With w = a/length for a pair, the planes hold w² and the flux w·p, which saves a product in each direction.
"""

import numpy as np

from superbench.kernels.jit import inline
from superbench.kernels.simd import LANES, Lanes, load, repeat, square_root, store

# The planes: g, div p − g/θ, the sum of a pixel's own fluxes, w² for `PAIR_STEPS`, and eight fluxes.
TARGET, POTENTIAL, OUTFLOW, WEIGHTS, FLUXES, PLANES = 0, 1, 2, 3, 7, 15
_TAU = np.float32(1 / 32)


@inline
def tile_layout(rows: int, stride: int) -> tuple[int, int]:
    """Where the first plane starts, and the pitch. Planes are a row and a span apart."""
    guard = stride + LANES
    # An odd number of cache lines keeps the planes from competing for the same cache sets.
    return guard, ((rows * stride + guard + 15) // 16 | 1) * 16


@inline
def _slopes(tile: np.ndarray, i: int, pitch: int, pair: int, step: int, centre: Lanes) -> tuple[Lanes, ...]:
    """w²·Δ towards the two neighbours along one axis, and their part of |∇_A|²."""
    weights, potential = i + (WEIGHTS + pair) * pitch, i + POTENTIAL * pitch
    ahead, behind = load(tile, potential + step) - centre, load(tile, potential - step) - centre
    forward, backward = ahead * load(tile, weights), behind * load(tile, weights - step)
    return forward, backward, forward * ahead + backward * behind


@inline
def _update_flux(tile: np.ndarray, index: int, slope: Lanes, shrink: Lanes, is_first: bool) -> Lanes:
    flux = (slope * _TAU if is_first else load(tile, index) + slope * _TAU) * shrink
    store(tile, index, flux)
    return flux


@inline
def _project(tile: np.ndarray, i: int, pitch: int, steps: tuple[int, int, int, int], is_first: bool) -> None:
    """p ← (p + τ∇_A h) / (1 + τ|∇_A h|) on one span, where p starts at 0."""
    centre = load(tile, i + POTENTIAL * pitch)
    east, west, horizontal = _slopes(tile, i, pitch, 0, steps[0], centre)
    south, north, vertical = _slopes(tile, i, pitch, 1, steps[1], centre)
    south_east, north_west, falling = _slopes(tile, i, pitch, 2, steps[2], centre)
    south_west, north_east, rising = _slopes(tile, i, pitch, 3, steps[3], centre)
    shrink = 1 / (1 + _TAU * square_root((horizontal + vertical) + (falling + rising)))
    slopes = (east, south, south_east, south_west, west, north, north_west, north_east)
    outflow = repeat(0)
    for direction in range(8):
        outflow += _update_flux(tile, i + (FLUXES + direction) * pitch, slopes[direction], shrink, is_first)
    store(tile, i + OUTFLOW * pitch, outflow)


@inline
def _divergence(tile: np.ndarray, i: int, pitch: int, steps: tuple[int, int, int, int]) -> Lanes:
    """div_A p, the negative adjoint of ∇_A: what flows out, less what the neighbours send in."""
    divergence = load(tile, i + OUTFLOW * pitch)
    for pair in range(4):
        forward, backward = i + (FLUXES + pair) * pitch, i + (FLUXES + 4 + pair) * pitch
        divergence -= load(tile, forward - steps[pair]) + load(tile, backward + steps[pair])
    return divergence


@inline
def denoise_tile(tile: np.ndarray, rows: int, stride: int, theta: np.float32, step_count: int) -> None:
    """Approach argmin_v ATV(v) + ‖v − g‖²/2θ. Reads TARGET and WEIGHTS, and leaves −v/θ in POTENTIAL."""
    first, pitch = tile_layout(rows, stride)
    end, steps, scale = first + rows * stride, (1, stride, stride + 1, stride - 1), np.float32(-1) / theta
    for plane in range(PLANES):
        for i in range(0, first, LANES):
            store(tile, plane * pitch + i, 0)
            store(tile, plane * pitch + end + i, 0)
    for i in range(first, end, LANES):
        store(tile, i + POTENTIAL * pitch, load(tile, i + TARGET * pitch) * scale)
    for step in range(step_count):
        for i in range(first, end, LANES):
            _project(tile, i, pitch, steps, step == 0)
        for i in range(first, end, LANES):
            potential = _divergence(tile, i, pitch, steps) + load(tile, i + TARGET * pitch) * scale
            store(tile, i + POTENTIAL * pitch, potential)
