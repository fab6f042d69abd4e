"""Fuzzy SLIC's passes: fuzzy c-means memberships within each centre's window, summed over 8 neighbours.

Planes and labels are padded, as in `centres`.
"""

import numpy as np

from superbench.kernels.jit import inline, kernel
from superbench.kernels.simd import LANES, Lanes, load, load_ahead, repeat, store, total, where
from superbench.methods.shared.centres import before, centre_of, offsets, relabel, squared_length, window_of

_TINY = np.float32(1e-12)  # Added to D, so that a pixel at distance zero takes all the membership.

f32 = np.float32


@inline
def _distance(lab: np.ndarray, y: int, x: int, centre: tuple[f32, ...], weight: f32) -> Lanes:
    return squared_length(offsets(lab, y, x, centre), weight) + _TINY


@kernel
def sum_closeness(
    start: int, stop: int, lab: np.ndarray, centres: np.ndarray, reach: int, weight: f32, sums: np.ndarray
) -> None:
    """On a range of rows, add 1 / D for every centre whose window covers the pixel."""
    for k in range(len(centres)):
        centre = centre_of(centres, k)
        top, left, bottom, right = window_of(lab, centre, reach)
        for y in range(max(top, start), min(bottom, stop)):
            for x in range(left, right, LANES):
                index = y * sums.shape[1] + x
                closeness = where(before(x, right), 1 / _distance(lab, y, x, centre, weight), 0)
                store(sums, index, load_ahead(sums, index) + closeness)


@inline
def _vote(
    lab: np.ndarray,
    centre: tuple[f32, ...],
    window: tuple[int, ...],
    weight: f32,
    sums: np.ndarray,
    scratch: np.ndarray,
) -> f32:
    """Leave one cluster's h² in `scratch[0]`, from its top left corner, and return their sum."""
    top, left, bottom, right = window
    _, rows, stride = scratch.shape
    corner = (rows + 1) * stride + 1  # The memberships lie in `scratch[1]`, within a frame of zeros.
    for index in range(rows * stride, 2 * rows * stride, LANES):
        store(scratch, index, 0)
    for y in range(top, bottom):
        for x in range(left, right, LANES):
            membership = 1 / (_distance(lab, y, x, centre, weight) * load(sums, y * sums.shape[1] + x))
            store(scratch, corner + (y - top) * stride + x - left, where(before(x, right), membership, 0))
    mass = repeat(0)
    for y in range(bottom - top):
        for x in range(0, right - left, LANES):
            index = y * stride + x
            here = corner + index
            above = _three_in_a_row(scratch, here - stride)
            below = _three_in_a_row(scratch, here + stride)
            support = above + below + (load(scratch, here - 1) + load(scratch, here + 1))
            vote = where(before(x, right - left), support * support, 0)
            store(scratch, index, vote)
            mass += vote
    return total(mass)


@inline
def _three_in_a_row(values: np.ndarray, middle: int) -> Lanes:
    return load(values, middle - 1) + load(values, middle) + load(values, middle + 1)


@inline
def _scratch_for(lab: np.ndarray, reach: int) -> np.ndarray:
    rows, columns = min(2 * reach, lab.shape[1]), min(2 * reach, lab.shape[2])
    return np.empty((2, rows + 2, (columns // LANES + 2) * LANES), f32)


@kernel
def move_centres(
    start: int,
    stop: int,
    lab: np.ndarray,
    centres: np.ndarray,
    reach: int,
    weight: f32,
    sums: np.ndarray,
) -> None:
    """Move a range of centres to their means under the weights h⁴. One without weight stays."""
    scratch = _scratch_for(lab, reach)
    for k in range(start, stop):
        centre = centre_of(centres, k)
        top, left, bottom, right = window = window_of(lab, centre, reach)
        _vote(lab, centre, window, weight, sums, scratch)
        mass = light = a = b = down = across = repeat(0)
        for y in range(top, bottom):
            for x in range(left, right, LANES):
                vote = load(scratch, (y - top) * scratch.shape[2] + x - left)
                pull = vote * vote
                dl, da, db, dy, dx = offsets(lab, y, x, centre)
                mass, light, a, b = mass + pull, light + pull * dl, a + pull * da, b + pull * db
                down, across = down + pull * dy, across + pull * dx
        shifts = total(light), total(a), total(b), total(down), total(across)
        for feature in range(5 if total(mass) > 0 else 0):
            centres[k, feature] += shifts[feature] / total(mass)


@kernel
def strongest_clusters(
    lab: np.ndarray,
    centres: np.ndarray,
    reach: int,
    weight: f32,
    sums: np.ndarray,
    strongest: np.ndarray,
    labels: np.ndarray,
) -> None:
    """Label each pixel with the cluster in which it holds the largest share of all h²."""
    scratch = _scratch_for(lab, reach)
    for k in range(len(centres)):
        centre = centre_of(centres, k)
        top, left, bottom, right = window = window_of(lab, centre, reach)
        scale = f32(1) / _vote(lab, centre, window, weight, sums, scratch)
        for y in range(top, bottom):
            for x in range(left, right, LANES):
                share = load(scratch, (y - top) * scratch.shape[2] + x - left) * scale
                index = y * sums.shape[1] + x
                highest = load(strongest, index)
                relabel(labels, index, share > highest, k)
                store(strongest, index, where(share > highest, share, highest))
