"""Structured edges: Dollár and Zitnick, "Fast edge detection using structured forests", TPAMI 37(8), 2015.

The forest in `se.npz` is trained on BSDS500. See NOTICE.md in this folder for its terms.
"""

from functools import cache
from io import BytesIO
from pathlib import Path

import numpy as np

from superbench.edges.base import Detector
from superbench.edges.se_channels import byte_channels, padded_planes, smoothed
from superbench.edges.se_forest import TREES_PER_PATCH, Forest, predict
from superbench.edges.se_votes import SIDE, boundary_votes
from superbench.edges.weights import Weights

WEIGHTS = Weights(
    Path(__file__).with_suffix(".npz"), "e49c4e37c499187d35fac0a0ffbe29fa7517b1a8ecb3bcebc31d55a4c6a2b5cb"
)
# The paper's factor for two steps of sharpening, over the number of predictions that cover a pixel.
_VOTE_WEIGHT = np.float32(1.66 / (TREES_PER_PATCH * (SIDE // 2) ** 2))


@cache
def _forest() -> Forest:
    return Forest.load(BytesIO(WEIGHTS.read()))


def detect_with(forest: Forest, image: np.ndarray) -> np.ndarray:
    """The unthinned contour map that a forest gives."""
    rgb = padded_planes(image)
    picks = predict(forest, byte_channels(rgb))
    # A segmentation covers the middle of its patch, so half of the padding is left.
    margin = SIDE // 2
    colours = smoothed(rgb, 1)[:, margin:-margin, margin:-margin].astype(np.uint8)
    votes = boundary_votes(colours, picks, forest.segmentations)
    height, width = image.shape[:2]
    strength = smoothed(votes[None, margin : margin + height, margin : margin + width] * _VOTE_WEIGHT, 1)[0]
    return np.minimum(strength, 1, out=strength)


def detect(image: np.ndarray) -> np.ndarray:
    """The unthinned contour map of the shipped forest."""
    return detect_with(_forest(), image)


DETECTOR = Detector(detect, gain=16.0, higher_share=0.0, floor=0.1, trained_on=("bsds500", "train"))
