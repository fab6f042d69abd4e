import heapq
import itertools

import numpy as np
import pytest
from scipy import ndimage
from skimage.measure import label

import superbench
from superbench.kernels.topology import RING
from superbench.methods import sicle


def slow_forest(colours, seeds, dynamic):
    costs, labels = np.full(colours.shape[:2], np.inf), np.full(colours.shape[:2], -1)
    order, queue, finished, members = itertools.count(), [], set(), [[] for _ in seeds]
    for tree, seed in enumerate(seeds):
        costs[seed], labels[seed] = 0, tree
        queue.append((0, next(order), seed))
    while queue:
        *_, pixel = heapq.heappop(queue)
        if pixel in finished:
            continue
        finished.add(pixel)
        tree = labels[pixel]
        members[tree].append(colours[pixel])
        colour = np.mean(members[tree], axis=0) if dynamic else colours[seeds[tree]]
        for dy, dx in RING:
            y, x = near = pixel[0] + dy, pixel[1] + dx
            if 0 <= y < labels.shape[0] and 0 <= x < labels.shape[1] and near not in finished:
                cost = max(costs[pixel], int(16 * np.linalg.norm(colours[near] - colour)))
                if cost < costs[near]:
                    costs[near], labels[near] = cost, tree
                    heapq.heappush(queue, (cost, next(order), near))
    return labels


def slow_relevance(colours, labels, tree, criterion):
    region = labels == tree
    others = set(labels[ndimage.binary_dilation(region, np.ones((3, 3)))]) - {tree}
    gaps = [np.linalg.norm(colours[region].mean(0) - colours[labels == other].mean(0)) for other in others]
    size = region.mean()
    return {
        "size-min-contrast": size * min(gaps),
        "size-max-contrast": size * max(gaps),
        "min-contrast": min(gaps),
        "max-contrast": max(gaps),
        "size": size,
    }[criterion], size


@pytest.mark.parametrize("relevance", sicle.METHOD.parameters["relevance"].choices)
@pytest.mark.parametrize(("sampling", "dynamic"), [("random", False), ("grid", True)])
def test_it_cuts_and_regrows_as_the_formulas_say(photo, sampling, dynamic, relevance):
    records = sicle.prepare(photo[40:64, 30:62].copy())
    colours = records[1:-1, 1:-1, :3].astype(float)
    seeds = [(index // 34 - 1, index % 34 - 1) for index in sicle.first_seeds((24, 32), 70, sampling, 3)]
    first_count, expected, forests = len(seeds), slow_forest(colours, seeds, dynamic), 1
    while len(seeds) > 6:
        keep = max(6, round(first_count ** (1 - forests / 4)))
        values = [slow_relevance(colours, expected, tree, relevance) for tree in range(len(seeds))]
        seeds = [
            seeds[tree]
            for tree in sorted(sorted(range(len(seeds)), key=values.__getitem__, reverse=True)[:keep])
        ]
        expected, forests = slow_forest(colours, seeds, dynamic), forests + 1
    np.testing.assert_array_equal(sicle.segment(records, 6, 70, 5, sampling, dynamic, relevance, 3), expected)


@pytest.mark.parametrize("sampling", ["random", "grid"])
@pytest.mark.parametrize(("shape", "k"), [((60, 90), 100), ((60, 90), 4000), ((2, 300), 50), ((3, 3), 9)])
def test_it_gives_exactly_k_connected_regions(sampling, shape, k):
    corners = np.random.default_rng(0).integers(0, 2, (*shape, 3), np.uint8) * 255  # The farthest colours.
    labels = sicle.segment(sicle.prepare(corners), k, 1, 5, sampling, False, "size-min-contrast", 0)
    assert len(np.unique(labels)) == label(labels + 1, connectivity=2).max() == k


def test_the_seed_decides_the_sample(photo):
    first, again, other = (superbench.segment(photo, "sicle", k=50, seed=seed) for seed in (1, 1, 2))
    assert (first == again).all() and (first != other).any()
