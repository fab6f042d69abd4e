import numpy as np
import pytest
from scipy import ndimage
from skimage.measure import label

from superbench.metrics.connecting import connect


def speckled(seed):
    rng = np.random.default_rng(seed)
    labels = ndimage.gaussian_filter(rng.random((5, 40, 50)), (0, 3, 3)).argmax(0)
    return np.where(rng.random(labels.shape) < 0.1, rng.integers(0, 5, labels.shape), labels)


def slow_connect(labels, k):
    pieces = label(labels + 1, connectivity=1) - 1
    final = []
    for piece, size in enumerate(np.bincount(pieces.ravel())):
        y, x = np.argwhere(pieces == piece)[0]
        small = size < 0.06 * labels.size / k
        final.append(final[pieces[(y - 1, x) if y else (y, x - 1)]] if small else max(final, default=-1) + 1)
    return np.take(final, pieces)


@pytest.mark.parametrize("seed", range(4))
def test_small_pieces_join_an_earlier_neighbour(seed):
    labels = speckled(seed)
    labels[:5, :5] = 9
    np.testing.assert_array_equal(connect(labels * 2**40, 9), slow_connect(labels, 9))


@pytest.mark.parametrize("seed", range(4))
def test_inside_a_mask_every_superpixel_is_one_large_piece(seed):
    mask = np.hypot(*np.ogrid[-20:20, -25:25]) < 22
    connected = connect(speckled(seed) - 1, 4, mask)
    np.testing.assert_array_equal(connected >= 0, mask)
    assert label(connected + 1, connectivity=1).max() == connected.max() + 1
    assert np.bincount(connected[mask]).min() >= 0.06 * mask.sum() / 4


@pytest.mark.parametrize(("size", "count"), [(5, 1), (6, 2)])
def test_the_threshold_is_six_percent_even_in_the_first_corner(size, count):
    assert connect([np.arange(100) < size], 1).max() + 1 == count
