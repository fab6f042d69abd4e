"""LEAF's network, which gives each pixel an edge probability and an embedding. training/leaf trains it."""

from pathlib import Path

import numpy as np

from superbench.edges.base import Detector
from superbench.edges.network import TRAINED_ON, Network
from superbench.edges.weights import Weights
from superbench.kernels.colour import lab_planes

NETWORK = Network(
    Weights(
        Path(__file__).with_suffix(".onnx"),
        "d809ae4344266f38efe0ebe78c37e3385296263dc5060afeb1a95bf2cbff7c62",
    ),
    tile_side=1024,
    multiple=16,
)


def predict(lab: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The (H, W) edge probabilities and the (5, H, W) embedding of (3, H, W) Lab planes, all float32.

    Two nearby pixels lie in one segment with probability exp(−‖e_i − e_j‖²).
    """
    strength, embedding = NETWORK.edges(lab, "embedding")
    return strength, embedding


def detect(image: np.ndarray) -> np.ndarray:
    """The probability that a person would draw a boundary through each pixel."""
    return NETWORK.edges(lab_planes(image))[0]


DETECTOR = Detector(detect, gain=16.0, higher_share=0.0, floor=0.05, trained_on=TRAINED_ON)
