"""The Voronoi cells of a hexagonal grid, on blocks: the partition from which AVFS starts."""

import math

import numpy as np

from superbench.kernels.jit import kernel
from superbench.methods.shared.blocks import BlockGrid

_BLOCKS_PER_CELL_SIDE = 2  # At least. Coarser starts score better, but a cell must hold a block's centre.


@kernel
def _nearest_seeds(
    ys: np.ndarray, xs: np.ndarray, row_ys: np.ndarray, firsts: np.ndarray, width: int, labels: np.ndarray
) -> None:
    """Seed i of a row with c seeds lies at x = (i + shift)·width/c, where rows shift by ¼ and ¾ in turn."""
    below = 0
    for y in range(ys.size):
        # Loading a kernel that calls np.searchsorted imports scipy.linalg, which takes 0.2 s.
        while below < row_ys.size and row_ys[below] < ys[y]:
            below += 1
        for x in range(xs.size):
            least = np.inf
            for row in range(max(below - 1, 0), min(below + 1, row_ys.size)):
                count = firsts[row + 1] - firsts[row]
                shift = 0.5 if count == 1 or row_ys.size == 1 else 0.25 + 0.5 * (row % 2)
                seed = min(max(math.floor(xs[x] * count / width - shift + 0.5), 0), count - 1)
                distance = (ys[y] - row_ys[row]) ** 2 + (xs[x] - (seed + shift) * width / count) ** 2
                if distance < least:
                    least, labels[y, x] = distance, firsts[row] + seed


def hexagonal_start(shape: tuple[int, ...], k: int) -> tuple[BlockGrid, np.ndarray]:
    """A grid of square blocks, and a label for each block that makes exactly K cells of equal size."""
    height, width = shape
    rows = round(math.sqrt(k * height / width * 2 / math.sqrt(3)))
    rows = min(max(rows, math.ceil(k / width)), height, k)
    # The upper rows take one seed more than the lower ones, and are as much taller.
    counts = k // rows + (np.arange(rows) < k % rows)
    firsts = np.concatenate([[0], np.cumsum(counts)])
    cell_side = min(height * counts[-1] / k, width / counts[0])
    if cell_side < _BLOCKS_PER_CELL_SIDE:
        return BlockGrid.of_squares(shape, 1), _bricks(shape, counts, firsts)
    grid = BlockGrid.of_squares(shape, 2 ** int(math.log2(cell_side / _BLOCKS_PER_CELL_SIDE)))
    labels = np.empty(grid.shape, np.int32)
    _nearest_seeds(*grid.centres(), (firsts[:-1] + counts / 2) * height / k, firsts, width, labels)
    return grid, labels


def _bricks(shape: tuple[int, ...], counts: np.ndarray, firsts: np.ndarray) -> np.ndarray:
    """Rows of rectangles, for cells so small that a Voronoi cell might hold no pixel."""
    height, width = shape
    row = (np.arange(height) * len(counts) // height)[:, None]
    return (firsts[row] + np.arange(width) * counts[row] // width).astype(np.int32)
