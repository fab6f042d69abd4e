import subprocess
import sys

import numpy as np
import pytest
from skimage.measure import label as components

import superbench


@pytest.mark.parametrize("k", [1, 7, 100, 1500])
@pytest.mark.parametrize("m", [1e-9, 1, 1e9])
def test_there_are_exactly_k_connected_superpixels(photo, k, m):
    noise = np.random.default_rng(0).integers(0, 256, photo.shape, np.uint8)
    for image in (photo, noise, np.zeros_like(photo)):
        labels = superbench.segment(image, "leaf", k=k, m=m)
        assert labels.max() + 1 == components(labels + 1, connectivity=1).max() == k


def test_a_flat_image_gets_compact_cells_of_like_size():
    labels = superbench.segment(np.full((150, 200), 128, np.uint8), "leaf", k=80)
    sizes = np.bincount(labels.ravel())
    assert superbench.evaluate(labels)["CO"] > 0.75
    assert sizes.std() < 0.35 * sizes.mean()


def test_heavy_noise_does_not_fray_the_boundaries(photo):
    noisy = np.random.default_rng(0).normal(photo, 50).clip(0, 255).astype(np.uint8)
    clean, frayed = (superbench.evaluate(superbench.segment(image, "leaf", k=50)) for image in (photo, noisy))
    assert frayed["CD"] < 1.15 * clean["CD"]


def test_it_needs_no_pytorch():
    program = (
        "import sys, superbench; superbench.segment([[0, 9]], 'leaf', k=1); assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def mean_scores(dataset, method, **parameters):
    rows = [
        superbench.evaluate(
            superbench.segment(dataset.image(name), method, **parameters), dataset.truths(name)
        )
        for name in dataset.ids("val")[::10]
    ]
    return {metric: np.mean([row[metric] for row in rows]) for metric in rows[0]}


def test_it_beats_avfs_on_all_six_metrics(bsds500):
    ours, theirs = mean_scores(bsds500, "leaf", m=1.5), mean_scores(bsds500, "avfs")
    assert all(ours[metric] > theirs[metric] for metric in ("ASA", "BR", "CO", "SRC"))
    assert all(ours[metric] < theirs[metric] for metric in ("UE", "CD"))


def test_the_embedding_adds_accuracy(bsds500):
    assert mean_scores(bsds500, "leaf")["ASA"] > mean_scores(bsds500, "leaf", embedding_weight=0)["ASA"]
