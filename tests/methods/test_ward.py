import numpy as np
import pytest
from skimage.measure import label as components

from superbench.methods.leaf.ward import merged_start, merging_grid
from superbench.methods.shared.blocks import BlockGrid, pyramid


def start(planes, k, position=1.0, boundary=1.0, grid=None):
    level = pyramid(planes, grid or merging_grid(planes.shape[1:], k))[0]
    return merged_start(level, k, position, boundary)


def slow_start(planes, k, position, boundary):
    """The same rounds on single pixels, with every cost worked out afresh from the label map."""
    labels = np.arange(planes[0].size).reshape(planes[0].shape)
    features = np.stack([*np.indices(labels.shape) * np.sqrt(position), *planes], axis=-1)
    cell = labels.size / k

    def cost(a, b):
        first, second = labels == a, labels == b
        border = sum(
            (p[1:] & q[:-1]).sum() + (p[:, 1:] & q[:, :-1]).sum()
            for p, q in ((first, second), (second, first))
        )
        if not border:
            return np.inf
        spread = [features[part].var(axis=0).sum() * part.sum() for part in (first | second, first, second)]
        size = (first | second).sum() / cell
        return (
            ((spread[0] - spread[1] - spread[2]) / size**0.25 - boundary * border) / cell
            if size <= 4
            else 1e30 * size
        )

    while (count := labels.max() + 1) > k:
        offers = sorted((*min((cost(a, b), b) for b in range(count) if b != a), a) for a in range(count))
        merged = set()
        for _, b, a in offers[: int(np.ceil(min(0.4 * count, 1.5 * (count - k))))]:
            if count - len(merged) // 2 > k and not merged & {a, b}:
                merged |= {a, b}
                labels[labels == max(a, b)] = min(a, b)
        labels = np.unique(labels, return_inverse=True)[1]
    return labels


@pytest.mark.parametrize(("features", "k", "boundary"), [(1, 3, 0), (3, 6, 5), (8, 10, 20)])
def test_it_matches_the_formula(features, k, boundary):
    planes = 10 * np.random.default_rng(k).random((features, 5, 7), np.float32)
    fast = start(planes, k, 0.7, boundary, BlockGrid.of_squares((5, 7), 1))
    np.testing.assert_array_equal(fast, slow_start(planes, k, 0.7, boundary))


def test_there_are_exactly_k_connected_regions():
    rng = np.random.default_rng(0)
    for _ in range(200):
        shape = tuple(rng.integers(1, 70, 2))
        k = int(np.exp(rng.uniform(0, np.log(np.prod(shape)))))
        cells = start(rng.random((2, *shape), np.float32) * rng.choice([0, 100]).astype(np.float32), k)
        assert len(np.unique(cells)) == components(cells + 1, connectivity=1).max() == k, (shape, k)


def test_the_detailed_half_gets_more_regions():
    planes = np.zeros((1, 96, 192), np.float32)
    planes[0, :, 96:] = np.kron(np.random.default_rng(0).random((12, 12)), np.full((8, 8), 100))
    plain, detailed = np.hsplit(start(planes, 120), 2)
    assert len(np.unique(detailed)) > 1.5 * len(np.unique(plain))


def test_a_plain_background_does_not_become_one_region():
    planes = np.zeros((1, 120, 120), np.float32)
    planes[0, ::4, ::4] = 100
    cells = start(planes, 1000, position=1e-9, grid=BlockGrid.of_squares((120, 120), 1))
    assert np.bincount(cells.ravel()).max() <= 4 * cells.size / 1000
