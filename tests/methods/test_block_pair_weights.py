import numpy as np

from superbench.kernels.topology import PAIR_STEPS
from superbench.methods.shared.blocks import BlockGrid, block_pair_weights


def unframed_weights(pairs, grid):
    return block_pair_weights(np.pad(pairs, ((0, 0), (1, 1), (1, 1))), grid)[:, 1:-1, 1:-1]


def test_blocks_take_the_least_weight_between_their_centres():
    pairs = np.random.default_rng(0).random((4, 15, 20), np.float32)
    least = unframed_weights(pairs, BlockGrid.of_squares((15, 20), 5))
    for plane, (dy, dx) in enumerate(PAIR_STEPS):
        for row, column in np.ndindex(3, 4):
            if row + dy < 3 and 0 <= column + dx < 4:
                path = [pairs[plane, 5 * row + 2 + i * dy, 5 * column + 2 + i * dx] for i in range(5)]
                assert least[plane, row, column] == min(path)


def test_uneven_blocks_get_finite_weights():
    pairs, grid = np.ones((4, 13, 22), np.float32), BlockGrid.of_squares((13, 22), 7)
    for _ in range(4):
        least = unframed_weights(pairs, grid)
        assert (least[:, :-1, 1:-1] == 1).all()
        assert least.max() == 1
        grid = grid.halved()
