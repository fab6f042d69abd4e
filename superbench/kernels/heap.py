"""A min-heap for use inside kernels: an int64 array with room for every entry, and a size kept by the caller.

push(heap, size, pack(cost, pixel)); size += 1
pixel = value_of(pop(heap, size)); size -= 1
"""

import numpy as np

from superbench.kernels.jit import inline

u64 = np.uint64


@inline
def pack(cost: float | np.float32, value: int) -> int:
    """An entry that sorts by a cost of at least 0, rounded to float32, and then by a value in 0..2³²-1."""
    return int(np.int64(np.float32(cost).view(np.int32)) << 32 | np.int64(value))


@inline
def cost_of(entry: int) -> np.float32:
    """The cost in a packed entry."""
    return np.int32(entry >> 32).view(np.float32)


@inline
def value_of(entry: int) -> int:
    """The value in a packed entry."""
    return entry & 0xFFFFFFFF


@inline
def push(heap: np.ndarray, size: int, entry: int) -> None:
    """Add an entry to a heap that holds `size` of them."""
    while size > 0 and heap[u64((size - 1) >> 1)] > entry:
        heap[u64(size)] = heap[u64((size - 1) >> 1)]
        size = (size - 1) >> 1
    heap[u64(size)] = entry


@inline
def pop(heap: np.ndarray, size: int) -> int:
    """Remove and return the least entry of a heap that holds `size` of them."""
    least, last = heap[0], heap[u64(size - 1)]
    # The hole sinks to the bottom without an unpredictable branch; the last entry then rises from there.
    hole, child = 0, 1
    while child < size - 1:
        child += heap[u64(child + 1)] < heap[u64(child)]
        heap[u64(hole)] = heap[u64(child)]
        hole, child = child, 2 * child + 1
    push(heap, hole, last)
    return least
