"""SLIC and Fuzzy SLIC against slow versions of their formulas."""

import numpy as np
import pytest
from scipy.ndimage import convolve

from superbench import segment
from superbench.kernels.colour import lab_planes
from superbench.kernels.connectivity import components
from superbench.methods import fuzzy_slic, slic
from superbench.methods.shared.seeds import grid_step, slic_seeds


def features_of(lab):
    return np.dstack([*lab, *np.indices(lab.shape[1:])]).astype(float)


def window_distances(features, centres, step, compactness):
    """D as (K, H, W), infinite outside each centre's window."""
    weights = [1, 1, 1, (compactness / step) ** 2, (compactness / step) ** 2]
    distances = (features - centres[:, None, None]) ** 2 @ weights
    offsets = features[..., 3:] - np.floor(centres[:, None, None, 3:])
    return np.where(((offsets >= -step) & (offsets < step)).all(axis=-1), distances, np.inf)


def slow_slic(features, centres, step, compactness, iterations):
    labels = np.full(features.shape[:2], -1)
    for _ in range(iterations):
        distances = window_distances(features, centres, step, compactness)
        labels = np.where(np.isfinite(distances).any(axis=0), distances.argmin(axis=0), labels)
        for k in np.unique(labels[labels >= 0]):
            centres[k] = features[labels == k].mean(axis=0)
    return labels


def slow_fuzzy_slic(features, centres, step, compactness, iterations):
    ring = np.array([[[1, 1, 1], [1, 0, 1], [1, 1, 1]]])
    for _ in range(iterations):
        closeness = 1 / (window_distances(features, centres, step, compactness) + 1e-12)
        memberships = closeness / np.maximum(closeness.sum(axis=0), 1e-99)
        votes = convolve(memberships, ring, mode="constant") ** 2 * (closeness > 0)
        votes /= votes.sum(axis=(1, 2), keepdims=True)
        centres = np.tensordot(votes**2, features) / (votes**2).sum(axis=(1, 2))[:, None]
    return np.where(votes.any(axis=0), votes.argmax(axis=0), -1)


@pytest.mark.parametrize(("fast", "slow"), [(slic, slow_slic), (fuzzy_slic, slow_fuzzy_slic)])
@pytest.mark.parametrize(("k", "compactness"), [(58, 5.0), (17, 20.0), (3, 10.0)])
def test_clustering_follows_the_formulas(photo, fast, slow, k, compactness):
    lab = lab_planes(photo[30:75, 40:103].copy())
    features = features_of(lab)
    centres = features[*slic_seeds(lab.shape[1:], k).T]
    expected = slow(features, centres, grid_step(lab.shape[1:], k), compactness, 5)
    assert np.mean(fast.cluster(lab, k, compactness, 5) == expected) > 0.999


@pytest.mark.parametrize("method", ["slic", "fuzzy-slic"])
def test_superpixels_are_connected_and_not_tiny(photo, method):
    labels = segment(photo, method, k=100, m=0.1)
    sizes = components(labels)[1]
    assert len(sizes) == labels.max() + 1
    assert sizes.min() > labels.size // (10 * 100)


def test_fuzzy_slic_dissolves_down_to_k(photo):
    lab = lab_planes(photo)
    assert fuzzy_slic._superpixels(lab, 96, 5.0, 10)[1] > 96
    assert len(np.unique(fuzzy_slic._segment(lab, 96, 5.0, True, 0.2, 10))) == 96


def test_a_second_run_makes_up_for_a_short_count(photo):
    noisy = (photo + np.random.default_rng(0).normal(0, 25, photo.shape)).clip(0, 255).astype(np.uint8)
    plain, controlled = (
        len(np.unique(fuzzy_slic._segment(lab_planes(noisy), 300, 5.0, nc, 0.2, 10))) for nc in (False, True)
    )
    assert plain < controlled <= 300
