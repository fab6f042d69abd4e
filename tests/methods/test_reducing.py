"""M means the same at any size: large images are segmented small, and their boundaries brought back."""

import numpy as np
import pytest
from PIL import Image as Pillow

import superbench
from superbench.edges.pairs import pairs_from_truths
from superbench.files.pixels import Image
from superbench.kernels.connectivity import components
from superbench.kernels.threads import using_threads
from superbench.methods import METHODS, get_method
from superbench.methods.shared import reducing
from superbench.methods.shared.reducing import enlarged_labels, reduced_image, repeated, working_shape

REDUCING = [name for name in METHODS if "reduce" in get_method(name).parameters]


def enlarged(array, factor, rule=Pillow.Resampling.BICUBIC):
    return np.array(Pillow.fromarray(array).resize([round(n * factor) for n in array.shape[1::-1]], rule))


@pytest.fixture
def small_is_large(monkeypatch, photo):
    """Make `photo` the working size, so that tests of large images stay quick."""
    monkeypatch.setattr(reducing, "WORKING_PIXELS", photo[..., 0].size)


def test_the_working_size():
    assert working_shape((321, 481), 1) == (321, 481)
    assert working_shape((512, 512), 400) == (512, 512)
    assert working_shape((1284, 1924), 100) == working_shape((1284, 1924), 1200) == (321, 481)
    assert np.prod(working_shape((3000, 4000), 10_000)) == pytest.approx(128 * 10_000, rel=0.01)
    assert working_shape((3000, 4000), 100_000) == (3000, 4000)
    assert working_shape((2, 10**6), 50) == (2, 10**6)


@pytest.mark.parametrize("name", ["avfs", "etps", "leaf", "scac"])
def test_bsds500_enlarged_four_times_keeps_its_accuracy(name, bsds500):
    gaps = []
    for image_id in bsds500.ids("val")[:3]:
        image, truth = bsds500.image(image_id), bsds500.truths(image_id)[0].astype(np.int32)
        small = superbench.evaluate(superbench.segment(image, name), truth)
        labels = superbench.segment(enlarged(image, 4), name)
        gaps.append(
            superbench.evaluate(labels, enlarged(truth, 4, Pillow.Resampling.NEAREST))["ASA"] - small["ASA"]
        )
    assert abs(np.mean(gaps)) < 0.003


@pytest.mark.parametrize("name", [name for name in REDUCING if name not in ("leaf-large", "dal-hers")])
def test_an_enlarged_image_gets_superpixels_as_faithful(name, photo, small_is_large):
    large = enlarged(photo, 3)
    native = repeated(superbench.segment(photo, name, k=60), large.shape[:2])
    labels = superbench.segment(large, name, k=60)
    scores, expected = (superbench.evaluate(each, image=large) for each in (labels, native))
    assert scores["EV"] > expected["EV"] - 0.015
    assert scores["n"] == pytest.approx(expected["n"], abs=5)
    assert scores["pieces"] <= expected["pieces"]


def test_reducing_can_be_turned_off(photo, small_is_large):
    large = enlarged(photo, 3)
    reduced, whole = (superbench.segment(large, "etps", k=60, reduce=reduce) for reduce in (True, False))
    assert superbench.evaluate(whole)["CO"] > superbench.evaluate(reduced)["CO"] + 0.03


def test_one_first_stage_serves_every_k_and_any_threads(photo, small_is_large):
    large, method = enlarged(photo, 3), get_method("etps")
    setting = method.configure()
    prepared = method.start(Image(large), setting)
    for k in (40, 300, 5000):
        labels = method.labels(prepared, method.size_for(prepared, k, setting), setting)
        np.testing.assert_array_equal(labels, superbench.segment(large, "etps", k=k, threads=3))


def test_a_sharp_edge_comes_back_to_the_pixel():
    y, x = np.indices((200, 310))
    disc = np.hypot(y - 93, x - 151) < 71
    image = Image(np.where(disc[..., None], (200, 60, 60), (60, 120, 60)).astype(np.uint8))
    small = reduced_image(image, (27, 42))
    labels = (small.rgb[..., 0] > 130).astype(np.int32)
    assert (repeated(labels, disc.shape) != disc).sum() > 500
    assert (enlarged_labels(labels, small, image) != disc).sum() < 25


@pytest.mark.parametrize("shape", [(31, 41), (60, 75), (211, 263)])
def test_no_superpixel_is_split_or_lost_in_noise(shape):
    rng = np.random.default_rng(0)
    image = Image(rng.integers(0, 256, (*shape, 3), np.uint8))
    labels = components(rng.integers(0, 4, (22, 29)))[0]
    result = enlarged_labels(labels, reduced_image(image, labels.shape), image)
    assert len(components(result)[1]) == len(np.unique(result)) == labels.max() + 1


def test_supplied_edges_keep_their_strength():
    truth = (np.indices((90, 120))[1] > 50).astype(np.int32)
    pairs = reducing.reduced_edges(pairs_from_truths([truth]), (18, 24)).probabilities
    np.testing.assert_array_equal(pairs[0, :, :-1].sum(axis=1), 1)
    assert not pairs[1].any()
    line = (np.indices((90, 120))[1] == 50).astype(np.float32)
    assert reducing.reduced_edges(line, (18, 24)).sum(axis=0).tolist() == [18 * (x == 10) for x in range(24)]


def test_memberships_of_a_large_image_lie_behind_its_labels(photo, small_is_large):
    large = enlarged(photo, 2)
    u = superbench.memberships(large, k=60, edges="none")
    assert (u.argmax(axis=1) == superbench.segment(large, k=60, edges="none").ravel()).mean() > 0.93


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("shape", [(150, 200), (70, 47), (9, 30), (1, 2)])
def test_strips_give_what_resizing_the_whole_image_gives(shape, threads):
    rng = np.random.default_rng(0)
    image = Image(rng.integers(0, 256, (331, 405, 3), np.uint8), rng.random((1, 331, 405), np.float32))
    with using_threads(threads):
        small = reduced_image(image, shape)
        whole = repeated(small.bands[0], image.shape)
    for ours, pixels in ((small.rgb, image.rgb), (small.bands[0], image.bands[0])):
        expected = Pillow.fromarray(pixels).resize(shape[::-1], Pillow.Resampling.BICUBIC, reducing_gap=1.5)
        assert np.array_equal(ours, expected)
    rows, columns = (
        (2 * np.arange(full) + 1) * side // (2 * full) for full, side in zip(image.shape, shape, strict=True)
    )
    assert np.array_equal(whole, small.bands[0][np.ix_(rows, columns)])
