import numpy as np

from superbench.edges.se import detect_with
from superbench.edges.se_forest import Forest
from training.se.samples import make_example
from training.se.train import train_forest
from training.se.tree import tidy_segmentation


def disc(rng):
    truth = np.hypot(*(np.indices((80, 80)) - rng.uniform(35, 45, (2, 1, 1)))) < rng.uniform(12, 20)
    image = np.where(truth[..., None], 170, 70) + rng.integers(-20, 20, (80, 80, 3))
    return image.astype(np.uint8), [truth.astype(int)]


def test_a_seeded_forest_repeats_and_finds_an_unseen_disc(tmp_path):
    rng = np.random.default_rng(0)
    examples = [make_example(*disc(rng)) for _ in range(4)]
    train_forest(examples, patches=600, min_leaf=4, seed=1).save(tmp_path / "forest.npz")
    forest, again = Forest.load(tmp_path / "forest.npz"), train_forest(examples, 600, 4, seed=1)
    assert all(map(np.array_equal, forest, again, strict=True))
    image, [truth] = disc(rng)
    strength = detect_with(forest, image)
    on_outline = strength[1:][truth[1:] != truth[:-1]]
    assert on_outline.mean() > 0.5
    assert strength[~make_example(image, [truth]).near_boundary[0]].mean() < 0.1


def test_a_leaf_keeps_its_four_largest_segments_and_no_speck():
    patch = np.tile(np.repeat(np.array([9, 3, 7, 200, 5], np.uint8), [4, 4, 4, 3, 1]), (16, 1))
    patch[8, 1] = 77
    assert np.array_equal(tidy_segmentation(patch.ravel()), np.arange(256) % 16 // 4)
