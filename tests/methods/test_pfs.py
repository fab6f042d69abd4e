from itertools import islice

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from skimage import data

from superbench import segment
from superbench.kernels.colour import lab_planes
from superbench.kernels.connectivity import components
from superbench.methods.pfs import ParticleFilter
from superbench.methods.pfs.density import dense_particles
from superbench.methods.pfs.particles import perturbations
from superbench.methods.shared.centres import unpadded_labels


@pytest.fixture(scope="module")
def lab(photo):
    return lab_planes(photo[20:80, 40:115].copy())


@pytest.fixture
def search(lab):
    return ParticleFilter(lab, 30, 1.75, seed=0)


def pixels_of(lab):
    return np.dstack([*lab, *np.indices(lab.shape[1:])])


def distances_between(first, second, weight):
    return cdist(first, second, w=[1, 1, 1, weight, weight])


def energies(lab, k, particles, seed):
    rounds = ParticleFilter(lab, k, 1.75, seed).rounds(particles, 0.7)
    return [best.energy for best in islice(rounds, 11)]


def test_energy_and_costs_follow_the_formulas_even_where_windows_leave_gaps(lab, search):
    pixels = pixels_of(lab).reshape(-1, 5)
    centres = np.random.default_rng(0).choice(pixels, 30, replace=False)
    distances = distances_between(pixels, centres, search.weight)
    offsets = pixels[:, None, 3:] - centres[:, 3:]
    covers = ((offsets >= -search.reach) & (offsets < search.reach)).all(axis=-1)
    gaps = ~covers.any(axis=1)
    labels = np.where(covers | gaps[:, None], distances, np.inf).argmin(axis=1)
    least = distances[np.arange(len(pixels)), labels]

    group = search.evaluate(centres.astype(np.float32))
    assert gaps.sum() > 50
    assert np.array_equal(unpadded_labels(search.labels).ravel(), labels)
    assert group.energy == pytest.approx(least.sum(), rel=1e-5)
    costs = [least[(labels == k) & ~gaps].mean() for k in range(len(centres))]
    assert group.costs == pytest.approx(costs, rel=1e-4)


def test_perturbation_heads_for_the_fuller_side(lab, search):
    group = next(search.rounds(1, 0.7))
    steps = np.empty_like(group.centres)
    perturbations(0, len(steps), search.lab, group.centres, search.reach, search.labels, steps)
    for k, feature in np.ndindex(steps.shape):
        offsets = pixels_of(lab)[unpadded_labels(search.labels) == k, feature] - group.centres[k, feature]
        fewer, more = sorted([offsets[offsets < 0], offsets[offsets > 0]], key=len)
        assert steps[k, feature] == pytest.approx((1 - len(fewer) / len(more)) * more.mean(), abs=1e-3)


@pytest.mark.parametrize("left", [0, 20, 41, 63])
def test_first_particles_follow_the_density_and_association_rules(lab, left):
    pixels = pixels_of(lab)[10:17, left : left + 8].reshape(-1, 5)
    distances = distances_between(pixels, pixels, 0.2)
    near = distances <= distances.max() / 2
    density = near.sum(axis=1)
    chosen = [density.argmax()]
    for _ in range(4):
        gaps = distances[chosen].min(axis=0) * near[chosen[0]]
        chosen.append(np.argmax((0.7 * density / density.max() + 0.3 * gaps / gaps.max()) * (gaps > 0)))
    groups = dense_particles(lab, np.array([10, 17]), np.array([left, left + 8]), 5, 0.2, 0.7)
    assert np.array_equal(groups[:, 0], pixels[chosen])


def test_crossover_takes_each_tightest_particle(search):
    start = dense_particles(search.lab, search.ys, search.xs, 2, search.weight, 0.7)
    first, second = map(search.evaluate, start)
    expected = np.where((second.costs < first.costs)[:, None], second.centres, first.centres)
    assert np.array_equal(search.cross([first, second]).centres, expected)


@pytest.mark.parametrize("particles", [1, 2, 5])
@pytest.mark.parametrize("seed", range(3))
def test_the_best_energy_falls_and_never_rises(lab, particles, seed):
    history = energies(lab, 30, particles, seed)
    assert (np.diff(history) <= 0).all()
    assert history[-1] < 0.95 * history[0]


def test_five_particles_end_lower_than_one_on_average():
    labs = [lab_planes(image[::4, ::4].copy()) for image in (data.astronaut(), data.chelsea(), data.coffee())]
    ratios = [
        energies(lab, 100, 5, seed)[-1] / energies(lab, 100, 1, seed)[-1] for lab in labs for seed in range(5)
    ]
    assert np.mean(ratios) < 0.997


def test_the_seed_matters_and_repeats(photo):
    first, again, other = (segment(photo, "pfs", k=100, seed=seed) for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_it_stops_after_three_rounds_without_enough_gain(photo):
    stopped = segment(photo, "pfs", k=100, tolerance=1)
    assert np.array_equal(stopped, segment(photo, "pfs", k=100, iterations=3))
    assert not np.array_equal(stopped, segment(photo, "pfs", k=100))


def test_superpixels_are_connected(photo):
    labels = segment(photo, "pfs", k=100)
    assert len(components(labels)[1]) == labels.max() + 1
