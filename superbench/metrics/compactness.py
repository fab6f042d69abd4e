"""CO: how close superpixels are to discs."""

import math

from superbench.metrics import Protocol
from superbench.metrics.superpixels import Superpixels


def score(superpixels: Superpixels, protocol: Protocol) -> float:
    """The isoperimetric quotient 4π|s| / P(s)², weighted by area."""
    outlines = superpixels.outlines
    perimeters = outlines.sides if protocol.pixel_side_perimeter else outlines.perimeters
    return superpixels.area_mean(4 * math.pi * superpixels.areas / perimeters**2)
