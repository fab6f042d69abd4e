"""ETPS: coarse-to-fine boundary moves from a grid of equal cells."""

import math

import numpy as np

from superbench.methods.base import Method, Regularity
from superbench.methods.parameters import Parameter, Reducing
from superbench.methods.shared.blocks import BlockGrid
from superbench.methods.shared.features import feature_planes
from superbench.methods.shared.refinement import Energy, refine
from superbench.methods.shared.seeds import cell_borders, grid_shape

_LARGEST_BLOCK = 16


def _block_cuts(length: int, cells: int) -> np.ndarray:
    """Cut each cell of an axis into nearly equal blocks."""
    parts = max(2, math.ceil(length // cells / _LARGEST_BLOCK))
    return cell_borders(length, min(cells * parts, length))


def from_grid(planes: np.ndarray, rows: int, columns: int, energy: Energy, iterations: int = 1) -> np.ndarray:
    """Refine rows × columns equal cells."""
    shape = planes.shape[1:]
    grid = BlockGrid(_block_cuts(shape[0], rows), _block_cuts(shape[1], columns))
    row = cell_borders(shape[0], rows)[1:].searchsorted(grid.row_cuts[:-1], "right")
    column = cell_borders(shape[1], columns)[1:].searchsorted(grid.column_cuts[:-1], "right")
    cells = row[:, None] * columns + column
    return refine(planes, grid, cells, energy, iterations)


def _segment(
    planes: np.ndarray,
    k: int,
    position_weight: float,
    boundary_weight: float,
    size_weight: float,
    iterations: int,
) -> np.ndarray:
    energy = Energy(position_weight, boundary_weight, size=size_weight)
    return from_grid(planes, *grid_shape(planes.shape[1:], k), energy, iterations)


METHOD = Method(
    title="ETPS",
    prepare=feature_planes,
    segment=_segment,
    parameters={
        "position_weight": Parameter(1.0, "λ_pos: the weight of squared distance in pixels.", positive=True),
        "boundary_weight": Parameter(
            10.0, "λ_b: the cost of a pair of unlike 4-neighbours. The authors' is 1."
        ),
        "size_weight": Parameter(1.0, "λ_size: the cost of each pixel below a quarter of the first size."),
        "iterations": Parameter(1, "Passes over each level.", minimum=1, maximum=1000),
        "reduce": Reducing(),
    },
    regularity=Regularity("position_weight", 1),
    differences="No stereo terms. Each level uses its mean block size in the energy, where the authors' "
    "program uses each superpixel's, and a pass is not cut off after 400 000 blocks. "
    "The cells are equal, where that program cuts squares and leaves strips over.",
    version=2,
    accepts="bands",
)
