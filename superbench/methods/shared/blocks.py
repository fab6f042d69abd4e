"""The pyramid of rectangular blocks on which ETPS works from coarse to fine."""

from dataclasses import dataclass

import numpy as np

from superbench.kernels.jit import kernel
from superbench.kernels.simd import LANES, load, repeat, store
from superbench.kernels.threads import over_range
from superbench.kernels.topology import PAIR_STEPS

# A block's record is its area, then the mean of y, x and each feature plane.
AREA, POSITION, FEATURES = 0, 1, 3


@dataclass(frozen=True)
class BlockGrid:
    """Blocks between the given cuts. Each array starts at 0 and ends at the image's height or width."""

    row_cuts: np.ndarray
    column_cuts: np.ndarray

    @classmethod
    def of_squares(cls, shape: tuple[int, ...], side: int) -> BlockGrid:
        return cls(*(np.append(np.arange(0, length, side), length) for length in shape))

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.row_cuts) - 1, len(self.column_cuts) - 1

    @property
    def mean_block(self) -> tuple[float, float]:
        """The mean height and width of a block."""
        return self.row_cuts[-1] / self.shape[0], self.column_cuts[-1] / self.shape[1]

    def centres(self) -> tuple[np.ndarray, np.ndarray]:
        """The y of each row of blocks and the x of each column, with the image's corner at (0, 0)."""
        return (self.row_cuts[:-1] + self.row_cuts[1:]) / 2, (
            self.column_cuts[:-1] + self.column_cuts[1:]
        ) / 2

    def halved(self) -> BlockGrid:
        both_axes = (self.row_cuts, self.column_cuts)
        return BlockGrid(*(np.union1d(cuts, (cuts[:-1] + cuts[1:]) // 2) for cuts in both_axes))

    def first_children(self, finer: BlockGrid) -> tuple[np.ndarray, np.ndarray]:
        """Our cuts, counted in the finer grid's rows and columns."""
        return finer.row_cuts.searchsorted(self.row_cuts), finer.column_cuts.searchsorted(self.column_cuts)


@dataclass(frozen=True)
class Level:
    """One level. `records` has a frame one block wide, so that every block has eight neighbours."""

    grid: BlockGrid
    records: np.ndarray  # (rows + 2, columns + 2, record length) float32; the frame holds zeros.


def _empty_records(grid: BlockGrid, length: int) -> np.ndarray:
    rows, columns = grid.shape
    records = np.empty((rows + 2, columns + 2, length), np.float32)
    records[[0, -1]] = records[:, [0, -1]] = 0
    return records


@kernel
def _pixel_records(start: int, stop: int, planes: np.ndarray, records: np.ndarray) -> None:
    for y in range(start, stop):
        row = records[y + 1, 1:]
        for x in range(planes.shape[2]):
            row[x, AREA], row[x, POSITION], row[x, POSITION + 1] = 1, y, x
        for feature in range(planes.shape[0]):
            values, column = planes[feature, y], row[:, FEATURES + feature]
            for x in range(planes.shape[2]):
                column[x] = values[x]


@kernel
def _pool(
    start: int, stop: int, children: np.ndarray, tops: np.ndarray, lefts: np.ndarray, parents: np.ndarray
) -> None:
    length = children.shape[2]
    flat = children.reshape(-1)
    # Whole lanes spill into the following records, so a row is built apart and then copied.
    row = np.empty((lefts.size - 1) * length + LANES, np.float32)
    for y in range(start, stop):
        for x in range(lefts.size - 1):
            area = np.float32(0)
            for lane in range(0, length, LANES):
                weighted, area = repeat(0), np.float32(0)
                for child_y in range(tops[y] + 1, tops[y + 1] + 1):
                    for child_x in range(lefts[x] + 1, lefts[x + 1] + 1):
                        child = (child_y * children.shape[1] + child_x) * length
                        weighted += load(flat, child + lane) * flat[np.uintp(child + AREA)]
                        area += flat[np.uintp(child + AREA)]
                store(row, x * length + lane, weighted / area)
            row[x * length + AREA] = area
        target = parents[y + 1, 1:].reshape(-1)
        for index in range(row.size - LANES):
            target[index] = row[index]


def pyramid(planes: np.ndarray, coarsest: BlockGrid) -> list[Level]:
    """The levels from `coarsest` down to single pixels, for (F, H, W) float32 features."""
    grids = [coarsest]
    while grids[-1].shape != planes.shape[1:]:
        grids.append(grids[-1].halved())
    levels = [Level(grid, _empty_records(grid, FEATURES + len(planes))) for grid in grids]
    over_range(_pixel_records, planes.shape[1], planes, levels[-1].records)
    for finer, level in zip(levels[::-1], levels[-2::-1], strict=False):
        cuts = level.grid.first_children(finer.grid)
        over_range(_pool, level.grid.shape[0], finer.records, *cuts, level.records)
    return levels


@kernel
def _least_on_paths(
    start: int, stop: int, pairs: np.ndarray, ys: np.ndarray, xs: np.ndarray, least: np.ndarray
) -> None:
    for plane, (dy, dx) in enumerate(PAIR_STEPS):
        for row in range(start, min(stop, ys.size - dy)):
            for column in range(max(-dx, 0), xs.size - max(dx, 0)):
                y, x = ys[row] + 1, xs[column] + 1
                down, across = ys[row + dy] - ys[row], abs(xs[column + dx] - xs[column])
                weight = np.float32(np.inf)
                for step in range(min(down, across) if dy and dx else down + across):
                    weight = min(weight, pairs[plane, np.uintp(y + step * dy), np.uintp(x + step * dx)])
                least[plane, row + 1, column + 1] = weight


def block_pair_weights(pairs: np.ndarray, grid: BlockGrid) -> np.ndarray:
    """For neighbouring blocks, the least of the pixel pairs' weights between their centres.

    The least, because finer levels can still move the boundary to that pair. Both arrays have four planes
    and a frame, as a level's records do.
    """
    ys, xs = (axis.astype(np.int64) for axis in grid.centres())
    if (shape := (4, ys.size + 2, xs.size + 2)) == pairs.shape:
        return pairs
    least = np.zeros(shape, np.float32)
    over_range(_least_on_paths, ys.size, pairs, ys, xs, least)
    return least
