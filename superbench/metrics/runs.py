"""What superpixels and annotations share: row runs and sets of pixels."""

import math

import numpy as np
from numpy.typing import NDArray

from superbench.files.labels import Labels
from superbench.kernels.renumber import renumber

type Pixels = NDArray[np.bool_]  # A set of pixels.
type Bits = NDArray[np.uint64]  # The same, packed.


def label_changes(labels: Labels | Pixels) -> tuple[Pixels, Pixels]:
    """Where a pixel differs from its left neighbour, and from its upper one. False where it has none."""
    from_left, from_above = np.empty((2, *labels.shape), bool)
    flat = labels.reshape(-1)
    np.not_equal(flat[1:], flat[:-1], out=from_left.reshape(-1)[1:])
    np.not_equal(labels[1:], labels[:-1], out=from_above[1:])
    from_left[:, 0] = from_above[0] = False
    return from_left, from_above


def numbered_inside(labels: Labels, inside: Pixels) -> NDArray[np.int32]:
    """The labels as 0..n-1 on those pixels, and −1 elsewhere."""
    numbered = np.full(labels.shape, -1, np.int32)
    if inside.any():
        numbered[inside] = renumber(labels[inside])[0]
    return numbered


def run_starts(from_left: Pixels) -> NDArray[np.intp]:
    """The flat index at which each run of one label in one row starts, followed by the pixel count."""
    starts = np.append(from_left, True)
    starts[:: from_left.shape[1]] = True
    return np.flatnonzero(starts)


def packed(mask: Pixels) -> Bits:
    """A mask as bits in 64-bit words."""
    words = np.zeros(-(-mask.size // 64), np.uint64)
    bits = np.packbits(mask)
    words.view(np.uint8)[: bits.size] = bits
    return words


def count(bits: Bits) -> int:
    """The number of pixels."""
    return int(np.bitwise_count(bits).sum())


def share(part: int, whole: int) -> float:
    """A ratio that is undefined where there is nothing to count."""
    return part / whole if whole else math.nan
