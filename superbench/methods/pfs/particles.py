"""PFS's passes over the pixels: the energy, the cost of each particle's cluster, and the perturbation.

Planes and labels are padded, as in `centres`. A cluster's statistics come from its centre's window.
"""

import numpy as np

from superbench.kernels.jit import inline, kernel, vector_kernel
from superbench.kernels.simd import LANES, Lanes, any_lane, load_ahead, repeat, total, where
from superbench.methods.shared.centres import before, centre_of, offsets, squared_distance, window_of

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
    lab: np.ndarray,
    centres: np.ndarray,
    by_row: np.ndarray,
    weight: f32,
    labels: np.ndarray,
    distances: np.ndarray,
) -> float:
    """Turn squared distances into distances, give uncovered pixels their nearest centre, and return (3).

    `by_row` lists the centres from top to bottom.
    """
    height, width = labels.shape[0], labels.shape[1] - LANES
    energy, middle = 0.0, 0
    for y in range(height):
        row, row_energy = distances[y], f32(0)
        for x in range(width):
            row[x] = np.sqrt(row[x])
            row_energy += row[x]
        if row_energy < np.inf:
            energy += np.float64(row_energy)
            continue
        while middle < len(by_row) and centres[by_row[middle], 3] < y:
            middle += 1
        for x in range(width):
            if row[x] == np.inf:
                pixel = lab[0, y, x], lab[1, y, x], lab[2, y, x], f32(y), f32(x)
                labels[y, x], least = _nearest_centre(pixel, centres, by_row, middle, weight)
                row[x] = np.sqrt(least)
            energy += row[x]
    return energy


@inline
def _members(labels: np.ndarray, y: int, x: int, k: int) -> Lanes:
    """The mask of the pixels from (y, x) rightwards that have the label."""
    found = load_ahead(labels, y * labels.shape[1] + x)
    return (found >= k) & (found <= k)


@kernel
def mean_distances(
    start: int,
    stop: int,
    lab: np.ndarray,
    centres: np.ndarray,
    reach: int,
    labels: np.ndarray,
    distances: np.ndarray,
    costs: np.ndarray,
) -> None:
    """Each cluster's mean distance to its centre, or infinity for an empty one."""
    for k in range(start, stop):
        top, left, bottom, right = window_of(lab, centre_of(centres, k), reach)
        sums = sizes = repeat(0)
        for x in range(left, right, LANES):
            for y in range(top, bottom):
                member = _members(labels, y, x, k) & before(x, right)
                sums += where(member, load_ahead(distances, y * labels.shape[1] + x), 0)
                sizes += where(member, 1, 0)
        costs[k] = total(sums) / total(sizes) if total(sizes) else np.inf


@inline
def _tally(sides: tuple[Lanes, ...], member: Lanes, offset: Lanes) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """Count the members below and above a centre in one feature, and sum their offsets."""
    below, below_sum, above, above_sum = sides
    lower, higher = member & (offset < 0), member & (offset > 0)
    return (
        below + where(lower, 1, 0),
        below_sum + where(lower, offset, 0),
        above + where(higher, 1, 0),
        above_sum + where(higher, offset, 0),
    )


@inline
def _toward_fuller(sides: tuple[Lanes, ...]) -> f32:
    """−β of (9) and (10): the way to the mean of the side with more pixels, times 1 − fewer / more."""
    below, above = total(sides[0]), total(sides[2])
    more = max(below, above, f32(1))
    return total(sides[1] if below > above else sides[3]) / more * (abs(below - above) / more)


@kernel
def perturbations(
    start: int,
    stop: int,
    lab: np.ndarray,
    centres: np.ndarray,
    reach: int,
    labels: np.ndarray,
    steps: np.ndarray,
) -> None:
    """The longest step of each centre, in each feature."""
    for k in range(start, stop):
        centre = centre_of(centres, k)
        top, left, bottom, right = window_of(lab, centre, reach)
        light = a = b = down = across = (repeat(0), repeat(0), repeat(0), repeat(0))
        for x in range(left, right, LANES):
            for y in range(top, bottom):
                member = _members(labels, y, x, k) & before(x, right)
                if not any_lane(member):
                    continue
                dl, da, db, dy, dx = offsets(lab, y, x, centre)
                light, a, b = _tally(light, member, dl), _tally(a, member, da), _tally(b, member, db)
                down, across = _tally(down, member, dy), _tally(across, member, dx)
        for feature, sides in enumerate((light, a, b, down, across)):
            steps[k, feature] = _toward_fuller(sides)
