"""Turns AVFS's arg max into connected superpixels without changing their number."""

import numpy as np

from superbench.kernels.connectivity import components
from superbench.methods.shared.merging import dissolve


def _pieces_and_owners(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    pieces, sizes = components(labels)
    owners = np.empty(len(sizes), np.int32)
    owners[pieces.ravel()] = labels.ravel()
    return pieces, sizes, owners


def without_strays(labels: np.ndarray, start: np.ndarray, planes: np.ndarray) -> np.ndarray:
    """Each label keeps its largest 4-connected piece; its others join a neighbour across the faintest border.

    A label of `start` that has no pixel left first gets its starting region back.
    """
    count = int(start.max()) + 1
    while True:
        pieces, sizes, owners = _pieces_and_owners(labels)
        lost = np.bincount(owners, minlength=count) == 0
        if not lost.any():
            break
        labels = np.where(lost[start], start, labels)
    by_size = np.argsort(-sizes, kind="stable")
    is_largest = np.zeros(len(sizes), bool)
    is_largest[by_size[np.unique(owners[by_size], return_index=True)[1]]] = True
    return owners.take(dissolve(pieces, planes, is_largest))
