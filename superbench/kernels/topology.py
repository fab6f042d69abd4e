"""A pixel's neighbours, and the test of whether it can leave its region without splitting it."""

import numpy as np

from superbench.kernels.jit import inline, kernel
from superbench.kernels.simd import equal_bits, lowest_bit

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
    return equal_bits(ring, label)


@inline
def list_rivals(ring: _Ring, own: int, rivals: np.ndarray) -> int:
    """List and count the distinct other labels of the 4-neighbours, without a branch. The frame is −1."""
    north, east, south, west, count = ring[1], ring[3], ring[5], ring[7], 0
    for rival, is_new in (
        (north, True),
        (east, east != north),
        (south, (south != north) & (south != east)),
        (west, (west != north) & (west != east) & (west != south)),
    ):
        rivals[np.uintp(count)] = rival
        count += is_new & (rival != own) & (rival >= 0)
    return count


@inline
def cross(flat: np.ndarray, stride: int) -> tuple[np.ndarray, ...]:
    """Views of each pixel from `stride` on, and of those above, left, right and below it. They vectorise."""
    return flat[stride:], flat, flat[stride - 1 :], flat[stride + 1 :], flat[2 * stride :]


@inline
def list_marked(marks: np.ndarray, first: int, pixels: np.ndarray) -> int:
    """List and count the pixels, numbered from `first`, whose byte is exactly 1. No byte may be above 7."""
    count, u64 = 0, np.uint64
    words = marks[: marks.size // 64 * 64].view(np.uint64)
    for start in range(0, words.size, 8):
        bits = u64(0)
        for part in range(8):
            word = words[u64(start + part)]
            ones = word & ~(word >> u64(1) | word >> u64(2)) & u64(0x0101010101010101)
            bits |= ones * u64(0x0102040810204080) >> u64(56) << u64(8 * part)  # A bit for each byte.
        while bits:
            pixels[u64(count)] = first + 8 * start + lowest_bit(bits)
            count, bits = count + 1, bits & bits - u64(1)
    for i in range(8 * words.size, marks.size):
        pixels[u64(count)] = first + i
        count += marks[i] == 1
    return count


@kernel
def list_boundary(labels: np.ndarray, stride: int, marks: np.ndarray, pixels: np.ndarray) -> int:
    """List and count the pixels that face another label, in a flat map whose frame is −1.

    Their `marks` become 1, and those of the frame more, except in its first and last row.
    """
    own, above, left, right, below = cross(labels, stride)
    inner = marks[stride:][: below.size]
    for i in range(below.size):
        differs = False
        for other in (above[i], left[i], right[i], below[i]):
            differs |= (other != own[i]) & (other >= 0)
        inner[i] = differs | (own[i] < 0) * 2
    return list_marked(inner, stride, pixels)
