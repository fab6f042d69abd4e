import numpy as np
import pytest

from superbench.kernels.topology import PAIR_STEPS
from superbench.methods.shared.blocks import BlockGrid, block_pair_weights


@pytest.mark.parametrize(("shape", "side"), [((15, 20), 5), ((13, 22), 7), ((9, 3), 3), ((2, 30), 6)])
def test_blocks_take_the_least_weight_between_their_centres(shape, side):
    pairs, grid = np.random.default_rng(0).random((4, *shape), np.float32), BlockGrid.of_squares(shape, side)
    for _ in range(4):
        least = block_pair_weights(np.pad(pairs, ((0, 0), (1, 1), (1, 1))), grid)[:, 1:-1, 1:-1]
        ys, xs = (axis.astype(int) for axis in grid.centres())
        for plane, (dy, dx) in enumerate(PAIR_STEPS):
            for row, column in np.ndindex(grid.shape):
                if row + dy < len(ys) and 0 <= column + dx < len(xs):
                    length = min(filter(None, (ys[row + dy] - ys[row], abs(xs[column + dx] - xs[column]))))
                    path = [pairs[plane, ys[row] + i * dy, xs[column] + i * dx] for i in range(length)]
                    assert least[plane, row, column] == min(path)
        grid = grid.halved()
