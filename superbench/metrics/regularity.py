"""SRC: how convex, smooth and evenly spread superpixels are."""

import math

import numpy as np
from numpy.typing import NDArray

from superbench.kernels.jit import kernel
from superbench.metrics import Protocol
from superbench.metrics.hulls import Hulls
from superbench.metrics.subject import Subject


@kernel
def _measure(hulls: Hulls, perimeters: NDArray[np.float64], pixels: NDArray[np.float64]) -> None:
    """The perimeter of each convex hull, and the number of pixel centres in or on it."""
    corners, offsets = hulls
    for label in range(perimeters.size):
        twice_area = on_edges = straight = diagonal = 0
        for chain in (2 * label, 2 * label + 1):
            for corner in range(offsets[chain] + 1, offsets[chain + 1]):
                x0, x1 = corners[corner - 1, 1], corners[corner, 1]
                dy, dx = corners[corner, 0] - corners[corner - 1, 0], abs(x1 - x0)
                twice_area -= dy * (x0 + x1)
                on_edges += math.gcd(dy, dx)
                straight += abs(dy - dx)
                diagonal += min(dy, dx)
            # Over both sides, these add up to the widths of the top and bottom rows.
            level = -(corners[offsets[chain], 1] + corners[offsets[chain + 1] - 1, 1])
            on_edges += level
            straight += level
        perimeters[label] = 4 + straight + math.sqrt(2) * diagonal
        pixels[label] = (twice_area + on_edges) // 2 + 1  # Pick's theorem.


def score(subject: Subject, protocol: Protocol) -> float:
    """[P(H) / |H|] / [P(s) / |s|] · (λ₁ / λ₂)^¼ for the convex hull H, weighted by area."""
    superpixels = subject.superpixels
    hull_perimeters, hull_pixels = np.empty((2, superpixels.count))
    _measure(superpixels.hulls, hull_perimeters, hull_pixels)
    convexity = (hull_perimeters / hull_pixels) / (superpixels.outlines.perimeters / superpixels.areas)
    *_, yy, xy, xx = superpixels.moments
    larger = (xx + yy + np.sqrt((xx - yy) ** 2 + 4 * xy * xy)) / 2
    product = np.maximum(xx * yy - xy * xy, 0)
    balances = np.divide(product, larger**2, out=np.ones_like(larger), where=superpixels.areas > 1)
    return superpixels.area_mean(convexity * balances**0.25)
