"""The convex hulls of superpixels' pixel centres."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from superbench.kernels.jit import kernel

u64 = np.uint64


class Hulls(NamedTuple):
    """Each hull as two chains of corners, both from its top row to its bottom row.

    Chain c is `corners[offsets[c]:offsets[c + 1]]`. For superpixel s, chain 2s is the left side as (y, x),
    and chain 2s + 1 is the right side as (y, −x), so that one piece of code serves both.
    """

    corners: NDArray[np.int64]
    offsets: NDArray[np.int64]


@kernel
def _wrap(runs: NDArray[np.int32], offsets: NDArray[np.uint32], hulls: Hulls) -> None:
    """Andrew's monotone chain, over the rows' left ends and over their right ends."""
    corners, size = hulls.corners, 0
    for chain in range(hulls.offsets.size - 1):
        side, first, stop, bottom = chain & 1, offsets[chain >> 1], offsets[(chain >> 1) + 1], size
        for run in range(first, stop):
            y = np.int64(runs[run, 0])
            inner = (
                run + 1 < stop and runs[run + 1, 0] == y if side else run > first and runs[run - 1, 0] == y
            )
            if inner:
                continue
            x = 1 - runs[run, 2] if side else np.int64(runs[run, 1])
            while size > bottom + 1:
                y0, x0 = corners[u64(size - 2), 0], corners[u64(size - 2), 1]
                y1, x1 = corners[u64(size - 1), 0], corners[u64(size - 1), 1]
                if (x1 - x0) * (y - y0) < (x - x0) * (y1 - y0):
                    break
                size -= 1
            corners[u64(size), 0], corners[u64(size), 1] = y, x
            size += 1
        hulls.offsets[chain + 1] = size


def convex_hulls(runs: NDArray[np.int32], offsets: NDArray[np.uint32]) -> Hulls:
    """The hulls of runs that are laid out as in `Superpixels`."""
    hulls = Hulls(np.empty((2 * len(runs), 2), np.int64), np.zeros(2 * offsets.size - 1, np.int64))
    _wrap(runs, offsets, hulls)
    return hulls
