import numpy as np
import pytest

from superbench.methods.shared.seeds import cell_labels, centred_seeds, grid_shape, slic_seeds

SHAPES = [(1, 1), (1, 50), (50, 1), (5, 5), (3, 40), (21, 13)]


def test_slic_places_its_authors_seeds_when_asked_for_their_count():
    assert slic_seeds((321, 481), 384).tolist() == [
        [y, x] for y in range(10, 320, 20) for x in range(10, 480, 20)
    ]


@pytest.mark.parametrize("shape", SHAPES)
def test_slic_seeds_are_distinct_and_inside_for_every_k(shape):
    for k in range(1, shape[0] * shape[1] + 1):
        seeds = slic_seeds(shape, k)
        assert (seeds >= 0).all() and (seeds < shape).all()
        assert len(np.unique(seeds, axis=0)) == len(seeds)


@pytest.mark.parametrize("shape", SHAPES)
def test_every_cell_holds_its_own_seed_for_every_k(shape):
    for k in range(1, shape[0] * shape[1] + 1):
        rows, columns = grid_shape(shape, k)
        ys, xs = centred_seeds(shape, rows, columns).T
        assert np.array_equal(cell_labels(shape, rows, columns)[ys, xs], np.arange(rows * columns))
        assert abs(rows * columns - k) <= k / 4


@pytest.mark.parametrize("shape", [(321, 481), (240, 320)])
def test_grid_shape_is_near_k_and_turns_with_the_image(shape):
    for k in range(100, 20_000, 7):
        rows, columns = grid_shape(shape, k)
        assert rows * columns == pytest.approx(k, rel=0.04)
        assert grid_shape(shape[::-1], k) == (columns, rows)
