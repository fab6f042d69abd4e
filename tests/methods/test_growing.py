"""SNIC and DISF against plain versions that queue every offer."""

import heapq
from itertools import count

import numpy as np
import pytest
from skimage.measure import label

from superbench import segment
from superbench.kernels.colour import lab_planes
from superbench.kernels.topology import RING
from superbench.methods.disf import _first_seeds
from superbench.methods.snic import place_seeds


def slow_grow(lab, seeds, steps, cost):
    labels, members, order = np.full(lab.shape[1:], -1), [[] for _ in seeds], count()
    queue = [(0, next(order), tuple(seed), region) for region, seed in enumerate(seeds)]
    while queue:
        reached, _, (y, x), region = heapq.heappop(queue)
        if labels[y, x] >= 0:
            continue
        labels[y, x] = region
        members[region].append([*lab[:, y, x], y, x])
        mean = np.mean(np.array(members[region], float), axis=0)
        for v, u in np.add(steps, (y, x)):
            if 0 <= v < labels.shape[0] and 0 <= u < labels.shape[1] and labels[v, u] < 0:
                gaps = ([*lab[:, v, u], v, u] - mean) ** 2
                heapq.heappush(queue, (cost(reached, gaps), next(order), (v, u), region))
    return labels


@pytest.fixture
def noise():
    return np.random.default_rng(0).integers(0, 256, (24, 30, 3), np.uint8)


@pytest.mark.parametrize("compactness", [5, 80])
def test_snic_matches_the_definition(noise, compactness):
    seeds = place_seeds((24, 30), 20)
    weight = compactness**2 * len(seeds) / (24 * 30)
    expected = slow_grow(
        lab_planes(noise), seeds, RING[1::2], lambda _, gaps: gaps @ [1, 1, 1, weight, weight]
    )
    assert np.array_equal(segment(noise, "snic", 20, compactness=compactness), expected)


@pytest.mark.parametrize(("k", "placed"), [(100, 99), (400, 400), (1200, 1204)])
def test_snic_places_about_k_seeds(k, placed):
    assert len(place_seeds((321, 481), k)) == placed


def test_disf_matches_the_definition(noise):
    lab = lab_planes(noise)
    seeds = np.column_stack(np.divmod(_first_seeds(lab, 80, 6), 32)) - 1
    for keep in (29, 10, 6, 6):
        labels = slow_grow(lab, seeds, RING, lambda reached, gaps: max(reached, gaps[:3].sum()))
        means = np.array([lab[:, labels == tree].mean(axis=1) for tree in range(len(seeds))])
        relevance = []
        for tree, mean in enumerate(means):
            near = {
                each
                for y, x in np.argwhere(labels == tree)
                for each in labels[max(y - 1, 0) : y + 2, max(x - 1, 0) : x + 2].flat
            }
            relevance.append(
                (labels == tree).sum() * min(np.linalg.norm(mean - means[each]) for each in near - {tree})
            )
        seeds = seeds[np.sort(np.argsort(relevance, kind="stable")[-keep:])]
    assert np.array_equal(segment(noise, "disf", 6, seeds=80), labels)


@pytest.mark.parametrize("k", [2, 150, 9000])
def test_disf_gives_exactly_k_connected_regions(photo, k):
    labels = segment(photo, "disf", k)
    assert labels.max() + 1 == label(labels + 1, connectivity=2).max() == k
