"""Linear spectral clustering: weighted k-means in an embedding where it equals a normalised cut."""

import math

import numpy as np

from superbench.kernels.colour import lab8_planes
from superbench.kernels.jit import kernel
from superbench.kernels.simd import LANES
from superbench.methods.base import Method, Regularity
from superbench.methods.parameters import Parameter
from superbench.methods.shared.blur import blur
from superbench.methods.shared.spectral import WEIGHT, claim, clean_up, cluster, embed, squared_distances

_BLUR_SIDE = 1 / (2 + math.exp(2))  # Of a three-tap Gaussian with σ = 0.5.


@kernel
def _assign(
    start: int,
    stop: int,
    centres: np.ndarray,
    anchors: np.ndarray,
    boxes: np.ndarray,
    least: np.ndarray,
    label_bits: np.ndarray,
    features: np.ndarray,
) -> None:
    for k in range(len(centres)):
        left, right = boxes[k, 1], boxes[k, 3]
        for y in range(max(boxes[k, 0], start), min(boxes[k, 2], stop)):
            for x in range(left, right, LANES):
                distances = squared_distances(features, y, x, centres, k, 0, WEIGHT)
                claim(least, label_bits, y * least.shape[1] + x, right - x, distances, k)


def prepare(image: np.ndarray) -> np.ndarray:
    return lab8_planes(blur(image, _BLUR_SIDE)).astype(np.uint8)


def segment(lab8: np.ndarray, k: int, ratio: float, iterations: int) -> np.ndarray:
    embedding = embed(lab8, k, ratio)
    labels = cluster(embedding, iterations, _assign, embedding.features)
    return clean_up(labels, embedding.features, len(embedding.seeds))


METHOD = Method(
    title="LSC",
    prepare=prepare,
    segment=segment,
    parameters={
        "ratio": Parameter(
            0.2, "r: the weight of position against colour. The authors' default is 0.075.", maximum=1000
        ),
        "iterations": Parameter(21, "Rounds of k-means.", minimum=1, maximum=1000),
    },
    regularity=Regularity("ratio", 0.5),
    differences="The authors' program absorbs every piece under 20 pixels. Here that limit is at most a "
    "quarter of a cell, so that a high K keeps its count. A centre that loses all its pixels stays "
    "where it is.",
    version=2,
)
