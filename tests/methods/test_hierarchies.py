import numpy as np
import pytest
from skimage.measure import label

from superbench import segment
from superbench.edges.base import PairMap
from superbench.kernels.topology import PAIR_STEPS
from superbench.methods.hers import entropy_gains
from superbench.methods.shared.boruvka import build_hierarchy


def pairs_of(shape, planes):
    for plane, (dy, dx) in enumerate(PAIR_STEPS[:planes]):
        for y, x in np.ndindex(shape):
            if y + dy < shape[0] and 0 <= x + dx < shape[1]:
                yield plane, (y, x), (y + dy, x + dx)


def slow_boruvka(colours, weights, unweighted_rounds, k):
    labels = np.arange(colours[0].size).reshape(colours.shape[1:])
    for done in range(labels.size):
        means = {each: colours[:, labels == each].mean(axis=1) for each in np.unique(labels)}
        picks = {}
        for plane, p, q in pairs_of(labels.shape, len(weights)):
            cost = np.abs(means[labels[p]] - means[labels[q]]).sum()
            edge = (cost * (weights[plane][p] if done >= unweighted_rounds else 1), p, q)
            for end in (labels[p], labels[q]) if labels[p] != labels[q] else ():
                picks[end] = min(picks.get(end, edge), edge)
        for _, p, q in sorted(picks.values()):
            if len(np.unique(labels)) > k:
                labels[labels == labels[p]] = labels[q]
    return labels


def same_partition(first, second):
    return (
        len(set(zip(first.flat, second.flat, strict=True))) == len(set(first.flat)) == len(set(second.flat))
    )


@pytest.mark.parametrize(("planes", "unweighted_rounds"), [(2, 0), (2, 1), (4, 0)])
@pytest.mark.parametrize("k", [1, 3, 10, 60, 99])
def test_rounds_match_the_definition(planes, unweighted_rounds, k):
    rng = np.random.default_rng(k)
    colours, weights = rng.random((3, 9, 11), np.float32), 1 + rng.random((planes, 9, 11), np.float32)
    labels = build_hierarchy(colours, weights, unweighted_rounds).cut(k)
    assert same_partition(labels, slow_boruvka(colours, weights, unweighted_rounds, k))


@pytest.mark.parametrize(
    ("method", "options", "connectivity"),
    [("sh", {}, 1), ("sh", {"colour": "lab", "edges": "prewitt"}, 1), ("hers", {"edges": "prewitt"}, 2)],
)
def test_cuts_are_exact_connected_and_nested(photo, method, options, connectivity):
    coarser = np.zeros(photo.shape[:2], int)
    for k in (2, 37, 38, 500):
        labels = segment(photo, method, k, **options)
        assert labels.max() + 1 == label(labels + 1, connectivity=connectivity).max() == k
        assert len(set(zip(labels.flat, coarser.flat, strict=True))) == k
        coarser = labels


def test_gains_are_the_entropy_rate_that_an_edge_adds():
    affinities = 0.1 + np.random.default_rng(0).random((4, 4, 5), np.float32)
    loops = np.zeros((4, 5))
    for plane, p, q in pairs_of((4, 5), 4):
        loops[p] += affinities[plane][p]
        loops[q] += affinities[plane][p]
    gains = entropy_gains(affinities)
    for plane, p, q in pairs_of((4, 5), 4):
        leaving = affinities[plane][p] / loops[tuple(zip(p, q, strict=True))]
        entropies = -leaving * np.log(leaving) - (1 - leaving) * np.log(1 - leaving)
        assert gains[plane][p] == pytest.approx(entropies @ [loops[p], loops[q]], rel=1e-4)


def test_hers_follows_affinities_where_colour_says_nothing():
    image = np.random.default_rng(0).integers(120, 136, (40, 40, 3), np.uint8)
    halves = np.add.outer(np.arange(40), np.arange(40)) > 35
    probabilities = np.zeros((4, 40, 40), np.float32)
    for plane, p, q in pairs_of((40, 40), 4):
        probabilities[plane][p] = halves[p] != halves[q]
    labels = segment(image, "hers", 12, edges=PairMap(probabilities))
    assert not set(labels[halves]) & set(labels[~halves])
