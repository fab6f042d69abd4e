"""SRC: how convex, smooth and evenly spread superpixels are."""

import math

import numpy as np
from numpy.typing import NDArray

from superbench.kernels.jit import kernel
from superbench.metrics import Protocol
from superbench.metrics.subject import Subject

u64 = np.uint64


@kernel
def _hulls(
    runs: NDArray[np.int32],
    offsets: NDArray[np.uint32],
    chain: NDArray[np.int64],
    perimeters: NDArray[np.float64],
    pixels: NDArray[np.float64],
) -> None:
    """The perimeter of each convex hull, and the number of pixel centres in or on it.

    Andrew's monotone chain, once over the rows' left ends and once, mirrored, over their right ends.
    """
    for label in range(perimeters.size):
        first, stop = offsets[label], offsets[label + 1]
        twice_area = on_edges = straight = diagonal = 0
        for side in range(2):
            size = 0
            for run in range(first, stop):
                y = np.int64(runs[run, 0])
                inner = (
                    run + 1 < stop and runs[run + 1, 0] == y
                    if side
                    else run > first and runs[run - 1, 0] == y
                )
                if inner:
                    continue
                x = 1 - runs[run, 2] if side else np.int64(runs[run, 1])
                while size > 1:
                    y0, x0 = chain[u64(size - 2), 0], chain[u64(size - 2), 1]
                    y1, x1 = chain[u64(size - 1), 0], chain[u64(size - 1), 1]
                    if (x1 - x0) * (y - y0) < (x - x0) * (y1 - y0):
                        break
                    size -= 1
                chain[u64(size), 0], chain[u64(size), 1] = y, x
                size += 1
            for corner in range(1, size):
                dy, dx = chain[corner, 0] - chain[corner - 1, 0], abs(chain[corner, 1] - chain[corner - 1, 1])
                twice_area -= dy * (chain[corner, 1] + chain[corner - 1, 1])
                on_edges += math.gcd(dy, dx)
                straight += abs(dy - dx)
                diagonal += min(dy, dx)
            # Over both sides, these add up to the widths of the top and bottom rows.
            level = -(chain[0, 1] + chain[size - 1, 1])
            on_edges += level
            straight += level
        perimeters[label] = 4 + straight + math.sqrt(2) * diagonal
        pixels[label] = (twice_area + on_edges) // 2 + 1  # Pick's theorem.


@kernel
def _balances(runs: NDArray[np.int32], offsets: NDArray[np.uint32], balances: NDArray[np.float64]) -> None:
    """λ₁ / λ₂ of each superpixel's coordinates, and 1 for a single pixel."""
    for label in range(balances.size):
        first = offsets[label]
        area = sum_x = sum_y = sum_xx = sum_xy = sum_yy = 0.0
        for run in range(first, offsets[label + 1]):
            # Measured from the first pixel, the sums are small and exact, so that a line's λ₁ is 0.
            length = float(runs[run, 2] - runs[run, 1])
            y, x = float(runs[run, 0] - runs[first, 0]), runs[run, 1] - runs[first, 1] + (length - 1) / 2
            area += length
            sum_x += length * x
            sum_y += length * y
            sum_xx += length * (12 * x * x + length * length - 1)
            sum_xy += length * x * y
            sum_yy += length * y * y
        xx, yy = area * (sum_xx / 12) - sum_x * sum_x, area * sum_yy - sum_y * sum_y
        xy = area * sum_xy - sum_x * sum_y
        larger = (xx + yy + math.sqrt((xx - yy) * (xx - yy) + 4 * xy * xy)) / 2
        balances[label] = max(xx * yy - xy * xy, 0.0) / (larger * larger) if area > 1 else 1.0


def score(subject: Subject, protocol: Protocol) -> float:
    """[P(H) / |H|] / [P(s) / |s|] · (λ₁ / λ₂)^¼ for the convex hull H, weighted by area."""
    superpixels = subject.superpixels
    runs, offsets = superpixels.runs, superpixels.offsets
    hull_perimeters, hull_pixels, balances = np.empty((3, superpixels.count))
    _hulls(runs, offsets, np.empty((superpixels.shape[0], 2), np.int64), hull_perimeters, hull_pixels)
    _balances(runs, offsets, balances)
    convexity = (hull_perimeters / hull_pixels) / (superpixels.outlines.perimeters / superpixels.areas)
    return superpixels.area_mean(convexity * balances**0.25)
