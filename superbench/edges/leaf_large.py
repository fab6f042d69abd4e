"""LEAF-large's network: our two heads on SAM 2.1's image encoder. training/leaf trains it.

The shipped graph holds our weights alone, and refers to SAM's by their places in the downloaded file.
"""

from functools import cache
from pathlib import Path

import numpy as np

from superbench.edges.base import Detector
from superbench.edges.network import TRAINED_ON, Network
from superbench.edges.weights import Weights
from superbench.files.downloads import cache_folder

TRUNK = "sam2-trunk"


@cache
def _trunk_in(folder: Path) -> Weights:
    """Verifying the file takes a while, so a process does it once for each cache folder."""
    from superbench.files.model_files import model_file  # It is slow to import.

    return Weights(model_file(TRUNK), "48c14467e5cf9e51870511feb72c89688e82dd74523142c0538b663e193ac2a7")


def fetch() -> Weights:
    """SAM's file, downloaded if it is not in the cache."""
    return _trunk_in(cache_folder())


NETWORK = Network(
    Weights(
        Path(__file__).with_suffix(".onnx"),
        "2afdec3c3251e086f3e54bccbe0f756b9136b0a757ddc640946a839e4c5b9dbb",
    ),
    tile_side=512,
    outside=fetch,
)


def predict(image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The (H, W) edge probabilities and the (16, H, W) embedding of an RGB image, meant as in `leaf`."""
    strength, embedding = NETWORK.edges(image.transpose(2, 0, 1), "embedding")
    return strength, embedding


def detect(image: np.ndarray) -> np.ndarray:
    """The probability that a person would draw a boundary through each pixel."""
    return NETWORK.edges(image.transpose(2, 0, 1))[0]


DETECTOR = Detector(detect, gain=16.0, higher_share=0.0, floor=0.05, trained_on=TRAINED_ON, download=fetch)
