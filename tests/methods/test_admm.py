"""The solver against Algorithm 1 of the paper, written with dense arrays."""

import numpy as np
import pytest

from superbench.kernels.topology import PAIR_STEPS
from superbench.methods.avfs import solve
from superbench.methods.avfs.memberships import arg_max, as_sparse
from superbench.methods.avfs.strays import without_strays
from superbench.methods.avfs.updates import squared_pair_weights
from superbench.methods.avfs.windows import windows_around

ALPHA, RHO = 400, 10_000


def gradient_matrix(anisotropy):
    """∇_A as an (8, pixels, pixels) array, with 0 across the edge."""
    _, height, width = anisotropy.shape
    matrix = np.zeros((8, height * width, height * width))
    for plane, y, x in np.ndindex(anisotropy.shape):
        dy, dx = PAIR_STEPS[plane]
        if y + dy < height and 0 <= x + dx < width:
            i, j = y * width + x, (y + dy) * width + x + dx
            weight = anisotropy[plane, y, x] / np.hypot(dy, dx)
            matrix[plane, i, [i, j]] = matrix[plane + 4, j, [j, i]] = -weight, weight
    return matrix


def chambolle(g, anisotropy, steps):
    gradient = gradient_matrix(anisotropy)
    divergence = -gradient.reshape(-1, g.size).T  # So ⟨∇v, p⟩ = −⟨v, div p⟩.
    p = np.zeros((8, g.size))
    for _ in range(steps):
        slope = gradient @ (divergence @ p.ravel() - RHO * g.ravel() / ALPHA)
        p = (p + slope / 32) / (1 + np.linalg.norm(slope, axis=0) / 32)
    return g - ALPHA / RHO * (divergence @ p.ravel()).reshape(g.shape)


def membership(z, distances):
    """(13), by sorting."""
    order = np.argsort(-z)
    scale = 1 / (RHO + 2 * distances[order])
    lambdas = (1 - np.cumsum(RHO * z[order] * scale)) / np.cumsum(scale)
    chosen = lambdas[RHO * z[order] + lambdas > 0][-1]
    return np.maximum((RHO * z + chosen) / (RHO + 2 * distances), 0)


def slow_solve(planes, probabilities, start, boxes, m, rounds, steps):
    features = np.concatenate([np.indices(start.shape) * np.sqrt(m), planes])
    u = np.array([start == k for k in range(len(boxes))], float)
    v, y, covered = np.zeros_like(u), np.zeros_like(u), np.zeros(u.shape, bool)
    for _ in range(rounds):
        centres = np.einsum("kyx,fyx->kf", u**2, features) / (u**2).sum(axis=(1, 2))[:, None]
        for k, (top, bottom, left, right) in enumerate(boxes):
            window = np.s_[top:bottom, left:right]
            covered[k][window] = True
            v[k][window] = chambolle((u + y)[k][window], 1 - probabilities[:, *window], steps)
        y += u - v
        distances = ((features - centres[:, :, None, None]) ** 2).sum(axis=1)
        for row, column in np.ndindex(start.shape):
            at = covered[:, row, column], row, column
            u[at] = membership((v - y)[at], distances[at])
    return u


@pytest.mark.parametrize(("features", "m", "steps", "margin"), [(3, 1, 3, 99), (3, 20, 1, 1), (7, 0.1, 6, 2)])
def test_the_solver_follows_the_paper(features, m, steps, margin):
    rng = np.random.default_rng(steps)
    shape = (14, 21)
    planes, probabilities = (
        60 * rng.random((features, *shape), np.float32),
        rng.random((4, *shape), np.float32),
    )
    start = (np.arange(14)[:, None] // 5 * 4 + (np.arange(21) + rng.integers(3, size=shape)) // 6).astype(
        np.int32
    )
    settings = {"m": m, "alpha": ALPHA, "rho": RHO, "rounds": 4, "chambolle_steps": steps, "margin": margin}
    result = solve(planes, squared_pair_weights(probabilities), start, **settings)
    expected = slow_solve(planes, probabilities, start, result.windows.boxes, m, 4, steps)
    np.testing.assert_allclose(as_sparse(result).toarray().T.reshape(expected.shape), expected, atol=1e-4)
    np.testing.assert_array_equal(arg_max(result), expected.argmax(axis=0))


def test_windows_are_the_papers_unless_the_margin_cuts_them():
    labels = (np.arange(45)[:, None] // 9 * 5 + np.arange(45) // 9).astype(np.int32)
    assert windows_around(labels, 99).boxes[12].tolist() == [13, 32, 13, 32]
    assert windows_around(labels, 2).boxes[12].tolist() == [16, 29, 16, 29]


def test_a_stray_piece_joins_the_neighbour_that_looks_like_it():
    labels = np.array([[0, 0, 1, 1, 0, 2, 2]], np.int32)
    planes = np.array([[[0, 0, 5, 5, 8, 9, 9]]], np.float32)
    assert without_strays(labels, labels, planes).tolist() == [[0, 0, 1, 1, 2, 2, 2]]


def test_a_label_that_wins_nothing_gets_its_start_back():
    start, labels = np.array([[[0, 0, 1, 2, 2]], [[0, 0, 0, 2, 2]]], np.int32)
    assert without_strays(labels, start, np.zeros((1, 1, 5), np.float32)).tolist() == start.tolist()
