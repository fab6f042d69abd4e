"""ASA: the accuracy of the best segmentation that whole superpixels can make."""

import math

from superbench.metrics import Protocol
from superbench.metrics.annotations import Comparison


def score(comparison: Comparison, protocol: Protocol) -> float:
    """Σ_s max_g |s ∩ g| / N."""
    overlaps = comparison.overlaps
    return overlaps.largest / overlaps.pixels if overlaps.pixels else math.nan
