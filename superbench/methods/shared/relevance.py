"""The colour contrasts by which spanning-forest methods choose the trees to keep."""

import numpy as np
from numpy.typing import NDArray

from superbench.kernels.jit import kernel

u32 = np.uint32


@kernel
def _least_contrasts(
    labels: NDArray[np.int32], stride: int, means: NDArray[np.float64], sign: int, least: NDArray[np.float64]
) -> None:
    for pixel in range(labels.size - stride - 1):
        tree = labels[pixel]
        for step in (1, stride - 1, stride, stride + 1):
            other = labels[u32(pixel + step)]
            if other != tree and min(tree, other) >= 0:
                contrast = 0.0
                for channel in range(3):
                    contrast += (means[u32(tree), channel] - means[u32(other), channel]) ** 2
                least[u32(tree)] = min(least[u32(tree)], sign * contrast)
                least[u32(other)] = min(least[u32(other)], sign * contrast)


def contrasts(
    labels: NDArray[np.int32], sums: NDArray[np.float64], *, greatest: bool = False
) -> NDArray[np.float64]:
    """The distance from each tree's mean colour to its most similar 8-neighbour's, or its least similar.

    `labels` has a frame of −1, and a row of `sums` holds a tree's three colour sums and its area.
    """
    least = np.full(len(sums), np.inf)
    _least_contrasts(
        labels.reshape(-1), labels.shape[1], sums[:, :3] / sums[:, 3:], -1 if greatest else 1, least
    )
    return np.sqrt(np.abs(least))
