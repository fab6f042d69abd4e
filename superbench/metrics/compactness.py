"""CO: how close superpixels are to discs."""

import math

from superbench.metrics import Protocol
from superbench.metrics.subject import Subject


def score(subject: Subject, protocol: Protocol) -> float:
    """The isoperimetric quotient 4π|s| / P(s)², weighted by area."""
    superpixels = subject.superpixels
    outlines = superpixels.outlines
    perimeters = outlines.sides if protocol.pixel_side_perimeter else outlines.perimeters
    return superpixels.area_mean(4 * math.pi * superpixels.areas / perimeters**2)
