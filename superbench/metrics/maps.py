"""What superpixels and annotations share: checks, row runs and boundary masks, for any integer type."""

import numpy as np
from numpy.typing import ArrayLike

from superbench.errors import InputError


def as_label_map(labels: ArrayLike, name: str) -> np.ndarray:
    """A C-ordered (H, W) array of integers or booleans. `name` says in errors which argument it was."""
    array = np.asarray(labels)
    if array.ndim != 2 or array.size == 0:
        raise InputError(
            f"{name} must be an (H, W) array with at least one pixel, not of shape {array.shape}"
        )
    if array.dtype.kind not in "biu":
        raise InputError(f"{name} must hold integers or booleans, not {array.dtype}")
    return np.ascontiguousarray(array)


def label_changes(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where a pixel differs from its left neighbour, and from its upper one. False where it has none."""
    from_left, from_above = np.empty((2, *labels.shape), bool)
    flat = labels.reshape(-1)
    np.not_equal(flat[1:], flat[:-1], out=from_left.reshape(-1)[1:])
    np.not_equal(labels[1:], labels[:-1], out=from_above[1:])
    from_left[:, 0] = from_above[0] = False
    return from_left, from_above


def boundary_mask(from_left: np.ndarray, from_above: np.ndarray) -> np.ndarray:
    """The pixels on either side of a change."""
    boundary = from_left | from_above
    boundary.reshape(-1)[:-1] |= from_left.reshape(-1)[1:]
    boundary[:-1] |= from_above[1:]
    return boundary


def run_starts(from_left: np.ndarray) -> np.ndarray:
    """The flat index at which each run of one label in one row starts, followed by the pixel count."""
    starts = np.append(from_left, True)
    starts[:: from_left.shape[1]] = True
    return np.flatnonzero(starts)


def packed(mask: np.ndarray) -> np.ndarray:
    """A mask as bits in 64-bit words."""
    words = np.zeros(-(-mask.size // 64), np.uint64)
    bits = np.packbits(mask)
    words.view(np.uint8)[: bits.size] = bits
    return words
