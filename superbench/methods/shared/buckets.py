"""A queue of pixels with whole-number priorities that never fall, first in and first out among equals.

Each bucket is a chain of chunks. A chunk fills one cache line, and its last slot says where the next starts.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from superbench.kernels.jit import inline

u64 = np.uint64

_CHUNK = 16
_LINK = _CHUNK - 1


class Buckets(NamedTuple):
    slots: NDArray[np.uint32]  # Bucket b starts with chunk b.
    ends: NDArray[np.uint32]  # Each bucket's next free slot, and last of all the next free chunk's first.


def empty_buckets(count: int, capacity: int) -> Buckets:
    """Buckets 0..count-1, for that many entries in all. Reading starts at bucket 0 and slot 0."""
    slots = np.empty(_CHUNK * (count + capacity // _LINK + 2), np.uint32)
    return Buckets(slots, np.arange(count + 1, dtype=np.uint32) * np.uint32(_CHUNK))


@inline
def put(buckets: Buckets, bucket: int, pixel: int) -> None:
    """Add a pixel to the bucket that is being read, or to a later one."""
    slots, ends = buckets
    slot = ends[u64(bucket)]
    slots[slot] = pixel
    following = slot + 1
    if following & _LINK == _LINK:
        slots[u64(following)] = following = ends[-1]
        ends[-1] += _CHUNK
    ends[u64(bucket)] = following


@inline
def first_slot(bucket: int) -> int:
    """Where a bucket starts. It ends at its entry of `ends`."""
    return bucket * _CHUNK


@inline
def read_slot(buckets: Buckets, slot: int) -> tuple[int, int]:
    """A slot's pixel, and its bucket's next slot."""
    slots = buckets.slots
    pixel = np.int64(slots[u64(slot)])
    slot += 1
    return int(pixel), int(np.int64(slots[u64(slot)])) if slot & _LINK == _LINK else slot


@inline
def take(buckets: Buckets, bucket: int, slot: int) -> tuple[int, int, int]:
    """The next pixel, its bucket, and the slot from which to read on. There must be one."""
    while slot == buckets.ends[u64(bucket)]:
        bucket += 1
        slot = first_slot(bucket)
    pixel, slot = read_slot(buckets, slot)
    return pixel, bucket, slot


@inline
def upcoming(buckets: Buckets, slot: int) -> int:
    """A pixel that is probably taken soon, for prefetching. Near the end of a chunk it is any number."""
    return int(np.int64(buckets.slots[u64(slot + 3)]))
