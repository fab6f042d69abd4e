import numpy as np
import pytest
from skimage.measure import label

from superbench.kernels.connectivity import absorb_small, components

SHAPES = [(1, 1), (1, 30), (30, 1), (2, 2), (17, 23), (40, 31)]


def random_labels(shape, values):
    return np.random.default_rng(values).integers(-1, values - 1, shape)


def slow_absorb_small(labels, max_size):
    pieces = label(labels + 2, connectivity=1)
    cleaned = np.full(np.add(labels.shape, 2), -1)
    count = 0
    for piece in range(1, pieces.max() + 1):
        ys, xs = np.add(np.nonzero(pieces == piece), 1)
        y, x = ys[0], xs[0]
        around = [cleaned[y + 1, x], cleaned[y, x + 1], cleaned[y - 1, x], cleaned[y, x - 1]]
        large = len(ys) > max_size
        cleaned[ys, xs] = count if large else next((other for other in around if other >= 0), 0)
        count += large
    return cleaned[1:-1, 1:-1]


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("values", [1, 2, 4])
@pytest.mark.parametrize("diagonal", [False, True])
def test_components_match_scikit_image(shape, values, diagonal):
    labels = random_labels(shape, values)
    pieces, sizes = components(labels, diagonal=diagonal)
    assert np.array_equal(pieces, label(labels + 2, connectivity=1 + diagonal) - 1)
    assert np.array_equal(sizes, np.bincount(pieces.ravel()))


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("values", [2, 3])
@pytest.mark.parametrize("max_size", [0, 1, 6, 10_000])
def test_clean_up_follows_its_rule_and_leaves_connected_labels(shape, values, max_size):
    labels = random_labels(shape, values)
    cleaned = absorb_small(labels, max_size)
    assert np.array_equal(cleaned, slow_absorb_small(labels, max_size))
    assert len(components(cleaned)[1]) == cleaned.max() + 1
