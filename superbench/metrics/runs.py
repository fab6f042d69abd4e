"""What superpixels and annotations share: row runs and boundary masks."""

import math

import numpy as np
from numpy.typing import NDArray

from superbench.files.labels import Labels

type Pixels = NDArray[np.bool_]  # A set of pixels.
type Bits = NDArray[np.uint64]  # The same, packed.


def label_changes(labels: Labels) -> tuple[Pixels, Pixels]:
    """Where a pixel differs from its left neighbour, and from its upper one. False where it has none."""
    from_left, from_above = np.empty((2, *labels.shape), bool)
    flat = labels.reshape(-1)
    np.not_equal(flat[1:], flat[:-1], out=from_left.reshape(-1)[1:])
    np.not_equal(labels[1:], labels[:-1], out=from_above[1:])
    from_left[:, 0] = from_above[0] = False
    return from_left, from_above


def boundary_mask(from_left: Pixels, from_above: Pixels) -> Pixels:
    """The pixels on either side of a change."""
    boundary = from_left | from_above
    boundary.reshape(-1)[:-1] |= from_left.reshape(-1)[1:]
    boundary[:-1] |= from_above[1:]
    return boundary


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
