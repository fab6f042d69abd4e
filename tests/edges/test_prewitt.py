import numpy as np
from scipy import ndimage

from superbench.edges.prewitt import detect


def test_it_is_the_largest_prewitt_magnitude(photo):
    planes = photo.transpose(2, 0, 1) / 255
    magnitudes = [np.hypot(ndimage.prewitt(plane, 0), ndimage.prewitt(plane, 1)) / 3 for plane in planes]
    np.testing.assert_allclose(detect(photo), np.max(magnitudes, axis=0).clip(max=1), atol=1e-6)
