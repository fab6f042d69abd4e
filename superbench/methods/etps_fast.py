"""ETPS that stops at blocks of an eighth of a cell's side, and so never visits single pixels."""

import numpy as np

from superbench.kernels.colour import lab_planes
from superbench.kernels.jit import kernel
from superbench.kernels.threads import over_range
from superbench.methods.base import Method, Regularity
from superbench.methods.etps import from_grid
from superbench.methods.parameters import Parameter
from superbench.methods.shared.reducing import blocks_of, repeated
from superbench.methods.shared.refinement import Energy
from superbench.methods.shared.seeds import grid_shape

_LIGHTNESS_WEIGHT = 0.5  # Objects differ in hue, and shading only in lightness.

u32 = np.uint32


@kernel
def _average_blocks(
    start: int, stop: int, rows: np.ndarray, tops: np.ndarray, lefts: np.ndarray, means: np.ndarray
) -> None:
    """`rows` holds the image's rows as interleaved bytes."""
    columns, before = np.empty(rows.shape[1], u32), np.zeros((lefts[-1] + 1, 3), np.int64)
    for row in range(start, stop):
        columns[:] = 0
        for y in range(tops[row], tops[row + 1]):
            values = rows[y]
            for i in range(columns.size):
                columns[i] += values[i]
        # Running totals spare a loop of unpredictable length for each block.
        red = green = blue = 0
        for x in range(len(before) - 1):
            red, green, blue = red + columns[3 * x], green + columns[3 * x + 1], blue + columns[3 * x + 2]
            before[x + 1, 0], before[x + 1, 1], before[x + 1, 2] = red, green, blue
        for column in range(lefts.size - 1):
            left, right = u32(lefts[column]), u32(lefts[column + 1])
            share = 1 / ((tops[row + 1] - tops[row]) * np.int64(right - left))
            for channel in range(3):
                means[row, column, channel] = int(
                    (before[right, channel] - before[left, channel]) * share + 0.5
                )


def block_means(image: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """An RGB image at a smaller size, with the mean colour of each block."""
    grid, means = blocks_of(image.shape[:2], shape), np.empty((*shape, 3), np.uint8)
    over_range(
        _average_blocks, shape[0], image.reshape(len(image), -1), grid.row_cuts, grid.column_cuts, means
    )
    return means


def _segment(
    image: np.ndarray, k: int, position_weight: float, boundary_weight: float, blocks: int
) -> np.ndarray:
    height, width = image.shape[:2]
    rows, columns = grid_shape((height, width), k)
    means = block_means(image, (min(rows * blocks, height), min(columns * blocks, width)))
    lab = lab_planes(means)
    lab[0] *= _LIGHTNESS_WEIGHT
    labels = from_grid(lab, rows, columns, Energy(position_weight, boundary_weight))
    return repeated(labels, (height, width))


METHOD = Method(
    title="Fast ETPS",
    segment=_segment,
    parameters={
        "position_weight": Parameter(0.35, "λ_pos: the weight of squared distance in blocks.", positive=True),
        "boundary_weight": Parameter(2.0, "λ_b: the cost of a pair of unlike neighbouring blocks."),
        "blocks": Parameter(
            8, "The blocks along a cell's side. More give finer boundaries, and take longer.", 2, 1024
        ),
    },
    regularity=Regularity("position_weight", 1),
    differences="This is our own setting of ETPS, for speed, with lightness at half weight. "
    "Boundaries run between blocks, so they have "
    "steps of 2 or 3 pixels on BSDS500 at K = 400, and larger ones where superpixels are larger.",
)
