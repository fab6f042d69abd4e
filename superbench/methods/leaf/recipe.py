"""LEAF's steps after the network: weigh the features, merge blocks into K cells, and refine them by ETPS."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from superbench.edges.pairs import combined_in_pairs
from superbench.files.pixels import Image
from superbench.kernels.colour import lab_planes
from superbench.methods.base import Method, Regularity
from superbench.methods.leaf.ward import merged_start, merging_grid
from superbench.methods.parameters import Parameter, Reducing
from superbench.methods.shared.blocks import pyramid
from superbench.methods.shared.features import feature_planes
from superbench.methods.shared.refinement import Energy, refine_levels

_NOISE_LIMIT = 20.0  # A colour plane's weight falls so that its weighted noise stays below this deviation.


@dataclass(frozen=True)
class Recipe:
    """A network, and the constants that were tuned for it."""

    # From (H, W, 3) RGB and its (3, H, W) Lab to new float32 arrays: (H, W) edges and an (E, H, W) embedding.
    network: Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]
    lab_weights: tuple[float, float, float]
    position_weight: float
    small_cell_area: float  # In pixels. Above this area the weights follow the cell's size.
    # The start's weights, as shares of the refinement's.
    start_position: float
    start_boundary: float
    # The defaults of the parameters.
    smoothness: float
    embedding_weight: float
    edge_scale: float
    iterations: int = 2


class Features(NamedTuple):
    planes: np.ndarray
    pair_weights: np.ndarray


def _noise_deviations(planes: np.ndarray) -> np.ndarray:
    """Each plane's noise, by Donoho's rule: the median size of its finest diagonal wavelet terms."""
    if min(planes.shape[1:]) < 2:
        return np.zeros(len(planes), np.float32)
    # One 2 × 2 block in four is plenty.
    upper, lower = planes[:, :-1:4], planes[:, 1::4]
    terms = (lower[..., 1::4] - upper[..., 1::4]) - (lower[..., :-1:4] - upper[..., :-1:4])
    return np.median(np.abs(terms), axis=(1, 2)) / (2 * 0.6745)


def _prepare(recipe: Recipe, image: Image, embedding_weight: float, edge_scale: float) -> Features:
    colours = lab_planes(image.rgb)
    strength, embedding = recipe.network(image.rgb, colours)
    scales = np.array(recipe.lab_weights, np.float32)
    if image.bands is not None:
        colours, scales = feature_planes(image), np.ones(len(image.bands), np.float32)
    noise = scales * _noise_deviations(colours)
    planes = np.empty((len(colours) + len(embedding), *image.shape), np.float32)
    np.multiply(
        colours, (scales / np.hypot(1, noise / _NOISE_LIMIT))[:, None, None], out=planes[: len(colours)]
    )
    np.multiply(embedding, embedding_weight, out=planes[len(colours) :])
    # A pair's weight is exp(−s / edge_scale), for the lower strength s of its two pixels.
    weights = np.exp(np.pad(strength, 1) * (-1 / edge_scale))
    return Features(planes, combined_in_pairs(weights, np.maximum))


def _segment(
    recipe: Recipe, features: Features, k: int, compactness: float, smoothness: float, iterations: int
) -> np.ndarray:
    planes, pair_weights = features
    cell_area = planes[0].size / k
    position = compactness * recipe.position_weight / (cell_area + recipe.small_cell_area)
    boundary = smoothness * cell_area / math.sqrt(cell_area + recipe.small_cell_area)
    levels = pyramid(planes, merging_grid(planes.shape[1:], k))
    cells = merged_start(levels[0], k, recipe.start_position * position, recipe.start_boundary * boundary)
    energy = Energy(position, boundary, diagonals=True, pair_weights=pair_weights)
    return refine_levels(levels, cells, energy, iterations)


def leaf_method(recipe: Recipe, **fields: Any) -> Method:
    """The method that follows a recipe. `fields` are the rest of its record, such as its title."""
    return Method(
        prepare=partial(_prepare, recipe),
        segment=partial(_segment, recipe),
        parameters={
            "compactness": Parameter(
                1.0, "M: the weight of squared distance. Higher also evens out the sizes.", positive=True
            ),
            "smoothness": Parameter(
                recipe.smoothness, "The weight of boundary length away from edges. Higher is smoother."
            ),
            "iterations": Parameter(
                recipe.iterations, "ETPS passes at each block size.", minimum=1, maximum=1000
            ),
            "embedding_weight": Parameter(
                recipe.embedding_weight,
                "The weight of the learned embedding beside colour. 0 leaves it out.",
                maximum=1e6,
                shared=True,
            ),
            "edge_scale": Parameter(
                recipe.edge_scale,
                "The edge probability that cuts a boundary's cost to 1/e. Lower follows fainter edges.",
                minimum=0.015,
                shared=True,
            ),
            "reduce": Reducing(),
        },
        regularity=Regularity("compactness", 1),
        accepts="bands",
        **fields,
    )
