"""The working arrays and the priority queue of methods that grow regions from seeds in order of cost.

The queue is exact, but only its cheapest entries are in a heap. The rest wait unsorted in buckets, by the
leading bits of their cost, and most are out of date before their bucket's turn comes.
"""

from typing import Any, NamedTuple

import numpy as np

from superbench.kernels.heap import pack, pop, push, value_of
from superbench.kernels.jit import inline
from superbench.kernels.simd import prefetch, prefetch_around
from superbench.methods.shared.buckets import Buckets, empty_buckets, first_slot, put, read_slot

f32 = np.float32
u32: Any = np.uint32

COST = 3  # The column of a pixel's record that follows its colour.
SETTLED = f32(-1)  # The cost of a pixel that has its final label. No offer can beat it.
_BUCKET_SHIFT = 14

# The heap's size, and the last bucket that was moved to the heap.
Cursor = tuple[int, int]


class Queue(NamedTuple):
    heap: np.ndarray
    buckets: Buckets


def empty_queue(capacity: int) -> Queue:
    """A queue for that many offers in all. Its cursor starts as (0, 0)."""
    return Queue(np.empty(capacity, np.int64), empty_buckets(1 << (31 - _BUCKET_SHIFT), capacity))


def framed_records(colours: np.ndarray) -> np.ndarray:
    """(3, H, W) colours as (H + 2, W + 2, 4) float32: a pixel's colour, then its best cost so far.

    Growth jumps about the image, so one pixel's values share a cache line. The frame is settled.
    """
    records = np.full((colours.shape[1] + 2, colours.shape[2] + 2, 4), SETTLED)
    for channel, values in enumerate((*colours, np.inf)):
        records[1:-1, 1:-1, channel] = values
    return records


@inline
def add_to_mean(records: np.ndarray, pixel: int, sums: np.ndarray, region: int) -> tuple[f32, ...]:
    """A region's mean colour with one more pixel. `sums` starts with the colours and the size."""
    for channel in range(3):
        sums[region, channel] += records[pixel, channel]
    sums[region, 3] += 1
    share = 1 / sums[region, 3]
    return f32(sums[region, 0] * share), f32(sums[region, 1] * share), f32(sums[region, 2] * share)


@inline
def absorb(records: np.ndarray, pixel: int, sums: np.ndarray, region: int) -> tuple[f32, ...]:
    """Settle a pixel and return its region's new mean colour."""
    records[pixel, COST] = SETTLED
    return add_to_mean(records, pixel, sums, region)


@inline
def squared_difference(records: np.ndarray, pixel: int, colour: tuple[f32, ...]) -> f32:
    """The squared distance of a pixel's colour from another."""
    first, second = records[pixel, 0] - colour[0], records[pixel, 1] - colour[1]
    return first * first + second * second + (records[pixel, 2] - colour[2]) ** 2


@inline
def enqueue(queue: Queue, cursor: Cursor, cost: f32, pixel: int) -> Cursor:
    """Queue a pixel whose record has just taken this lower cost."""
    (heap, buckets), (size, opened) = queue, cursor
    bucket = u32(f32(cost).view(np.int32) >> _BUCKET_SHIFT)
    if bucket <= opened:
        push(heap, size, pack(cost, pixel))
        size += 1
    else:
        put(buckets, bucket, pixel)
    return size, opened


@inline
def dequeue(
    queue: Queue, cursor: Cursor, records: np.ndarray, labels: np.ndarray, stride: int
) -> tuple[int, Cursor]:
    """The unsettled pixel of least cost, and of lowest index among equals. One must be queued."""
    (heap, buckets), (size, opened) = queue, cursor
    pixel = u32(0)  # A corner of the frame.
    while records[pixel, COST] == SETTLED:
        if size:
            pixel = u32(value_of(pop(heap, size)))
            size -= 1
            continue
        opened += 1
        # A bucket's pixels lie all over the image. The empty heap lists them while their records arrive.
        slot, listed = first_slot(opened), 0
        while slot != buckets.ends[u32(opened)]:
            heap[u32(listed)], slot = read_slot(buckets, slot)
            prefetch(records, heap[u32(listed)] * records.shape[1])
            listed += 1
        for index in range(listed):
            waiting = u32(heap[index])
            if records[waiting, COST] != SETTLED:
                prefetch_around(labels, waiting, stride)
                prefetch_around(records, waiting, stride, records.shape[1])
                push(heap, size, pack(records[waiting, COST], waiting))
                size += 1
    return pixel, (size, opened)
