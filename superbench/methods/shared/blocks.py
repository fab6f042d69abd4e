"""The pyramid of rectangular blocks on which ETPS works from coarse to fine."""

from dataclasses import dataclass

import numpy as np

from superbench.kernels.jit import inline, kernel
from superbench.kernels.simd import LANE_INDEX, LANES, Lanes, gather, load, repeat, store, where
from superbench.kernels.threads import over_range
from superbench.kernels.topology import PAIR_STEPS

# A block's record is its area, then the mean of y, x and each feature plane.
AREA, POSITION, FEATURES = 0, 1, 3


def _halved(cuts: np.ndarray) -> np.ndarray:
    is_cut = np.zeros(cuts[-1] + 1, bool)
    is_cut[cuts] = is_cut[(cuts[:-1] + cuts[1:]) // 2] = True
    return is_cut.nonzero()[0]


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
        return BlockGrid(_halved(self.row_cuts), _halved(self.column_cuts))

    def first_children(self, finer: BlockGrid) -> tuple[np.ndarray, np.ndarray]:
        """Our cuts, counted in the finer grid's rows and columns."""
        return finer.row_cuts.searchsorted(self.row_cuts), finer.column_cuts.searchsorted(self.column_cuts)


@dataclass(frozen=True)
class Level:
    """One level. `records` has a frame one block wide, so that every block has eight neighbours."""

    grid: BlockGrid
    planes: np.ndarray  # The (F, H, W) float32 features.
    # (rows + 2, columns + 2, record length) float32; the frame holds zeros. Single pixels have none, as few
    # of theirs would ever be read.
    records: np.ndarray | None

    def inner_records(self) -> np.ndarray:
        """The records without their frame."""
        return (_pooled(self.planes, self.grid) if self.records is None else self.records)[1:-1, 1:-1]


def _empty_records(grid: BlockGrid, length: int) -> np.ndarray:
    rows, columns = grid.shape
    records = np.empty((rows + 2, columns + 2, length), np.float32)
    records[0] = records[-1] = records[:, 0] = records[:, -1] = 0
    return records


@inline
def pixel_lanes(planes: np.ndarray, y: int, x: int, column: int) -> Lanes:
    """Eight columns of a pixel's record, from a multiple of eight. Columns past its end hold other planes."""
    count, height, width = planes.shape
    features = gather(planes, y * width + x, height * width, column - FEATURES, count - 1)
    lane = load(LANE_INDEX, 0) + column
    return where(lane < POSITION, 1, where(lane < POSITION + 1, y, where(lane < FEATURES, x, features)))


@kernel
def _pool_pixels(
    start: int, stop: int, planes: np.ndarray, tops: np.ndarray, lefts: np.ndarray, records: np.ndarray
) -> None:
    """For blocks of at most 2 × 2 pixels. Their four corners, repeated or not, have the block's mean."""
    sums, firsts, lasts = np.empty(planes.shape[2], np.float32), lefts[:-1], lefts[1:] - np.uint32(1)
    for y in range(start, stop):
        top, last, row = tops[y], tops[y + 1] - 1, records[y + 1, 1:]
        for x in range(firsts.size):
            row[x, AREA] = (last + 1 - top) * (lasts[x] + 1 - firsts[x])
            row[x, POSITION], row[x, POSITION + 1] = (top + last) / 2, (firsts[x] + lasts[x]) / 2
        for feature in range(len(planes)):
            upper, lower, means = planes[feature, top], planes[feature, last], row[:, FEATURES + feature]
            for x in range(sums.size):
                sums[x] = (upper[x] + lower[x]) * np.float32(0.25)
            for x in range(firsts.size):
                means[x] = sums[firsts[x]] + sums[lasts[x]]


def _pooled(planes: np.ndarray, grid: BlockGrid) -> np.ndarray:
    records = _empty_records(grid, FEATURES + len(planes))
    over_range(
        _pool_pixels, grid.shape[0], planes, grid.row_cuts, grid.column_cuts.astype(np.uint32), records
    )
    return records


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
    levels = [Level(grids.pop(), planes, None)]
    for grid in reversed(grids):
        if (finer := levels[0]).records is None:
            records = _pooled(planes, grid)
        else:
            records = _empty_records(grid, FEATURES + len(planes))
            over_range(_pool, grid.shape[0], finer.records, *grid.first_children(finer.grid), records)
        levels.insert(0, Level(grid, planes, records))
    return levels


@kernel
def _least_on_paths(
    start: int, stop: int, pairs: np.ndarray, ys: np.ndarray, xs: np.ndarray, least: np.ndarray
) -> None:
    flat, (_, height, width) = pairs.reshape(-1), pairs.shape
    gaps = np.zeros(xs.size + 1, np.int64)  # Entry c lies between the columns c − 1 and c.
    for column in range(1, xs.size):
        gaps[column] = xs[column] - xs[column - 1]
    widest = gaps.max()
    for plane, (dy, dx) in enumerate(PAIR_STEPS):
        first, end, step = max(-dx, 0), xs.size - max(dx, 0), dy * width + dx
        for row in range(start, min(stop, ys.size - dy)):
            origin, down = (plane * height + ys[row] + 1) * width + 1, ys[row + dy] - ys[row]
            out, sideways = least[plane, row + 1, 1:], gaps[max(dx, 0) :]
            # All paths of a row advance together. A shorter one repeats its last pair.
            for column in range(np.uintp(first), np.uintp(end)):
                out[column] = flat[np.uintp(origin + xs[column])]
            for taken in range(1, down if dy else widest):
                for column in range(np.uintp(first), np.uintp(end)):
                    along = min(taken, sideways[column] - 1) if dx else taken
                    out[column] = min(out[column], flat[np.uintp(origin + xs[column] + along * step)])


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
