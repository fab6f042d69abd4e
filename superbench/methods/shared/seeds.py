"""Grids of seeds. Seeds are (n, 2) int64 arrays of (y, x), in raster order."""

import math

import numpy as np


def grid_spacing(shape: tuple[int, ...], k: int) -> float:
    """The side √(N/K) of a square cell, or the length of a cell where the image is too thin for squares."""
    height, width = shape
    return max(math.sqrt(height * width / k), max(height, width) / k)


def grid_step(shape: tuple[int, ...], k: int) -> int:
    """`grid_spacing` rounded to whole pixels: SLIC's S."""
    return int(grid_spacing(shape, k) + 0.5)


def grid_shape(shape: tuple[int, ...], k: int) -> tuple[int, int]:
    """The rows and columns of nearly square cells whose count is closest to K."""
    height, width = shape
    if height > width:
        return grid_shape((width, height), k)[::-1]
    ideal = height / grid_spacing(shape, k)
    choices = [(rows, min(round(k / rows), width)) for rows in (max(int(ideal), 1), math.ceil(ideal))]
    return min(choices, key=lambda cells: (abs(cells[0] * cells[1] - k), abs(cells[0] - ideal)))


def cell_borders(length: int, cells: int) -> np.ndarray:
    """Where each of `cells` equal parts of an axis starts, followed by the length."""
    return np.arange(cells + 1) * length // cells


def cell_labels(shape: tuple[int, ...], rows: int, columns: int) -> np.ndarray:
    """The int32 label map of rows × columns equal cells."""
    cells = np.arange(rows * columns, dtype=np.int32).reshape(rows, columns)
    heights, widths = np.diff(cell_borders(shape[0], rows)), np.diff(cell_borders(shape[1], columns))
    return cells.repeat(widths, axis=1).repeat(heights, axis=0)


def grid_seeds(ys: np.ndarray, xs: np.ndarray) -> np.ndarray:
    """A seed at every crossing of the given rows and columns."""
    return np.column_stack([np.repeat(ys, len(xs)), np.tile(xs, len(ys))]).astype(np.int64)


def centred_seeds(shape: tuple[int, ...], rows: int, columns: int) -> np.ndarray:
    """A seed in the middle of each of rows × columns equal cells."""
    ys, xs = cell_borders(shape[0], rows), cell_borders(shape[1], columns)
    return grid_seeds((ys[:-1] + ys[1:]) // 2, (xs[:-1] + xs[1:]) // 2)


def slic_seeds(shape: tuple[int, ...], k: int) -> np.ndarray:
    """About K seeds, each half of the smallest cell from its own cell's corner, as SLIC's authors have it."""
    axes = zip(shape, grid_shape(shape, k), strict=True)
    return grid_seeds(*(cell_borders(length, cells)[:-1] + length // cells // 2 for length, cells in axes))
