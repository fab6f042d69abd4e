import numpy as np
import pytest

from superbench.edges import contour_map, pair_probabilities
from superbench.kernels.threads import using_threads

# The network of `leaf` is tested with its method.
pytestmark = pytest.mark.parametrize("detector", ["se", "prewitt", "canny"])


@pytest.mark.parametrize("shape", [(1, 1), (1, 50), (50, 1), (2, 3), (5, 5), (33, 18)])
def test_any_size_gives_a_valid_map(detector, shape):
    image = np.random.default_rng(0).integers(256, size=(*shape, 3), dtype=np.uint8)
    for values in contour_map(image, detector), *pair_probabilities(image, detector):
        assert values.shape == shape and values.dtype == np.float32 and values.flags.c_contiguous
        assert values.min() >= 0 and values.max() <= 1


@pytest.mark.parametrize("level", [0, 128, 255])
def test_a_flat_image_has_no_edge(detector, level):
    assert contour_map(np.full((40, 50, 3), level, np.uint8), detector).max() < 0.05


@pytest.mark.parametrize("position", [30, 31])
@pytest.mark.parametrize("transposed", [False, True])
def test_a_step_is_found_in_its_place(detector, position, transposed):
    image = np.full((64, 64, 3), (40, 60, 90), np.uint8)
    image[:, position:] = (220, 180, 120)
    strength = contour_map(image.swapaxes(0, 1).copy() if transposed else image, detector)
    profile = (strength.T if transposed else strength)[16:48].mean(axis=0)
    assert profile.max() > 0.4
    assert profile.argmax() in (position - 1, position)
    if detector != "canny":  # It has to choose a side.
        assert profile[position - 1] == pytest.approx(profile[position], rel=0.05)


def test_threads_change_nothing(detector, photo):
    with using_threads(3):
        threaded = contour_map(photo, detector)
    assert np.array_equal(threaded, contour_map(photo, detector))
