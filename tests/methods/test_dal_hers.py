import numpy as np
import pytest
from skimage.measure import label as components

import superbench
from superbench.edges import dal


def test_the_shipped_weights_are_under_five_megabytes():
    assert len(dal.NETWORK.weights.read()) < 5_000_000


def test_superpixels_are_exactly_k_connected_and_nested(photo):
    coarse, fine = (superbench.segment(photo, "dal-hers", k=k) for k in (20, 300))
    assert components(coarse + 1).max() == 20 and components(fine + 1).max() == 300
    assert len(np.unique(fine * 20 + coarse)) == 300


def test_it_scores_like_the_same_clustering_on_leaf_s_edges(bsds500):
    def means(method):
        rows = [
            superbench.evaluate(superbench.segment(bsds500.image(name), method, k=400), bsds500.truths(name))
            for name in bsds500.ids("val")[::10]
        ]
        return [np.mean([row[metric] for row in rows]) for metric in ("ASA", "BR", "CO")]

    for ours, other, tolerance in zip(means("dal-hers"), means("hers"), (0.008, 0.03, 0.02), strict=True):
        assert ours == pytest.approx(other, abs=tolerance)
