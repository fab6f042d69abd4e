"""LEAF: learned edges and features, with cells that are small where the image is detailed.

Its constants were chosen on the BSDS500 validation split, for K = 400 and 1200 together.
"""

import math
from typing import NamedTuple

import numpy as np

from superbench.edges.leaf import TRAINED_ON, predict
from superbench.edges.pairs import pairs_from_strength
from superbench.kernels.colour import lab_planes
from superbench.methods.base import Method, Regularity
from superbench.methods.leaf.ward import merged_start, merging_grid
from superbench.methods.parameters import Parameter
from superbench.methods.shared.blocks import pyramid
from superbench.methods.shared.refinement import Energy, refine_levels

_LAB_WEIGHTS = np.array([0.72, 1.6, 1.6], np.float32)
_NOISE_LIMIT = 20.0  # A colour plane's weight falls so that its weighted noise stays below this deviation.
_POSITION_WEIGHT = 1500.0
# In pixels. Above this area the weights follow the cell's size, so that large images behave like small ones.
_SMALL_CELL_AREA = 1600
# The start's weights, as shares of the refinement's.
_START_POSITION, _START_BOUNDARY = 0.5, 0.77


class Prepared(NamedTuple):
    planes: np.ndarray
    pair_weights: np.ndarray


def _noise_deviations(planes: np.ndarray) -> np.ndarray:
    """Each plane's noise, by Donoho's rule: the median size of its finest diagonal wavelet terms."""
    if min(planes.shape[1:]) < 2:
        return np.zeros(len(planes), np.float32)
    # One 2 × 2 block in four is plenty.
    rises = planes[:, 1::4] - planes[:, :-1:4]
    return np.median(np.abs(rises[..., 1::4] - rises[..., :-1:4]), axis=(1, 2)) / (2 * 0.6745)


def _prepare(image: np.ndarray, embedding_weight: float, edge_scale: float) -> Prepared:
    lab = lab_planes(image)
    strength, embedding = predict(lab)
    noise = _LAB_WEIGHTS * _noise_deviations(lab)
    lab *= (_LAB_WEIGHTS / np.hypot(1, noise / _NOISE_LIMIT))[:, None, None]
    embedding *= embedding_weight
    weights = pairs_from_strength(np.pad(strength, 1), gain=1.0, higher_share=0.0)
    weights *= -1 / edge_scale
    return Prepared(np.concatenate([lab, embedding]), np.exp(weights, out=weights))


def _segment(
    prepared: Prepared, k: int, compactness: float, smoothness: float, iterations: int
) -> np.ndarray:
    planes, pair_weights = prepared
    cell_area = planes[0].size / k
    position = compactness * _POSITION_WEIGHT / (cell_area + _SMALL_CELL_AREA)
    boundary = smoothness * cell_area / math.sqrt(cell_area + _SMALL_CELL_AREA)
    levels = pyramid(planes, merging_grid(planes.shape[1:], k))
    cells = merged_start(levels[0], k, _START_POSITION * position, _START_BOUNDARY * boundary)
    energy = Energy(position, boundary, diagonals=True, pair_weights=pair_weights)
    return refine_levels(levels, cells, energy, iterations)


METHOD = Method(
    title="LEAF",
    prepare=_prepare,
    segment=_segment,
    parameters={
        "compactness": Parameter(
            1.0, "M: the weight of squared distance. Higher also evens out the sizes.", positive=True
        ),
        "smoothness": Parameter(75.0, "The weight of boundary length away from edges. Higher is smoother."),
        "iterations": Parameter(2, "ETPS passes at each block size.", minimum=1, maximum=1000),
        "embedding_weight": Parameter(
            43.0,
            "The weight of the learned embedding beside colour. 0 leaves it out.",
            maximum=1e6,
            shared=True,
        ),
        "edge_scale": Parameter(
            0.021,
            "The edge probability that cuts a boundary's cost to 1/e. Lower follows fainter edges.",
            minimum=0.015,
            shared=True,
        ),
    },
    regularity=Regularity("compactness", 1),
    trained_on=TRAINED_ON,
)
