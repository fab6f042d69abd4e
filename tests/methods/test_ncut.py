import numpy as np
import pytest
from scipy import ndimage
from scipy.sparse import diags_array

from superbench import evaluate, segment
from superbench.methods.ncut.eigenvectors import leading_eigenvectors
from superbench.methods.ncut.intervening import FLOOR, ContourGraph
from superbench.methods.ncut.kmeans import cluster
from superbench.methods.ncut.median import median_filtered


def slow_affinity(passage, source, target, radius):
    steps = np.abs(target - source).max()
    if steps > radius:
        return 0
    line = source + np.rint(np.outer(np.arange(steps + 1), target - source) / max(steps, 1)).astype(int)
    return passage[tuple(line.T)].min() + FLOOR


def test_affinities_and_means_follow_the_sightlines():
    rng = np.random.default_rng(0)
    passage, pixels = rng.random((11, 14), np.float32), np.argwhere(np.ones((11, 14)))
    nodes, values = pixels[::3].copy(), rng.random((52, 3), np.float32)
    weights = np.array([[slow_affinity(passage, node, pixel, 4) for node in nodes] for pixel in pixels])
    among_nodes = (weights[::3] + weights[::3].T) / 2
    np.fill_diagonal(among_nodes, FLOOR)
    graph = ContourGraph(passage, nodes, 4)
    np.testing.assert_allclose(graph.affinities().toarray(), among_nodes, rtol=1e-5)
    means = weights @ values / weights.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(graph.spread(values)[..., :3].reshape(-1, 3), means, rtol=1e-5)


@pytest.mark.parametrize("walls", [0, 0.1])
def test_eigenvectors_match_a_dense_solver(walls):
    rng = np.random.default_rng(1)
    passage = (rng.random((25, 30)) >= walls).astype(np.float32)
    passage[12] *= not walls
    affinities = ContourGraph(passage, np.argwhere(np.ones_like(passage)).copy(), 2).affinities()
    scaling = diags_array(affinities.sum(axis=1) ** -0.5)
    matrix = (scaling @ affinities @ scaling).tocsr()
    vectors = leading_eigenvectors(matrix, 12, rng)
    exact = np.linalg.eigvalsh(matrix.toarray())[::-1][:12]
    np.testing.assert_allclose(vectors.T @ vectors, np.eye(12), atol=1e-3)
    np.testing.assert_allclose(matrix @ vectors, vectors * exact, atol=1e-3)


@pytest.mark.parametrize("shape", [(1, 1, 1), (2, 9, 3), (40, 50, 8)])
def test_the_median_filter_matches_scipy(shape):
    maps = np.random.default_rng(2).random(shape, np.float32)
    down = ndimage.median_filter(maps, (7, 1, 1), mode="nearest")
    assert (median_filtered(maps) == ndimage.median_filter(down, (1, 7, 1), mode="nearest")).all()


def test_kmeans_finds_separate_clouds():
    rng = np.random.default_rng(3)
    clouds, rows = rng.integers(0, 3, 900), np.arange(0, 900, 2)
    points = (np.eye(16)[clouds * 5] + rng.normal(0, 0.05, (900, 16))).astype(np.float32)
    found = cluster(points, rows, 3, 10, rng)
    assert len(set(found)) == len(set(zip(found, clouds[rows], strict=True))) == 3


def wavy_contour(height, width):
    ys, xs = np.indices((height, width))
    distance = xs - width * (0.35 + 0.05 * np.sin(9 * ys / height))
    return np.exp(-((distance / (height / 60)) ** 2)), distance < 0


def test_the_first_cut_is_balanced_without_contours_and_else_follows_one_across_its_gap():
    image, (contours, left) = np.zeros((70, 90), np.uint8), wavy_contour(70, 90)
    contours[30:33] = 0
    halves = np.indices(image.shape)[1] < 45
    assert evaluate(segment(image, "ncut", k=2, edges="none", vectors=2), halves)["ASA"] > 0.98
    assert evaluate(segment(image, "ncut", k=2, edges=contours, vectors=2), left)["ASA"] > 0.98


def test_a_large_image_is_cut_at_a_bounded_size():
    contours, left = wavy_contour(600, 800)
    labels = segment(np.zeros((600, 800), np.uint8), "ncut", k=30, edges=contours, vectors=8, nodes=3000)
    assert evaluate(labels, left)["ASA"] > 0.99
