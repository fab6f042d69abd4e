"""Each stage of structured edges against a slow, obvious version."""

import numpy as np
import pytest
from scipy import ndimage

from superbench.edges.se import WEIGHTS
from superbench.edges.se_channels import (
    byte_channels,
    feature_offsets,
    float_channels,
    padded_planes,
    smoothed,
)
from superbench.edges.se_forest import Forest, predict
from superbench.edges.se_votes import boundary_votes, pack_segmentations

CROSS = ndimage.generate_binary_structure(2, 1)


@pytest.fixture(scope="module")
def forest():
    return Forest.load(WEIGHTS.path)


def triangle(planes, radius):
    taps = np.convolve(np.ones(radius + 1), np.ones(radius + 1)) / (radius + 1) ** 2
    return ndimage.convolve1d(ndimage.convolve1d(planes, taps, axis=-1), taps, axis=-2)


def halved(planes):
    return planes.reshape(len(planes), -1, 2, planes.shape[2] // 2, 2).mean(axis=(2, 4))


def slow_luv(rgb):
    mix = [[0.430574, 0.341550, 0.178325], [0.222015, 0.706655, 0.071330], [0.020183, 0.129553, 0.939180]]
    x, y, z = np.tensordot(mix, rgb / 255, 1)
    lightness = np.where(y > 0.008856, 116 * np.cbrt(y) - 16, 903.3 * y)
    total = x + 15 * y + 3 * z + 1e-20
    u, v = 13 * lightness * (4 * x / total - 0.197833), 13 * lightness * (9 * y / total - 0.468331)
    return np.array([lightness, u, v]) / 270


def slow_gradient(luv):
    down, across = np.gradient(luv, axis=(1, 2))
    steepest = np.hypot(down, across).argmax(axis=0)
    down, across = np.choose(steepest, down), np.choose(steepest, across)
    magnitude = np.hypot(down, across)
    magnitude /= triangle(magnitude, 4) + 0.01
    angle = np.arctan2(down, across) % np.pi / (np.pi / 4)
    shares = [np.interp(angle, range(4), np.eye(4)[i], period=4) for i in range(4)]
    return np.array([magnitude, *(magnitude * share for share in shares)])


@pytest.mark.parametrize(("radius", "shape"), [(1, (1, 1)), (1, (7, 30)), (4, (4, 4)), (4, (21, 13))])
def test_smoothing(radius, shape):
    planes = np.random.default_rng(0).random((2, *shape), np.float32)
    np.testing.assert_allclose(smoothed(planes, radius), triangle(planes, radius), atol=1e-6)


def test_channels(photo):
    rgb = padded_planes(photo[:61, :80])
    luv = slow_luv(rgb)
    expected = np.concatenate([halved(luv), halved(slow_gradient(luv)), slow_gradient(halved(luv))])
    inner = np.s_[:, 5:-5, 5:-5]  # The outermost pixels have no gradient.
    np.testing.assert_allclose(float_channels(rgb)[inner], expected[inner], atol=0.005)


def test_there_are_7228_different_features():
    assert len(np.unique(feature_offsets(40), axis=0)) == 7228


@pytest.mark.parametrize(("height", "width"), [(15, 22), (1, 1), (5, 62), (6, 131)])
def test_every_patch_reaches_its_leaves(forest, photo, height, width):
    channels = byte_channels(padded_planes(photo[40 : 40 + height, -width:]))
    offsets, picks = feature_offsets(channels.shape[2]), predict(forest, channels)
    assert picks.shape == ((height + 3) // 2, (width + 3) // 2, 4) and (picks.any() or width == 1)
    for y, x, tree in np.ndindex(picks.shape):
        cells = channels[y:].ravel()[x:]
        node = forest.roots[(x + y) % 2 * 4 + tree]
        while node >= 0:
            feature, threshold, children = forest.splits[node]
            first, second = cells[offsets[feature]].tolist()
            node = children[int(first - second > threshold)]
        assert picks[y, x, tree] == ~node


def slow_sharpened_boundary(colours, labels):
    costs = []
    for segment in range(labels.max() + 1):
        inside = labels == segment
        mean = np.floor(colours[:, inside].mean(axis=1) + 0.5)
        cost = np.abs(colours - mean[:, None, None]).sum(axis=0) + 0.5 * ~inside
        costs.append(np.where(ndimage.binary_dilation(inside, CROSS, iterations=2), cost, np.inf))
    sharp = np.argmin(costs, axis=0)
    return ndimage.maximum_filter(sharp, footprint=CROSS) != ndimage.minimum_filter(sharp, footprint=CROSS)


def test_votes(photo):
    rng = np.random.default_rng(0)
    ys, xs = np.indices((16, 16))
    labels = np.array([0 * xs, xs > 6, xs > ys, (xs + ys) // 11, xs // 9 + 2 * (ys // 5 % 2)])
    colours = photo[40:62, 60:88].transpose(2, 0, 1).copy()
    picks = rng.integers(len(labels), size=(4, 7, 4), dtype=np.int32)
    expected = np.zeros(colours.shape[1:], int)
    for y, x, tree in np.ndindex(picks.shape):
        area = np.s_[..., 2 * y : 2 * y + 16, 2 * x : 2 * x + 16]
        expected[area] += slow_sharpened_boundary(colours[area], labels[picks[y, x, tree]])
    assert np.array_equal(boundary_votes(colours, picks, pack_segmentations(labels)), expected)


def test_the_shipped_model_is_small_and_consistent(forest):
    assert WEIGHTS.path.stat().st_size < 10e6
    children = forest.splits["children"]
    assert ~children.min() < len(forest.segmentations) and not forest.segmentations[0].any()
    assert forest.splits["feature"].max() < 7228
    # Every split is a root or the child of exactly one other, so every walk ends.
    assert np.array_equal(np.sort(np.r_[forest.roots, children[children >= 0]]), np.arange(len(children)))
