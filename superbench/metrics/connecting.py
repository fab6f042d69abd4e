"""Enforces connectivity before scoring, by the rule of SpixelFCN and later deep superpixel papers."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from superbench.files.labels import as_labels
from superbench.kernels.connectivity import components
from superbench.kernels.jit import kernel
from superbench.kernels.unionfind import find, union
from superbench.metrics.runs import Pixels, numbered_inside

_LEAST_PERCENT = 6  # Of the area N / K.


@kernel
def _join_small(
    pieces: NDArray[np.int32], inside: Pixels, large: NDArray[np.bool_], parent: NDArray[np.int32]
) -> None:
    """In raster order, joins neighbouring pieces unless each is or has joined a large one."""
    for y, x in np.ndindex(pieces.shape):
        for near_y, near_x in ((max(y - 1, 0), x), (y, max(x - 1, 0))):
            if pieces[y, x] != pieces[near_y, near_x] and inside[y, x] and inside[near_y, near_x]:
                first, second = find(parent, int(pieces[y, x])), find(parent, int(pieces[near_y, near_x]))
                if not (large[first] and large[second]):
                    large[union(parent, first, second)] = large[first] or large[second]
    for piece in range(parent.size):
        parent[piece] = parent[parent[piece]]


def connect(labels: ArrayLike, k: int, mask: Pixels | None = None) -> NDArray[np.int32]:
    """Make every superpixel 4-connected.

    A piece of fewer than 0.06 N / K pixels joins the piece above its first pixel, or else the one to its
    left, or else the next that it meets. Every other piece becomes a superpixel.

    Parameters
    ----------
    labels : (H, W) array
    k : int
        The requested count.
    mask : (H, W) bool array, optional
        The N pixels that were segmented.

    Returns
    -------
    (H, W) int32 array
        0..n-1, and −1 outside the mask.

    Examples
    --------
    >>> connect([[7, 7, 3, 3, 7]], k=2)
    array([[0, 0, 1, 1, 2]], dtype=int32)
    """
    labels = as_labels(labels, "labels")
    inside = np.ones(labels.shape, bool) if mask is None else np.require(mask, bool, ["C", "W"])
    pieces, sizes = components(numbered_inside(labels, inside))
    parent = np.arange(sizes.size, dtype=np.int32)
    large = sizes >= _LEAST_PERCENT * np.count_nonzero(inside) / (100 * k)
    _join_small(pieces, inside, large, parent)
    return numbered_inside(parent[pieces], inside)
