"""Topology-preserving thinning of the area that no region has claimed, for TurboPixels.

Arrays have a frame of one pixel, which is never claimed.
"""

import numpy as np

from superbench.kernels.jit import kernel
from superbench.kernels.simd import prefetch_around
from superbench.kernels.topology import RING, STAYS_CONNECTED

u64 = np.uint64

_FREE, _CLAIMED, _KEPT = 0, 1, 2
_LEVELS = 1024
_LOOK_AHEAD = 12
_RING = np.array(RING)


@kernel
def _sort_by_key(
    keys: np.ndarray, limit: float, states: np.ndarray, ends: np.ndarray, order: np.ndarray
) -> int:
    """A counting sort of the unclaimed inner pixels whose keys are under `limit`. Returns their number."""
    height, width = keys.shape
    found, count, scale = np.empty(keys.size, np.uint32), 0, (_LEVELS - 1) / limit
    for y in range(1, height - 1):
        row, row_states = keys[y, 1:], states[y, 1:]
        for x in range(width - 2):
            found[u64(count)] = y * width + x + 1
            count += (row_states[x] == _FREE) & (row[x] < limit)
    flat = keys.reshape(-1)
    for index in range(count):
        ends[u64(flat[found[index]] * scale) + u64(1)] += 1
    for level in range(_LEVELS):
        ends[level + 1] += ends[level]
    for index in range(count):
        bucket = u64(flat[found[index]] * scale)
        order[ends[bucket]] = found[index]
        ends[bucket] += 1
    return count


@kernel
def _thin(order: np.ndarray, width: int, states: np.ndarray, owners: np.ndarray, stack: np.ndarray) -> None:
    for index, first in enumerate(order):
        coming = order[u64(min(index + _LOOK_AHEAD, order.size - 1))]  # The order jumps about the image.
        prefetch_around(states, coming, width)
        prefetch_around(owners, coming, width)
        stack[0], size = first, 1
        while size:
            size -= 1
            pixel = np.int64(stack[u64(size)])
            claimed = kept = 0
            for bit in range(8):
                state = states[u64(pixel + _RING[bit, 0] * width + _RING[bit, 1])]
                claimed |= (state & 1) << bit
                kept |= state
            if not STAYS_CONNECTED[u64(claimed)]:
                states[u64(pixel)] = _KEPT
                continue
            side = -width if claimed & 2 else 1 if claimed & 8 else width if claimed & 32 else -1
            states[u64(pixel)], owners[u64(pixel)] = _CLAIMED, owners[u64(pixel + side)]
            if kept & _KEPT:  # Neighbours that had to stay may be free to go now.
                for bit in range(8):
                    other = u64(pixel + _RING[bit, 0] * width + _RING[bit, 1])
                    if states[other] == _KEPT:
                        states[other], stack[u64(size)] = _FREE, other
                        size += 1


def grown(claimed: np.ndarray, owners: np.ndarray, keys: np.ndarray, limit: float) -> np.ndarray:
    """The claimed area after it has taken every pixel that it can without joining two regions.

    Pixels are taken in the order of their float32 `keys`, which run from 0, and only those under `limit`.
    Each gets the owner of a claimed 4-neighbour, written into `owners`. What is left is the skeleton.
    """
    states = claimed.astype(np.uint8)
    order = np.empty(keys.size, np.uint32)
    count = _sort_by_key(keys, limit, states, np.zeros(_LEVELS + 1, np.uint32), order)
    _thin(order[:count], keys.shape[1], states.reshape(-1), owners.reshape(-1), np.empty(count, np.uint32))
    return states == _CLAIMED


@kernel
def _join_nearest(
    labels: np.ndarray, image: np.ndarray, means: np.ndarray, curves: np.ndarray, choices: np.ndarray
) -> None:
    height, width = labels.shape
    for index in range(len(curves)):
        y, x = curves[index] // width, curves[index] % width
        least = np.inf
        for near_y, near_x in ((y - 1, x), (y, x - 1), (y, x + 1), (y + 1, x)):
            if 0 <= near_y < height and 0 <= near_x < width and labels[near_y, near_x] >= 0:
                label, distance = labels[near_y, near_x], 0.0
                for channel in range(3):
                    distance += (image[y, x, channel] - means[channel, label]) ** 2
                if distance < least:
                    least, choices[index] = distance, label


def without_curves(labels: np.ndarray, image: np.ndarray) -> np.ndarray:
    """An unframed map in which each pixel labelled −1 has joined the 4-neighbour nearest in mean colour."""
    shifted = labels.reshape(-1) + np.int64(1)
    sums = [np.bincount(shifted, channel) for channel in image.reshape(-1, 3).T]
    means = np.ascontiguousarray((sums / np.maximum(np.bincount(shifted), 1))[:, 1:])
    labels, curves = labels.copy(), np.flatnonzero(labels < 0)
    while curves.size and means.size:  # A pixel at a crossing of curves waits for the second pass.
        choices = np.full(curves.size, -1, np.int32)
        _join_nearest(labels, image, means, curves, choices)
        labels.put(curves, choices)
        curves = curves[choices < 0]
    return labels
