import numpy as np
import pytest

import superbench
from superbench.edges import check_edges, contour_map, get_detector, pair_probabilities
from superbench.edges.pairs import pairs_from_strength, pairs_from_truths, pairs_from_ucm
from superbench.errors import InputError
from superbench.kernels.topology import PAIR_STEPS

shapes = pytest.mark.parametrize("shape", [(1, 1), (1, 6), (6, 1), (5, 7)])


def assert_pairs(pairs, shape, rule):
    """Compare with `rule(pixel, partner)` wherever there is a partner."""
    assert pairs.shape == (4, *shape) and pairs.dtype == np.float32
    for plane, y, x in np.ndindex(pairs.shape):
        partner = y + PAIR_STEPS[plane][0], x + PAIR_STEPS[plane][1]
        if partner[0] < shape[0] and 0 <= partner[1] < shape[1]:
            assert pairs[plane, y, x] == pytest.approx(float(rule((y, x), partner)), abs=1e-6)


@shapes
@pytest.mark.parametrize(("gain", "share", "floor"), [(1, 1, 0), (2, 0, 0.3), (3, 0.25, 0.2)])
def test_pairs_from_strength(shape, gain, share, floor):
    strength = np.random.default_rng(0).random(shape, np.float32)

    def rule(a, b):
        lower, higher = sorted([strength[a], strength[b]])
        return np.clip(gain * ((1 - share) * lower + share * higher - floor), 0, 1)

    assert_pairs(pairs_from_strength(strength, gain, share, floor), shape, rule)


@shapes
def test_a_ucm_gives_the_cell_between_two_pixels(shape):
    ucm = np.random.default_rng(0).random((2 * shape[0] + 1, 2 * shape[1] + 1), np.float32) / 2
    pairs = pairs_from_ucm(ucm).probabilities
    assert_pairs(pairs, shape, lambda a, b: min(1, 3 * ucm[a[0] + b[0] + 1, a[1] + b[1] + 1]))


@shapes
def test_any_annotator_makes_an_edge(shape):
    truths = list(np.random.default_rng(0).integers(2, size=(2, *shape)))
    pairs = pairs_from_truths(truths).probabilities
    assert_pairs(pairs, shape, lambda a, b: any(truth[a] != truth[b] for truth in truths))


def test_the_contour_of_a_pair_map_marks_both_sides():
    truth = np.zeros((3, 4), int)
    truth[0, 0] = 1
    strength = contour_map(np.zeros((3, 4, 3), np.uint8), pairs_from_truths([truth]))
    assert strength.tolist() == [[1, 1, 0, 0], [1, 0, 0, 0], [0, 0, 0, 0]]


def test_a_detector_uses_its_own_mapping(photo):
    se = get_detector("se")
    expected = pairs_from_strength(se.detect(photo), se.gain, se.higher_share, se.floor)
    assert np.array_equal(pair_probabilities(photo, "se"), expected)


def test_a_users_map_takes_the_higher_value_and_is_left_unchanged():
    given = np.array([[0.25, 0.5, 0]], np.float32)
    pairs = pair_probabilities(np.zeros((1, 3, 3), np.uint8), check_edges(given))
    assert pairs[0, 0, :2].tolist() == [0.5, 0.5] and given.tolist() == [[0.25, 0.5, 0]]


def test_none_has_no_edges(photo):
    assert not pair_probabilities(photo, "none").any()


@pytest.mark.parametrize(
    ("edges", "cause"),
    [
        ("sobel", "prewitt"),
        ("ucm", "superbench run"),
        (np.zeros((4, 5, 3)), r"\(H, W\)"),
        (np.zeros((5, 4)), "shape"),
        (np.full((4, 5), 255), "from 0 to 1"),
        (np.full((4, 5), np.nan), "NaN"),
    ],
)
def test_bad_edges_are_refused(edges, cause):
    with pytest.raises(InputError, match=cause):
        superbench.segment(np.zeros((4, 5, 3), np.uint8), "avfs", k=2, edges=edges)
