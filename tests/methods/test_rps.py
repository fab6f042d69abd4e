import numpy as np
import pytest
from scipy.sparse import lil_array
from scipy.sparse.csgraph import dijkstra

from superbench import evaluate, segment
from superbench.methods.rps import deformed_lattice
from superbench.methods.rps.lattice_paths import strips_between
from superbench.methods.shared.peaks import moved_to_peaks


def test_without_contours_it_is_the_grid():
    image = np.zeros((60, 90, 3), np.uint8)
    assert (segment(image, "rps", k=24, edges="none") == segment(image, "grid", k=24)).all()


def test_cells_follow_a_contour_and_keep_their_lattice_neighbours():
    ys, xs = np.indices((80, 120))
    border = np.rint(42 + 3 * np.sin(ys / 7))
    labels = segment(
        np.zeros((80, 120), np.uint8), "rps", k=24, edges=(xs == border) * 1.0, reach=0.5, spread=0.5
    )
    assert evaluate(labels, xs <= border)["UE"] < evaluate(ys // 20 * 6 + xs // 20, xs <= border)["UE"] / 4
    cells = labels[10::20, 10::20]
    assert np.unique(cells).size == labels.max() + 1 == 24
    touching = set(zip(labels[:, :-1].flat, labels[:, 1:].flat, strict=True))
    assert touching >= set(zip(cells[:, :-1].flat, cells[:, 1:].flat, strict=True))


def test_border_junctions_stay_on_the_border():
    contours = np.random.default_rng(0).random((60, 90), np.float32) ** 8
    still, moved = (deformed_lattice(contours, 4, 6, radius, 1.0) for radius in (0, 6))
    assert (moved[[0, -1], :, 0] == still[[0, -1], :, 0]).all()
    assert (moved[:, [0, -1], 1] == still[:, [0, -1], 1]).all()
    for side in (np.s_[0], np.s_[-1], np.s_[:, 0], np.s_[:, -1], np.s_[1:-1, 1:-1]):
        assert 0 < np.abs(moved - still)[side].max() <= 6


def test_points_move_to_the_weighted_maximum():
    rng = np.random.default_rng(1)
    plane, points = rng.random((20, 30), np.float32), rng.integers(0, (20, 30), (40, 2))
    ys, xs = np.indices(plane.shape)
    for (y, x), moved in zip(points, moved_to_peaks(plane, points, (2, 4), 0.01, 9.0), strict=True):
        pull = (plane + 0.01) * np.exp(-((ys - y) ** 2 + (xs - x) ** 2) / 18)
        pull *= (abs(ys - y) <= 2) & (abs(xs - x) <= 4)
        assert pull[tuple(moved)] == pull.max()


@pytest.mark.parametrize("seed", range(5))
def test_curves_are_cheapest_paths(seed):
    strengths = np.random.default_rng(seed).random((14, 11), np.float32) ** 3 * 50
    graph, node = lil_array((strengths.size,) * 2), np.arange(strengths.size).reshape(strengths.shape)
    for first, second in ((node[1:], node[:-1]), (node[:, 1:], node[:, :-1])):
        graph[first.ravel(), second.ravel()] = (
            1 / (1 + strengths.take(first) + strengths.take(second)).ravel()
        )
    previous = dijkstra(graph, directed=False, indices=node[0, 3], return_predecessors=True)[1]
    expected, at = np.ones(strengths.shape, int), node[13, 7]
    while at >= 0:
        expected[at // 11, : at % 11 + 1] = 0
        at = previous[at]
    assert (strips_between(strengths, np.array([[[0, 3], [13, 7]]]), margin=20) == expected).all()


def test_ties_break_towards_the_straight_line():
    strips = strips_between(np.zeros((21, 21), np.float32), np.array([[[0, 5], [20, 15]]]), margin=5)
    assert np.abs((strips == 0).sum(axis=1) - 1 - np.linspace(5, 15, 21)).max() <= 1
