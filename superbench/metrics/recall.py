"""BR: the share of true boundary pixels that have a superpixel boundary nearby."""

import math

import numpy as np

from superbench.metrics import Protocol
from superbench.metrics.annotations import Comparison

_DIAGONAL_SHARE = 0.0025


def score(comparison: Comparison, protocol: Protocol) -> float:
    """Undefined for an annotation with no boundary."""
    superpixels, boundary = comparison.superpixels, comparison.annotation.boundary
    radius = protocol.recall_radius
    if radius is None:
        radius = int(_DIAGONAL_SHARE * math.hypot(*superpixels.shape) + 0.5)  # Halves round up, as in C.
    total = int(np.bitwise_count(boundary).sum())
    found = int(np.bitwise_count(boundary & superpixels.near_boundary(radius)).sum())
    return found / total if total else math.nan
