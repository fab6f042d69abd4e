import numpy as np
import pytest
from skimage.measure import label

from superbench.methods.shared.merging import keep_largest, merge_by_border, merge_by_mean, region_sums


def fragments(seed):
    rng = np.random.default_rng(seed)
    labels = (label(rng.integers(1, 5, (13, 17)), connectivity=1) - 1).astype(np.int32)
    return labels, rng.random((3, 13, 17), np.float32)


def border_pairs(labels, region, diagonal):
    for y, x in np.argwhere(labels == region):
        for v in range(max(y - 1, 0), min(y + 2, labels.shape[0])):
            for u in range(max(x - 1, 0), min(x + 2, labels.shape[1])):
                if labels[v, u] != region and (diagonal or v == y or u == x):
                    yield labels[v, u], (y, x), (v, u)


def slow_merge(labels, order, min_size, diagonal, cost):
    labels = labels.copy()
    for region in order:
        pairs = list(border_pairs(labels, region, diagonal))
        if pairs and (labels == region).sum() < min_size:
            costs = {other: cost(labels, region, other, pairs) for other in {pair[0] for pair in pairs}}
            labels[labels == region] = min(costs, key=costs.get)
    return labels


@pytest.mark.parametrize("diagonal", [False, True])
@pytest.mark.parametrize("min_size", [0, 6, 1000])
def test_merge_by_mean_matches_the_rule(diagonal, min_size):
    labels, planes = fragments(min_size)
    count = labels.max() + 1

    def cost(now, region, other, _):
        first, second = (planes[:, now == each].sum(1) for each in (region, other))
        return np.linalg.norm(first[:2] / first[2] - second[:2] / second[2])

    merged = merge_by_mean(labels, region_sums(labels, count, planes), min_size, diagonal=diagonal)
    assert np.array_equal(merged, slow_merge(labels, range(count), min_size, diagonal, cost))


@pytest.mark.parametrize("diagonal", [False, True])
def test_merge_by_border_matches_the_rule(diagonal):
    labels, planes = fragments(1)

    def cost(_, __, other, pairs):
        return np.mean([np.abs(planes[:, *p] - planes[:, *q]).sum() for to, p, q in pairs if to == other])

    order = np.argsort(np.bincount(labels.ravel()), kind="stable")
    merged = merge_by_border(labels, planes, 9, diagonal=diagonal)
    assert np.array_equal(merged, slow_merge(labels, order, 9, diagonal, cost))


@pytest.mark.parametrize("keep", [1, 7, 1000])
def test_keep_largest_leaves_that_many_connected_regions(keep):
    labels, planes = fragments(2)
    sizes = np.bincount(labels.ravel())
    merged = keep_largest(labels, region_sums(labels, len(sizes), planes) / sizes[:, None], keep)
    assert set(merged.ravel()) == set(np.argsort(sizes, kind="stable")[-keep:])
    assert label(merged + 1, connectivity=1).max() == min(keep, len(sizes))


def test_keep_largest_picks_the_nearest_survivor():
    labels = np.array([[0, 0, 0, 1, 2, 2]], np.int32)
    assert keep_largest(labels, np.array([[0.0], [6], [10]]), 2).tolist() == [[0, 0, 0, 2, 2, 2]]
