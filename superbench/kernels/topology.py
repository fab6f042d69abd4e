"""A pixel's neighbours, and the test of whether it can leave its region without splitting it."""

import numpy as np

from superbench.kernels.jit import inline

# The (dy, dx) step to the partner in each plane of a pair map: east, south, south-east, south-west.
PAIR_STEPS = ((0, 1), (1, 0), (1, 1), (1, -1))
# The (dy, dx) of ring neighbour i, clockwise from north-west. The odd ones are the 4-neighbours.
RING = ((-1, -1), (-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1))


def _stays_connected(pattern: int) -> bool:
    same = [bool(pattern >> (i % 8) & 1) for i in range(10)]
    sides = sum(same[i] for i in (1, 3, 5, 7))
    links = sum(all(same[i : i + 3]) for i in (1, 3, 5, 7))
    return sides - links == 1 or links == 4


# Bit i of the index says that ring neighbour i has the centre's label. An entry is true if the centre
# has such 4-neighbours and they are all linked through the ring, so a region's last pixel stays too.
STAYS_CONNECTED = np.array([_stays_connected(pattern) for pattern in range(256)])

_Ring = tuple[int, int, int, int, int, int, int, int]


@inline
def ring_labels(labels: np.ndarray, pixel: int, stride: int) -> _Ring:
    """The labels around a pixel of a flat map with a frame, in the order of `RING`."""
    above, below, at = pixel - stride, pixel + stride, np.uintp
    return (
        labels[at(above - 1)], labels[at(above)], labels[at(above + 1)], labels[at(pixel + 1)],
        labels[at(below + 1)], labels[at(below)], labels[at(below - 1)], labels[at(pixel - 1)],
    )  # fmt: skip


@inline
def ring_pattern(ring: _Ring, label: int) -> int:
    """Which ring neighbours have the label, one bit each."""
    bits = 0
    for index in range(8):
        bits |= int(ring[index] == label) << index
    return bits
