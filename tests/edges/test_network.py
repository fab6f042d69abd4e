"""Running the shipped networks in tiles."""

from dataclasses import replace

import numpy as np
import pytest
from skimage import data

from superbench.edges import dal, leaf, leaf_large, network
from superbench.kernels.colour import lab_planes
from superbench.kernels.threads import using_threads


def test_tiles_are_bounded_and_their_weights_sum_to_one():
    random = np.random.default_rng(0)
    for length, longest in zip(random.integers(1, 5000, 200), random.integers(128, 1025, 200), strict=True):
        total = np.zeros(length)
        for seen, weights in network._spans(int(length), int(longest)):
            assert seen.start % 16 == 0 and seen.stop - seen.start <= longest + 112
            total[seen] += weights
        np.testing.assert_allclose(total, 1, atol=1e-6)


def test_tiles_match_the_whole_image_and_threads_change_nothing():
    lab = lab_planes(data.astronaut()[:211, :307].copy())
    tiling = replace(leaf.NETWORK, tile_side=128)
    whole, tiled = leaf.predict(lab), tiling.edges(lab, "embedding")
    with using_threads(3):
        threaded = tiling.edges(lab, "embedding")
    for one, many, parallel, tolerance in zip(whole, tiled, threaded, (0.05, 0.1), strict=True):
        np.testing.assert_allclose(many, one, atol=tolerance)
        np.testing.assert_array_equal(parallel, many)


def test_tiles_with_different_contexts_meet_without_a_step():
    # The large network attends to all of its tile, so two tiles give one place different embeddings.
    image = data.astronaut()[:48, :576].copy()
    image = np.hstack([image[:, :220], np.full((48, 136, 3), 120, np.uint8), image[:, 220:440]])
    strength, embedding = leaf_large.predict(image)
    assert strength[:, 240:336].max() < 0.05
    assert np.square(np.diff(embedding[:, 8:-8, 240:336])).sum(axis=0).max() < 0.02


@pytest.mark.parametrize("step", [(0, 1), (1, 0)])
def test_dal_s_affinities_fall_across_a_step_and_not_along_it(step):
    image = np.full((48, 48, 3), (40, 60, 90), np.uint8)
    image[24 * step[0] :, 24 * step[1] :] = (220, 180, 120)
    for (dy, dx), plane in zip(dal.PAIR_STEPS, dal.affinities(image), strict=True):
        y, x = np.indices((48, 48))[:, 4:-4, 4:-4]
        crosses = (image[y, x] != image[y + dy, x + dx]).any(axis=-1)
        assert (plane[y, x][crosses] < 0.2).all()
        assert plane[y, x][~crosses].mean() > 0.8
