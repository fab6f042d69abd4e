"""LEAF: learned edges and features, with cells that are small where the image is detailed."""

from typing import NamedTuple

import numpy as np

from superbench.edges.leaf import TRAINED_ON, predict
from superbench.edges.pairs import pairs_from_strength
from superbench.kernels.blocks import pyramid
from superbench.kernels.colour import lab_planes
from superbench.kernels.etps import Energy, refine
from superbench.kernels.ward import merged_start, merging_grid
from superbench.methods.base import Method, Parameter, Regularity


class Prepared(NamedTuple):
    planes: np.ndarray
    pair_weights: np.ndarray


def _prepare(image: np.ndarray, embedding_weight: float, edge_scale: float) -> Prepared:
    lab = lab_planes(image)
    strength, embedding = predict(lab)
    embedding *= embedding_weight
    weights = pairs_from_strength(strength, gain=1.0, higher_share=0.0)
    weights *= -1 / edge_scale
    return Prepared(np.concatenate([lab, embedding]), np.exp(weights, out=weights))


def _segment(prepared: Prepared, k: int, compactness: float, smoothness: float) -> np.ndarray:
    grid = merging_grid(prepared.planes.shape[1:], k)
    cells = merged_start(pyramid(prepared.planes, grid)[0], k, 0.4 * compactness, 400.0)
    energy = Energy(compactness / 2, smoothness, diagonals=True, pair_weights=prepared.pair_weights)
    return refine(prepared.planes, grid, cells, energy)


METHOD = Method(
    title="LEAF",
    citation="This project: learned edges and features (docs/leaf.md)",
    prepare=_prepare,
    segment=_segment,
    parameters={
        "compactness": Parameter(1.0, "M: the weight of squared distance in pixels.", positive=True),
        "smoothness": Parameter(200.0, "The cost of a pair of unlike 8-neighbours away from any edge."),
        "embedding_weight": Parameter(
            45.0, "The Lab distance that counts as much as one unit of the learned embedding.", shared=True
        ),
        "edge_scale": Parameter(
            0.08,
            "The edge probability at which a boundary costs 1/e of `smoothness`.",
            minimum=0.02,
            shared=True,
        ),
    },
    regularity=Regularity("compactness", 1),
    trained_on=TRAINED_ON,
)
