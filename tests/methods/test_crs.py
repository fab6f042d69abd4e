import math

import numpy as np
import pytest

import superbench
from superbench.methods import crs


def slow_energy(colours, labels, kappa, beta):
    energy = 0.0
    for label in np.unique(labels):
        inside = labels == label
        variances = np.maximum(colours[inside].var(axis=0), 1 / 12)
        energy += inside.sum() * (np.log(variances).sum() / 2 + kappa * np.argwhere(inside).var(axis=0).sum())
    straight = (labels[1:] != labels[:-1]).sum() + (labels[:, 1:] != labels[:, :-1]).sum()
    diagonal = (labels[1:, 1:] != labels[:-1, :-1]).sum() + (labels[1:, :-1] != labels[:-1, 1:]).sum()
    return energy + beta * (straight + diagonal / math.sqrt(2))


def slow_relax(colours, start, kappa, beta, rounds):
    labels = start.copy()
    by_rows = list(np.ndindex(labels.shape))
    by_columns = sorted(by_rows, key=lambda pixel: pixel[::-1])
    for y, x in (by_rows + by_rows[::-1] + by_columns + by_columns[::-1]) * rounds:
        candidates = np.unique(labels[max(y - 1, 0) : y + 2, max(x - 1, 0) : x + 2])
        if len(candidates) > 1 and (labels == labels[y, x]).sum() > 1:
            energies = []
            for labels[y, x] in candidates:
                energies.append(slow_energy(colours, labels, kappa, beta))
            labels[y, x] = candidates[np.argmin(energies)]
    return labels


@pytest.mark.parametrize(
    ("corner", "kappa", "beta", "rounds"),
    [(0, 0.045, 0.3, 2), (40, 0.005, 0.3, 1), (70, 0.3, 0, 1), (90, 0.01, 3, 1)],
)
def test_each_pixel_takes_the_label_of_least_energy(photo, corner, kappa, beta, rounds):
    colours = crs.prepare(photo[corner : corner + 10, corner : corner + 13].copy())
    start = crs.original_grid((10, 13), 6)
    fast = crs.relax_contours(colours, start, kappa, float(beta), rounds)
    assert (fast != start).any()
    np.testing.assert_array_equal(fast, slow_relax(colours, start, kappa, beta, rounds))


def test_colours_are_full_range_ycrcb():
    image = np.random.default_rng(0).integers(0, 256, (40, 50, 3), np.uint8)
    image[0, :8] = 255 * np.array(list(np.ndindex(2, 2, 2)))
    luma = image @ [0.299, 0.587, 0.114]
    exact = np.dstack([luma, 0.713 * (image[..., 0] - luma) + 128, 0.564 * (image[..., 2] - luma) + 128])
    np.testing.assert_allclose(crs.prepare(image), exact.clip(0, 255), atol=0.501)


@pytest.mark.parametrize(("k", "count"), [(400, 441), (1200, 1260)])
def test_the_original_grid_has_the_original_count(k, count):
    assert crs.original_grid((321, 481), k).max() + 1 == crs.original_grid((481, 321), k).max() + 1 == count


@pytest.mark.parametrize("grid", ["even", "original"])
def test_no_region_vanishes(photo, grid):
    labels = superbench.segment(photo, "crs", k=1200, boundary_weight=100, grid=grid)
    start = (
        crs.original_grid(photo.shape[:2], 1200)
        if grid == "original"
        else superbench.segment(photo, "grid", k=1200)
    )
    assert labels.max() == start.max()
