"""LSC and SCALP against their formulas, in float64."""

import numpy as np
import pytest
from scipy.ndimage import convolve1d
from skimage.measure import label

from superbench import segment
from superbench.methods import lsc, scalp
from superbench.methods.shared.blur import blur
from superbench.methods.shared.spectral import cluster, embed


def slow_embedding(lab8, steps, ratio):
    y, x = np.indices(lab8.shape[1:])
    turns = [y / steps[0], x / steps[1], *(lab8 / 255)]
    scaled = zip(turns, (ratio, ratio, 1, 2.55, 2.55), strict=True)
    phi = np.dstack([20 * scale * wave(np.pi / 2 * t) for t, scale in scaled for wave in (np.cos, np.sin)])
    weights = phi @ phi.mean(axis=(0, 1))
    return phi / weights[..., None], weights


def slow_cluster(lab8, embedding, ratio, rounds, distance):
    psi, weights = slow_embedding(lab8, embedding.steps, ratio)
    anchors, pixels = embedding.seeds.copy(), np.moveaxis(np.indices(weights.shape), 0, -1)
    centres = [
        psi[(abs(pixels - seed) <= np.array(embedding.steps) // 4).all(-1)].mean(0) for seed in anchors
    ]
    labels = np.zeros(weights.shape, int)
    for _ in range(rounds):
        least = np.full(weights.shape, np.inf)
        for k, anchor in enumerate(anchors):
            cost = distance(psi, centres[k], anchor)
            for p in map(tuple, pixels[(abs(pixels - anchor) <= embedding.steps).all(-1)]):
                if cost(p) < least[p]:
                    least[p], labels[p] = cost(p), k
        for k in np.unique(labels):
            centres[k] = np.average(psi[labels == k], axis=0, weights=weights[labels == k])
            anchors[k] = pixels[labels == k].mean(axis=0)
    return labels


def test_lsc_matches_the_definition(photo):
    lab8 = lsc.prepare(photo[40:70, 60:101].copy())
    embedding = embed(lab8, 12, 0.1)
    expected = slow_cluster(lab8, embedding, 0.1, 4, lambda psi, m, _: ((psi - m) ** 2).sum(-1).__getitem__)
    assert np.array_equal(cluster(embedding, 4, lsc._assign, embedding.features), expected)


def path(anchor, pixel):
    """From the anchor outwards, without both ends. Halves round towards the anchor."""
    delta = np.subtract(pixel, anchor)
    length = abs(delta).max()
    offsets = np.ceil(np.outer(np.arange(1, length), abs(delta)) / max(length, 1) - 0.5)
    return tuple((anchor + np.sign(delta) * offsets).astype(int).T)


@pytest.mark.parametrize("with_contours", [False, True])
def test_scalp_matches_the_definition(photo, monkeypatch, with_contours):
    image = photo[40:66, 60:112].copy()
    edges = np.random.default_rng(0).random((26, 52), np.float32) ** 8 if with_contours else "none"
    prepared = lab8, grey, contours = scalp.prepare(image, edges)

    def distance(psi, centre, anchor):
        gaps, colour = (psi - centre) ** 2, np.empty(grey.shape)
        for y, x in np.ndindex(grey.shape):
            window = np.s_[max(y - 3, 0) : y + 4, max(x - 3, 0) : x + 4]
            similarity = np.exp(-((grey[window] - grey[y, x]) ** 2) / (2 * 40**2))
            colour[y, x] = np.average(gaps[window][..., 4:].sum(-1), weights=similarity)

        def cost(p):
            line = path(anchor, p)
            along = colour[line][:21]
            total = 0.7 * colour[p] + 0.3 * along.sum() / max(len(along), 1) + gaps[p][:4].sum()
            if with_contours:
                total *= (1 + 50 * (1 - np.exp(-(contours[line][-21:] ** 2)))).max(initial=0)
            return total

        return cost

    monkeypatch.setattr(scalp, "clean_up", lambda labels, *_: labels)
    labels = scalp.segment(prepared, 2, ratio=0.075, path_weight=0.3, contour_weight=50.0, iterations=2)
    assert np.array_equal(labels, slow_cluster(lab8, embed(lab8, 2, 0.075), 0.075, 2, distance))


@pytest.mark.parametrize(
    ("shape", "k", "placed"), [((321, 481), 400, 400), ((481, 321), 400, 400), ((321, 481), 1200, 1204)]
)
def test_seeds_are_about_k(shape, k, placed):
    assert len(embed(np.zeros((3, *shape), np.uint8), k, 0.1).seeds) == placed


@pytest.mark.parametrize("method", ["lsc", "scalp"])
def test_superpixels_are_connected_and_a_quarter_of_a_cell(photo, method):
    labels = segment(photo, method, 48, m=0.1)
    assert label(labels + 1, connectivity=2).max() == labels.max() + 1
    assert np.bincount(labels.ravel()).min() >= labels.size // (4 * 48)
    assert np.array_equal(labels, segment(photo, method, 48, m=0.1, threads=3))


def test_blur_matches_a_convolution(photo):
    expected = photo.astype(float)
    for axis in (0, 1):
        expected = convolve1d(expected, [0.25, 0.5, 0.25], axis, mode="mirror")
    assert np.array_equal(blur(photo, 0.25), np.floor(expected + 0.5))
