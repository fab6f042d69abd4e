"""The ways to say that a pixel is unknown or outside, and the meaning of −1 in a label map."""

import math

import numpy as np
import pytest

from superbench import GroundTruth, evaluate
from superbench.errors import InputError
from superbench.metrics.scoring import Scorer

Y, X = np.indices((48, 60))
GRID = Y // 6 * 10 + X // 6
RADIUS = np.hypot(Y - 23, X - 31)
DISC = (RADIUS < 13).astype(np.uint8)
BANDED = np.where(abs(RADIUS - 13) < 2, 255, DISC).astype(np.uint8)
INSIDE = RADIUS < 20
IMAGE = np.random.default_rng(0).integers(0, 256, (48, 60, 3), np.uint8)


def test_every_way_to_say_unknown_agrees():
    expected = evaluate(GRID, np.where(BANDED == 255, -1, BANDED.astype(int)))
    assert evaluate(GRID, BANDED, ignore=255) == expected
    assert evaluate(GRID, [BANDED], ignore=np.array([255, 1000, -7])) == expected
    assert evaluate(GRID, GroundTruth(BANDED, ignore=[255])) == expected
    assert evaluate(GRID, np.ma.masked_equal(BANDED, 255)) == expected
    assert evaluate(GRID, [np.ma.masked_invalid(np.where(BANDED == 255, np.nan, BANDED))]) == expected
    assert evaluate(GRID, BANDED) != expected
    assert Scorer(GRID, GroundTruth(BANDED, ignore=255)).unknown == pytest.approx((BANDED == 255).mean())
    assert Scorer(GRID, DISC).unknown == Scorer(GRID, DISC, mask=INSIDE).unknown == Scorer(GRID).unknown == 0


def test_a_void_band_costs_a_perfect_map_nothing():
    scores = evaluate(DISC, BANDED, ignore=255)
    assert [scores[name] for name in ("UE", "ASA", "BR", "BP")] == [0, 1, 1, 1]


@pytest.mark.parametrize(("width", "defined"), [(10, True), (12, False)])
def test_only_a_band_that_fills_from_both_sides_has_a_boundary(width, defined):
    truth = np.repeat([[0, -1, 1]], [5, width, 5], axis=1)
    scores = evaluate(np.arange(truth.size)[None] < truth.size // 2, truth)
    assert [scores["BR"], scores["BP"]] == pytest.approx([1 if defined else math.nan] * 2, nan_ok=True)


@pytest.mark.filterwarnings("error")
def test_every_way_to_say_outside_agrees():
    expected = pytest.approx(evaluate(GRID, DISC, image=IMAGE, mask=INSIDE))
    assert evaluate(np.where(INSIDE, GRID, -1), DISC, image=IMAGE) == expected
    assert evaluate(np.ma.array(GRID, mask=~INSIDE), DISC, image=IMAGE) == expected
    assert evaluate(GRID, DISC, image=np.ma.array(IMAGE, mask=np.dstack([~INSIDE] * 3))) == expected
    assert evaluate(GRID, DISC, image=np.where(INSIDE[..., None], IMAGE / 255, np.nan)) == expected
    assert evaluate(GRID, DISC, image=IMAGE, mask=INSIDE.astype(np.uint8) * 255) == expected
    assert evaluate(GRID, DISC, image=IMAGE) != expected


def test_prepared_truth_follows_a_changing_mask():
    prepared, mask = GroundTruth(BANDED, ignore=255), INSIDE.copy()
    for _ in range(2):
        assert evaluate(GRID, prepared, mask=mask) == evaluate(GRID, BANDED, ignore=255, mask=mask)
        mask[:20] = False
    assert evaluate(GRID, prepared) == evaluate(GRID, BANDED, ignore=255)


def test_minus_one_is_a_superpixel_beside_other_negatives_with_a_mask_and_in_sweeps():
    expected = pytest.approx(evaluate(GRID, DISC))
    assert evaluate(GRID - 2, DISC) == expected
    assert evaluate(GRID - 1, DISC, mask=GRID >= 0) == expected
    assert Scorer(GRID - 1, DISC).scores("avfs") == expected


def test_an_outside_that_looks_like_a_superpixel_is_not_left_out_silently():
    with pytest.warns(UserWarning, match="add 1 to the labels"):
        assert evaluate(GRID - 1) == evaluate(GRID, mask=GRID > 0)


@pytest.mark.parametrize(
    ("truths", "options", "message"),
    [
        (DISC, {"ignore": "255"}, "ignore must be a whole number"),
        (DISC, {"ignore": [2.5]}, "ignore must be a whole number"),
        (GroundTruth(DISC), {"ignore": 255}, "prepared already"),
        (DISC, {"mask": INSIDE.T}, r"mask has shape \(60, 48\)"),
        (DISC, {"mask": GRID < 0}, "mask"),
    ],
)
def test_bad_options_are_named(truths, options, message):
    with pytest.raises(InputError, match=message):
        evaluate(GRID, truths, **options)
