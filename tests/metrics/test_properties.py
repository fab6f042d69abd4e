"""What must hold for any label map."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from superbench import evaluate
from superbench.metrics import METRICS, PROTOCOLS
from superbench.metrics.scoring import Scorer

seeded = settings(max_examples=60, derandomize=True, deadline=None, database=None)
protocols = st.sampled_from(list(PROTOCOLS))


@st.composite
def scenes(draw):
    """A label map, an annotation with unknown pixels, and an image."""
    shape = draw(st.tuples(st.integers(1, 9), st.integers(1, 9)))
    return (
        draw(arrays(np.int32, shape, elements=st.integers(0, 5))),
        draw(arrays(np.int32, shape, elements=st.integers(-1, 3))),
        draw(arrays(np.uint8, (*shape, 3))),
    )


def same(scores):
    return pytest.approx(scores, abs=1e-9, nan_ok=True)


@seeded
@given(scenes(), protocols, st.permutations(range(6)), st.permutations(range(4)))
def test_label_values_do_not_matter(scene, protocol, new_labels, new_segments):
    labels, truth, image = scene
    renamed = np.take(new_labels, labels) * 1000, np.take([*new_segments, -1], truth)
    assert evaluate(*renamed, protocol, image) == same(evaluate(labels, truth, protocol, image))


@seeded
@given(scenes(), st.sampled_from(["avfs", "pfs", "stutz", "spixelfcn"]), st.integers(0, 3), st.booleans())
def test_turning_and_mirroring_do_not_matter(scene, protocol, turns, mirror):
    """But for ties, which GR and the filling of unknown pixels break by direction."""
    turned = [np.rot90(each[::-1] if mirror else each, turns) for each in scene]
    first, second = (
        evaluate(labels, abs(truth), protocol, image) for labels, truth, image in (scene, turned)
    )
    assert first | {"GR": 0} == same(second | {"GR": 0})


@seeded
@given(scenes(), protocols, st.integers(0, 2**32))
def test_what_lies_outside_a_mask_does_not_matter(scene, protocol, seed):
    labels, truth, image = scene
    rng, inside = np.random.default_rng(seed), np.pad(np.ones(labels.shape, bool), (2, 3))
    framed = [rng.integers(0, 4, (*inside.shape, *each.shape[2:]), each.dtype) for each in scene]
    for outer, inner in zip(framed, scene, strict=True):
        outer[2:-3, 2:-3] = inner
    scores = evaluate(*framed[:2], protocol, framed[2], mask=inside)
    assert scores == same(evaluate(labels, truth, protocol, image))


@seeded
@given(scenes())
def test_shares_lie_between_0_and_1_and_ue_between_its_bounds(scene):
    labels, truth, image = scene
    scores = evaluate(labels, np.abs(truth), image=image)
    assert not any(
        scores[name] < 0 or scores[name] > 1 + 1e-9 for name in ("UE", "ASA", "BR", "BP", "CD", "EV")
    )
    assert 1 - scores["ASA"] - 1e-9 <= scores["UE"] <= 2 * (1 - scores["ASA"]) + 1e-9


@seeded
@given(scenes(), protocols)
def test_splitting_superpixels_never_loses_accuracy_or_recall(scene, protocol):
    labels, truth, image = scene
    whole, split = (evaluate(each, truth, protocol, image) for each in (labels // 2, labels))
    assert not any(split[name] < whole[name] - 1e-9 for name in ("ASA", "BR", "CD", "EV"))


@seeded
@given(scenes(), protocols)
def test_the_annotation_itself_is_perfect(scene, protocol):
    scores = evaluate(scene[0], scene[0], protocol)
    assert (scores["UE"], scores["ASA"]) == (0, 1) and not scores["BR"] < 1


@seeded
@given(scenes(), st.permutations(list(PROTOCOLS)))
def test_shared_work_changes_no_score(scene, order):
    labels, truth, image = scene
    scorer = Scorer(labels, truth, image)
    for protocol in order:
        expected = evaluate(labels, truth, protocol, image)
        assert scorer.scores(protocol) == same(expected)
        assert {name: scorer.score(name, protocol) for name in METRICS} == same(
            {name: expected[name] for name in METRICS}
        )
