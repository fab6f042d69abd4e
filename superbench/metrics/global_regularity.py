"""GR (Giraud, Ta and Papadakis, 2017): how regular superpixels are, and how like each other."""

import numpy as np
from numpy.typing import NDArray

from superbench.kernels.jit import kernel
from superbench.metrics import Protocol
from superbench.metrics.contours import contour_lengths, drawn_hulls
from superbench.metrics.hulls import convex_hulls
from superbench.metrics.outlines import largest_pieces
from superbench.metrics.subject import Subject
from superbench.metrics.superpixels import Superpixels

u64 = np.uint64


def shape_regularity(superpixels: Superpixels) -> float:
    """SRC′ = Σ (|s|/N) · [P(H)/|H|] / [P(s)/|s|] · √(min σ / max σ). All but σ is of the largest piece."""
    runs, offsets, areas = superpixels.runs, superpixels.offsets, superpixels.areas
    if superpixels.outlines.pieces == superpixels.count:
        hulls = superpixels.hulls
    else:
        runs, offsets, areas = largest_pieces(runs, offsets, superpixels.outlines)
        hulls = convex_hulls(runs, offsets)
    starts = superpixels.starts[runs[offsets[:-1], 3]]
    perimeters = contour_lengths(superpixels.labels, starts, int(superpixels.outlines.sides.max()))
    hull_perimeters, hull_areas = drawn_hulls(hulls, superpixels.shape)
    *_, yy, _, xx = superpixels.moments
    with np.errstate(invalid="ignore"):
        balances = (np.minimum(xx, yy) / np.maximum(xx, yy)) ** 0.25
        terms = areas * (hull_perimeters / hull_areas) / (perimeters / areas) * balances
    return float(terms.sum(where=areas > 1) / superpixels.pixels)


@kernel
def _match(
    runs: NDArray[np.int32],
    offsets: NDArray[np.uint32],
    areas: NDArray[np.int64],
    pixels: int,
    origins: NDArray[np.int64],
    width: int,
    pile: NDArray[np.int32],
) -> int:
    """Lays the superpixels over each other in a flat `pile`, and then compares each with the pile."""
    for label in range(areas.size):
        for run in range(offsets[label], offsets[label + 1]):
            row = origins[label] + runs[run, 0] * width
            pile[u64(row + runs[run, 1])] += 1
            pile[u64(row + runs[run, 2])] -= 1
    for cell in range(1, pile.size):
        pile[cell] += pile[cell - 1]
    total = 0
    for label in range(areas.size):
        area = areas[label]
        for run in range(offsets[label], offsets[label + 1]):
            row = origins[label] + runs[run, 0] * width
            for cell in range(row + runs[run, 1], row + runs[run, 2]):
                total += min(pile[u64(cell)] * area, pixels)
    return total


def smooth_matching(superpixels: Superpixels) -> float:
    """SMF = Σ_s (|s|/N) · Σ_z min(A(z), 1/|s|), over s centred at its centroid. A is the mean shape."""
    runs, offsets, pixels = superpixels.runs, superpixels.offsets, superpixels.pixels
    ys, xs = (np.floor(centres + 0.5).astype(np.int64) for centres in superpixels.moments[:2])
    top, bottom = (runs[offsets[:-1], 0] - ys).min(), (runs[offsets[1:] - 1, 0] - ys).max()
    left = (np.minimum.reduceat(runs[:, 1], offsets[:-1]) - xs).min()
    width = (np.maximum.reduceat(runs[:, 2], offsets[:-1]) - xs).max() - left + 1
    pile, origins = np.zeros((bottom - top + 1) * width, np.int32), -(ys + top) * width - xs - left
    return _match(runs, offsets, superpixels.areas, pixels, origins, int(width), pile) / pixels**2


def score(subject: Subject, protocol: Protocol) -> float:
    """SRC′ · SMF."""
    return shape_regularity(subject.superpixels) * smooth_matching(subject.superpixels)
