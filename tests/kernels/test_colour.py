import numpy as np
from skimage.color import rgb2lab

from superbench.kernels.colour import lab8_planes, lab_planes


def test_lab_matches_scikit_image():
    image = np.random.default_rng(0).integers(0, 256, (50, 61, 3), np.uint8)
    image[0] //= 32  # The linear toe of both curves.
    np.testing.assert_allclose(lab_planes(image).transpose(1, 2, 0), rgb2lab(image), atol=0.02)


def test_lab8_spans_the_byte():
    image = np.array([[[0, 0, 0], [255, 255, 255]]], np.uint8)
    assert lab8_planes(image)[:, 0].T.tolist() == [[0, 128, 128], [255, 128, 128]]
