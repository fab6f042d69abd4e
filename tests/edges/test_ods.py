import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_bipartite_matching
from scipy.spatial.distance import cdist

from benchmarks.edges_ods import f_measure, match_counts, matched_pixels, thin_ridges, truth_boundary


def largest_matching(first, second, radius):
    return np.count_nonzero(maximum_bipartite_matching(csr_array(cdist(first, second) <= radius)) >= 0)


@pytest.mark.parametrize("seed", range(10))
def test_the_matching_is_one_to_one_and_as_large_as_possible(seed):
    found, boundary = np.random.default_rng(seed).random((2, 20, 30)) < 0.15
    matched = matched_pixels(found, boundary, 2.5)
    sources, targets = np.argwhere(found), np.argwhere(boundary)
    assert matched.sum() == largest_matching(sources, targets, 2.5)
    assert matched.sum() == largest_matching(sources[matched], targets, 2.5)


def test_a_doubled_line_is_half_wrong_and_an_empty_map_scores_nothing():
    truth = np.zeros((300, 300), int)
    truth[:, 150:] = 1
    ridges = np.zeros(truth.shape)
    ridges[:, [148, 151]] = 0.5
    counts = match_counts(ridges, [truth_boundary(truth)], np.array([0.4, 0.6]))
    assert counts.tolist() == [[300, 600, 300, 300], [0, 0, 0, 300]]
    assert f_measure(counts) == pytest.approx([2 / 3, 0])


def test_thinning_keeps_the_crest():
    ridge = np.tile(np.exp(-((np.arange(40, dtype=np.float32) - 20) ** 2) / 8), (30, 1))
    assert np.flatnonzero(thin_ridges(ridge)[15] > 0.05).tolist() == [20]
