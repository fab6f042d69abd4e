"""What an edge detector is, and the form in which edges between pixels are held."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class PairMap:
    """The probability that an edge separates two neighbours: (4, H, W) float32, one plane per `PAIR_STEPS`.

    Entries whose partner lies outside the image mean nothing.
    """

    probabilities: np.ndarray


@dataclass(frozen=True)
class Detector:
    """`detect` maps an RGB uint8 image to (H, W) float32 strengths on 0–1.

    A pair's probability is gain · (s − floor), clipped to 0–1, where s blends the lower of its two strengths
    with the higher one, which has the share `higher_share`. All three are chosen on the validation split.
    """

    detect: Callable[[np.ndarray], np.ndarray]
    gain: float
    higher_share: float
    floor: float = 0.0
    version: int = 1  # Raise it whenever its output changes, so that stored rows are computed again.
    trained_on: tuple[str, str] | None = None  # The data set and split behind its weights.
    download: Callable[[], object] | None = None  # Gets weights that are not shipped.
