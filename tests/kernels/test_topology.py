import numpy as np
import pytest
from skimage.segmentation import find_boundaries

from superbench.kernels.topology import list_boundary


@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (7, 3), (31, 45)])
def test_the_boundary_is_listed_in_raster_order(shape):
    labels = (np.random.default_rng(0).random(shape) < 0.1).astype(np.int32)
    framed = np.pad(labels, 1, constant_values=-1)
    pixels = np.empty(framed.size, np.int32)
    count = list_boundary(framed.ravel(), framed.shape[1], np.ones(framed.size, np.uint8), pixels)
    np.testing.assert_array_equal(pixels[:count], np.flatnonzero(np.pad(find_boundaries(labels), 1)))
