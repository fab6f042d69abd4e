"""ETPS: coarse-to-fine boundary moves from a grid of square cells."""

import math

import numpy as np

from superbench.kernels.colour import lab_planes
from superbench.methods.base import Method, Regularity
from superbench.methods.parameters import Parameter
from superbench.methods.shared.blocks import BlockGrid
from superbench.methods.shared.refinement import Energy, refine
from superbench.methods.shared.seeds import grid_spacing

_LARGEST_BLOCK = 16


def _block_cuts(length: int, side: int) -> np.ndarray:
    """Cut each cell into nearly equal blocks, and the leftover strip into blocks no larger."""
    parts = max(2, math.ceil(side / _LARGEST_BLOCK))
    whole, leftover = length - length % side, length % side
    in_cells = np.arange(0, whole, side)[:, None] + np.arange(parts) * side // parts
    strip_parts = max(math.ceil(leftover / math.ceil(side / parts)), 1)
    return np.union1d(in_cells, whole + np.arange(strip_parts + 1) * leftover // strip_parts)


def _segment(
    lab: np.ndarray,
    k: int,
    position_weight: float,
    boundary_weight: float,
    size_weight: float,
    iterations: int,
) -> np.ndarray:
    shape = lab.shape[1:]
    side = max(shape) if k == 1 else int(grid_spacing(shape, k))
    grid = BlockGrid(_block_cuts(shape[0], side), _block_cuts(shape[1], side))
    rows, columns = grid.row_cuts[:-1] // side, grid.column_cuts[:-1] // side
    cells = rows[:, None] * (columns[-1] + 1) + columns
    return refine(lab, grid, cells, Energy(position_weight, boundary_weight, size=size_weight), iterations)


METHOD = Method(
    title="ETPS",
    prepare=lab_planes,
    segment=_segment,
    parameters={
        "position_weight": Parameter(1.0, "λ_pos: the weight of squared distance in pixels.", positive=True),
        "boundary_weight": Parameter(
            10.0, "λ_b: the cost of a pair of unlike 4-neighbours. The authors' is 1."
        ),
        "size_weight": Parameter(1.0, "λ_size: the cost of each pixel below a quarter of the first size."),
        "iterations": Parameter(1, "Passes over each level.", minimum=1, maximum=1000),
    },
    regularity=Regularity("position_weight", 1),
    differences="No stereo terms. Each level uses its mean block size in the energy, where the authors' "
    "program uses each superpixel's, and a pass is not cut off after 400 000 blocks. As there, the strips "
    "that the grid leaves over are cells of their own, so the count is about 10 % above K.",
)
