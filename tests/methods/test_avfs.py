import numpy as np
import pytest
from skimage.measure import label as components

import superbench
from superbench.analysis.interpolation import value_at
from superbench.edges.pairs import pairs_from_truths


@pytest.mark.parametrize("k", [2, 7, 100, 1500, 4000])
@pytest.mark.parametrize("m", [0.01, 1, 100])
def test_pure_noise_gives_exactly_k_connected_superpixels(k, m):
    noise = np.random.default_rng(k).integers(0, 256, (70, 90, 3), np.uint8)
    labels = superbench.segment(noise, "avfs", k=k, m=m, edges="none")
    assert labels.max() + 1 == components(labels + 1, connectivity=1).max() == k


def test_memberships_are_a_fuzzy_partition_behind_the_labels(photo):
    u = superbench.memberships(photo, k=60, edges="prewitt")
    labels = superbench.segment(photo, "avfs", k=60, edges="prewitt")
    assert u.shape == (labels.size, 60)
    assert u.data.min() > 0
    assert u.nnz > labels.size
    np.testing.assert_allclose(u.sum(axis=1), 1, atol=1e-5)
    assert (u.argmax(axis=1) == labels.ravel()).mean() > 0.98


def test_edges_everywhere_switch_the_smoothing_off(photo):
    def compactness(edges):
        return superbench.evaluate(superbench.segment(photo, "avfs", k=60, edges=edges))["CO"]

    assert compactness(np.zeros(photo.shape[:2])) == compactness("none")
    assert compactness(np.ones(photo.shape[:2])) < compactness("none") - 0.03


def test_true_edges_gain_compactness_at_equal_recall(bsds500):
    scenes = [(bsds500.image(name), bsds500.truths(name)[:1]) for name in bsds500.ids("test")[::5]]

    def compactness_at_recall(edges_for):
        curve = [
            [
                superbench.evaluate(superbench.segment(image, "avfs", m=m, edges=edges_for(truths)), truths)
                for image, truths in scenes
            ]
            for m in (0.15, 0.4, 1)
        ]
        recall, compactness = (
            [np.mean([s[name] for s in point]) for point in curve] for name in ("BR", "CO")
        )
        return value_at(recall, compactness, 0.80)

    assert compactness_at_recall(pairs_from_truths) >= compactness_at_recall(lambda _: "none") + 0.015
