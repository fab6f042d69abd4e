"""What every registered method must do."""

import numpy as np
import pytest

import superbench
from superbench.files.pixels import Image
from superbench.methods import METHODS, get_method

pytestmark = pytest.mark.parametrize("name", METHODS)


def noise(*shape):
    return np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)


def assert_valid(labels, image):
    assert labels.dtype == np.int32
    assert labels.shape == image.shape[:2]
    np.testing.assert_array_equal(np.unique(labels), np.arange(labels.max() + 1))


def test_it_is_documented(name):
    method = get_method(name)
    assert method.title
    assert all(parameter.doc for parameter in method.parameters.values())
    assert method.regularity is None or method.regularity.parameter in method.parameters


@pytest.mark.parametrize("shape", [(1, 1), (1, 50), (50, 1), (5, 5), (10, 10), (33, 47)])
def test_tiny_flat_and_noisy_images_get_valid_labels(name, shape):
    pixels = shape[0] * shape[1]
    for image in (noise(*shape), np.full((*shape, 3), 90, np.uint8)):
        assert superbench.segment(image, name, k=1).max() == 0
        for k in {min(4, pixels), max(pixels // 9, 1), pixels}:
            assert_valid(superbench.segment(image, name, k=k), image)


def counts(name, image, ks):
    method = get_method(name)
    setting = method.configure()
    prepared = method.start(Image(image), setting)
    return [method.labels(prepared, method.size_for(prepared, k, setting), setting).max() + 1 for k in ks]


def test_k_means_k(name, photo):
    # The last two have the cells of K = 5000 and 20 000 on a BSDS500 image.
    ks, tolerance = ([100], 0.5) if name.startswith("skimage") else ([100, 173, 620, 2490], 0.05)
    assert counts(name, photo, ks) == pytest.approx(ks, rel=tolerance)


@pytest.mark.parametrize("square", [0, 1, 4])
def test_noise_and_checkerboards_keep_their_count(name, square):
    if name.startswith("skimage"):
        pytest.skip("the wrappers return the library's count")
    y, x = np.indices((80, 120))
    board = (
        np.dstack([(y // square + x // square) % 2 * 255] * 3).astype(np.uint8) if square else noise(80, 120)
    )
    assert counts(name, board, [40, 100]) == pytest.approx([40, 100], rel=0.13)


def test_labels_repeat_for_any_number_of_threads(name, photo):
    before = photo.copy()
    first, again, threaded = (superbench.segment(photo, name, k=50, threads=count) for count in (1, 1, 3))
    np.testing.assert_array_equal(first, again)
    np.testing.assert_array_equal(first, threaded)
    np.testing.assert_array_equal(photo, before)


def test_settings_can_share_the_first_stage(name, photo):
    method = get_method(name)
    setting = method.configure()
    prepared = method.start(Image(photo), setting)
    for k in (30, 80):
        shared = method.labels(prepared, method.size_for(prepared, k, setting), setting)
        np.testing.assert_array_equal(shared, superbench.segment(photo, name, k=k))


def test_higher_m_is_more_compact(name, photo):
    low, high = (superbench.segment(photo, name, k=60, m=m) for m in (0.2, 5))
    if get_method(name).regularity:
        assert superbench.evaluate(high)["CO"] > superbench.evaluate(low)["CO"]
    else:
        np.testing.assert_array_equal(low, high)


@pytest.mark.parametrize("m", [1e-9, 1e9])
def test_extreme_m_gives_valid_labels(name, m):
    assert_valid(superbench.segment(noise(30, 40), name, k=12, m=m), noise(30, 40))


def test_a_grey_disc_is_followed_in_any_layout(name):
    y, x = np.indices((90, 120))
    disc = np.hypot(y - 41, x - 53) < 29
    grey = np.where(disc, 200, 50).astype(np.uint8)
    rgb = np.dstack([grey] * 3)
    labels = superbench.segment(grey, name, k=40)
    for same in (rgb, np.dstack([rgb, np.full_like(grey, 255)]), np.asfortranarray(rgb) / 255):
        np.testing.assert_array_equal(superbench.segment(same, name, k=40), labels)
    if name != "grid":
        plain = superbench.evaluate(superbench.segment(grey, "grid", k=40), disc)["ASA"]
        assert superbench.evaluate(labels, disc)["ASA"] > plain + 0.01


@pytest.mark.parametrize(
    "arguments",
    [{"k": 0}, {"k": -1}, {"k": 2.5}, {"k": 101}, {"m": 0}, {"m": -1}, {"m": np.nan}, {"nonsense": 1}],
)
def test_bad_arguments_are_refused(name, arguments):
    with pytest.raises(ValueError, match=r"K |M |nonsense"):
        superbench.segment(noise(10, 10), name, **{"k": 4} | arguments)
