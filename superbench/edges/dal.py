"""DAL's network, which gives each pixel an affinity to its eight neighbours. training/dal trains it."""

from pathlib import Path

import numpy as np

from superbench.edges.network import Network
from superbench.edges.pairs import pair_areas
from superbench.edges.weights import Weights
from superbench.kernels.topology import PAIR_STEPS

# The (dy, dx) of each output: clockwise from east, so that opposite ones are four apart.
NEIGHBOURS = ((0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1))

NETWORK = Network(
    Weights(
        Path(__file__).with_suffix(".onnx"),
        "79e86004ab330b90a38cbe61c003d083ab0281b0c4d60ba993434a994134a133",
    ),
    tile_side=768,
)


def affinities(image: np.ndarray) -> np.ndarray:
    """For each pair, the mean of its two pixels' affinities to each other, laid out as a `PairMap`."""
    (planes,) = NETWORK.run(image.transpose(2, 0, 1), "affinities")
    pairs = np.zeros((len(PAIR_STEPS), *image.shape[:2]), np.float32)
    for pair, (dy, dx), (here, there) in zip(pairs, PAIR_STEPS, pair_areas(image.shape[:2]), strict=True):
        forth, back = planes[NEIGHBOURS.index((dy, dx))], planes[NEIGHBOURS.index((-dy, -dx))]
        pair[here] = (forth[here] + back[there]) / 2
    return pairs
