import numpy as np
import pytest

from superbench.methods.etps_fast import block_means
from superbench.methods.shared.reducing import repeated


@pytest.mark.parametrize("shape", [(1, 1), (7, 9), (23, 31)])
def test_each_block_has_the_mean_of_the_pixels_that_repeat_it(shape):
    image = np.random.default_rng(0).integers(0, 256, (23, 31, 3), np.uint8)
    blocks = repeated(np.arange(np.prod(shape)).reshape(shape), (23, 31))
    expected = [image[blocks == block].mean(axis=0) for block in range(np.prod(shape))]
    np.testing.assert_allclose(block_means(image, shape).reshape(-1, 3), expected, atol=0.5001)
