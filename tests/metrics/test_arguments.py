import math
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest

from superbench import GroundTruth, evaluate
from superbench.errors import InputError
from superbench.metrics import METRICS, PROTOCOLS

LABELS = np.random.default_rng(0).integers(0, 3, (6, 5)).repeat(2, axis=0).repeat(3, axis=1)
TRUTH = np.random.default_rng(1).integers(0, 3, (4, 3)).repeat(3, axis=0).repeat(5, axis=1)


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


FORMS = {
    "gaps": lambda labels: np.array([0, 7, 70000])[labels],
    "from one": lambda labels: labels + 1,
    "negative": lambda labels: np.array([-(2**63), -5, 2**63 - 1])[labels],
    "huge": lambda labels: np.array([2**32, 2**33, 2**64 - 1], np.uint64)[labels],
    "uint8": lambda labels: np.array([0, 128, 255], np.uint8)[labels],
    "int8": lambda labels: np.array([-128, 0, 127], np.int8)[labels],
    "big-endian": lambda labels: labels.astype(">u2"),
    "fortran": np.asfortranarray,
    "strided": lambda labels: labels[::-1].repeat(2, axis=1)[::-1, ::2],
    "read-only": read_only,
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_values_types_and_layouts_change_no_score(form):
    assert evaluate(form(LABELS), form(TRUTH)) == pytest.approx(evaluate(LABELS, TRUTH), abs=1e-12)


def test_booleans_are_two_labels():
    assert evaluate(LABELS > 0, TRUTH > 0) == evaluate(np.minimum(LABELS, 1), np.minimum(TRUTH, 1))


def test_inputs_are_left_as_they_were():
    labels, truth = (LABELS * 5).astype(np.int32), (TRUTH - 1).astype(np.int32)
    evaluate(labels, truth)
    assert (labels == LABELS * 5).all() and (truth == TRUTH - 1).all()


def test_prepared_truth_serves_many_maps_and_protocols():
    prepared = GroundTruth([TRUTH, LABELS])
    assert len(prepared) == 2
    for protocol in PROTOCOLS:
        for labels in (LABELS, TRUTH):
            assert evaluate(labels, prepared, protocol) == evaluate(labels, (TRUTH, LABELS), protocol)


def test_only_the_possible_metrics_are_returned():
    assert list(evaluate(LABELS)) == list(evaluate(LABELS, [])) == ["n", "pieces", "CO", "CD", "SRC", "GR"]
    scores = evaluate(LABELS, TRUTH, image=(LABELS * 100).astype(np.uint8))
    assert list(scores) == ["n", "pieces", *METRICS]
    assert {type(value) for value in scores.values()} == {int, float}
    assert scores["EV"] == pytest.approx(1)


def test_islands_are_scored_as_given_and_counted():
    scores = evaluate([[0, 1, 0, 1, 0], [1, 1, 1, 1, 1]])
    assert (scores["n"], scores["pieces"]) == (2, 2)
    assert evaluate([[0, 1], [1, 0]])["pieces"] == 0


def test_undefined_scores_are_nan_and_stay_out_of_means():
    flat = np.zeros_like(TRUTH)
    assert math.isnan(evaluate(LABELS, flat)["BR"])
    assert evaluate(LABELS, [flat, TRUTH])["BR"] == evaluate(LABELS, TRUTH)["BR"]
    assert all(math.isnan(evaluate(LABELS, flat - 1)[name]) for name in ("UE", "ASA", "BR", "BP"))
    assert evaluate(LABELS, [flat - 1, TRUTH]) == evaluate(LABELS, TRUTH)
    assert math.isnan(evaluate(LABELS, image=np.full((*LABELS.shape, 3), 77, np.uint8))["EV"])


def test_unknown_pixels_are_left_out_of_accuracy_and_filled_for_recall():
    scores = evaluate([[0, 0, 0, 0, 0, 0, 0, 0, 1]], np.array([[1, 1, 1, 2, -1, -1, -1, -1, 3]]))
    assert (scores["ASA"], scores["UE"], scores["BR"]) == (4 / 5, 2 / 5, 1 / 4)


def test_one_pixel():
    expected = {"n": 1, "pieces": 0, "CO": math.pi / 4, "CD": 0, "SRC": 1, "GR": 0}
    assert evaluate([[5]]) == pytest.approx(expected)


def test_memory_stays_linear_when_every_pixel_is_a_label():
    evaluate(LABELS, TRUTH)
    labels = np.arange(250_000).reshape(500, 500)
    tracemalloc.start()
    scores = evaluate(labels, labels.T)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (scores["n"], scores["UE"], scores["ASA"]) == (labels.size, 0, 1)
    assert peak < 300 * labels.size


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((LABELS / 2,), "labels must hold integers"),
        ((LABELS[0],), r"labels must be a 2-D \(H, W\) array"),
        ((LABELS[:0],), "at least one pixel"),
        ((None,), r"labels must be a 2-D \(H, W\) array"),
        ((LABELS, TRUTH.T), r"labels have shape \(12, 15\), but the ground truth has \(15, 12\)"),
        ((LABELS, [TRUTH, TRUTH.T]), "differ in shape"),
        ((LABELS, [TRUTH, TRUTH / 2]), "ground truth 1 must hold integers"),
        ((LABELS, np.stack([TRUTH] * 3)), "several as a list"),
        ((LABELS, "truth.png"), "ground truth"),
        ((LABELS, 3), "ground truth"),
        ((LABELS, TRUTH, "AVFS2"), "the protocols: avfs, pfs, stutz"),
        ((LABELS, TRUTH, "avfs", np.zeros((15, 12, 3), np.uint8)), "but the image has"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(InputError, match=message):
        evaluate(*arguments)


def test_the_registries_load_no_numba():
    program = "import sys, superbench.metrics; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
