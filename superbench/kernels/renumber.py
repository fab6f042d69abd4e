"""Renumbers label maps to 0..n-1."""

import numpy as np

from superbench.kernels.jit import kernel


@kernel
def _close_gaps(labels: np.ndarray, limit: int) -> int:
    rank = np.zeros(limit, np.int32)
    for label in labels:
        rank[np.uint32(label)] = 1
    count = 0
    for label in range(limit):
        used = rank[label]
        rank[label] = count
        count += used
    if count < limit:
        for pixel in range(labels.size):
            labels[pixel] = rank[np.uint32(labels[pixel])]
    return count


def renumber(labels: np.ndarray) -> tuple[np.ndarray, int]:
    """A new C-ordered int32 map with the values 0..n-1 in their old order, and n.

    Takes any integer or boolean array.
    """
    highest = int(labels.max())
    if labels.min() < 0 or highest > 4 * labels.size:
        values, inverse = np.unique(labels, return_inverse=True)
        return np.ascontiguousarray(inverse.reshape(labels.shape), np.int32), len(values)
    dense = labels.astype(np.int32, order="C")
    return dense, _close_gaps(dense.reshape(-1), highest + 1)
