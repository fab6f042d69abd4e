"""Numbered buckets of edges, which grow and shrink within one fixed pool."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from superbench.kernels.jit import helper, inline

_CHUNK = 64

at = np.uintp


class Buckets(NamedTuple):
    """A bucket is a chain of chunks, newest first. A chunk's first slot says where the next one ends.

    Spare chunks are chained by where they start, from slot 0 of the pool.
    """

    pool: NDArray[np.int32]
    tails: NDArray[np.int32]  # Where each bucket's newest chunk ends, or 0 if it has none.


def empty_buckets(count: int, capacity: int) -> Buckets:
    """Buckets that together hold up to `capacity` edges at a time."""
    chunks = capacity // (_CHUNK - 1) + count + 2
    pool = np.empty(chunks * _CHUNK, np.int32)
    pool[::_CHUNK] = np.arange(1, chunks + 1) * _CHUNK
    return Buckets(pool, np.zeros(count, np.int32))


@inline
def put(buckets: Buckets, bucket: int, edge: int) -> None:
    """Add an edge to a bucket."""
    pool, tail = buckets.pool, at(buckets.tails[at(bucket)])
    if tail % at(_CHUNK) == 0:
        spare = at(pool[0])
        pool[0], pool[spare] = pool[spare], tail
        tail = spare + at(1)
    pool[tail], buckets.tails[at(bucket)] = edge, tail + at(1)


@helper
def drain(buckets: Buckets, bucket: int, edges: NDArray[np.int32]) -> int:
    """Move a bucket's edges to the start of `edges`, and return their number."""
    pool, tail, count = buckets.pool, np.int64(buckets.tails[bucket]), 0
    while tail:
        head = (tail - 1) // _CHUNK * _CHUNK
        for slot in range(tail - 1, head, -1):
            edges[at(count)] = pool[at(slot)]
            count += 1
        tail = np.int64(pool[head])
        pool[head], pool[0] = pool[0], head
    buckets.tails[bucket] = 0
    return count
