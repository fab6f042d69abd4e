"""SEEDS: from a grid, ever smaller blocks and then pixels cross the boundaries on local colour tests."""

import math

import numpy as np
from numpy.typing import NDArray

from superbench.methods.base import Method, Regularity
from superbench.methods.parameters import Parameter, Reducing
from superbench.methods.seeds.blocks import move_blocks
from superbench.methods.seeds.colours import Colours, measure_colours
from superbench.methods.seeds.pixels import move_pixels
from superbench.methods.shared.seeds import grid_shape

_LEAST_BLOCK_AREA = 4  # In pixels. The authors' smallest blocks are 2 × 2.


def block_levels(shape: tuple[int, ...], rows: int, columns: int) -> int:
    """T: how often a cell can be cut into 2 × 2 blocks."""
    height, width = shape[0] / rows, shape[1] / columns
    return max(int(math.log2(min(math.sqrt(height * width / _LEAST_BLOCK_AREA), height, width))), 0)


def segment(colours: Colours, k: int, sweeps: int, prior: float, pixel_test: str) -> NDArray[np.int32]:
    shape = colours.bins.shape
    rows, columns = grid_shape(shape, k)
    labels = move_blocks(colours, rows, columns, block_levels(shape, rows, columns), sweeps)
    return move_pixels(colours, labels, sweeps, prior, by_means=pixel_test == "means")


METHOD = Method(
    title="SEEDS",
    prepare=measure_colours,
    segment=segment,
    parameters={
        "sweeps": Parameter(
            2, "Sweeps over each level of blocks, and over the pixels.", minimum=1, maximum=1000
        ),
        "prior": Parameter(
            1.0, "γ: the power of a label's count around a pixel, which smooths boundaries. 0 turns it off."
        ),
        "pixel_test": Parameter(
            "means",
            "What a pixel is compared with: each superpixel's mean colour, or its histogram.",
            choices=("means", "histograms"),
        ),
        "bins": Parameter(5, "Histogram bins for each Lab channel.", minimum=2, maximum=10, shared=True),
        "reduce": Reducing(),
    },
    regularity=Regularity("prior", 1),
    differences="Follows the authors' program, which compares colours locally and never evaluates the "
    "paper's energy, and whose guard against splitting lets a few stray pieces through. The grid is chosen "
    "to fit K, with nearly square cells, where that program multiplies one block size. A superpixel's last "
    "pixel stays. The copy in Stutz's benchmark reads only the blue channel; ours reads all three, and is "
    "more accurate.",
)
