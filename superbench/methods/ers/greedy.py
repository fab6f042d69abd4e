"""The greedy search. With f(t) = t ln t, an edge between regions of a and b pixels gains

    E − c·B,    B = f(a + b) − f(a) − f(b),    c = λ′ K E_max / (N − 2)

where E_max is the greatest E at the start. Gains never rise, so an old gain is an upper bound, and an edge
needs a new one only when its turn comes. The paper keeps all edges in one heap. Here they wait in buckets of
nearly equal gain, and only the best bucket is put in a heap. The order is the same.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import xlogy

from superbench.kernels import heap
from superbench.kernels.jit import inline, kernel
from superbench.kernels.simd import prefetch
from superbench.kernels.unionfind import find
from superbench.methods.ers.buckets import Buckets, drain, empty_buckets, put
from superbench.methods.ers.graph import NO_EDGE, Graph, choose, ends, entropy_rise

_BUCKETS_PER_SIDE = 16  # Times √N. More buckets make smaller heaps, but scatter the writes.
_LEAST_RISE = 1e-30  # Stands for E_max where no edge has a weight, so that sizes decide.
_ROUNDING = 1e-6  # More than the share of E_max that float32 loses.
_LOOK_AHEAD = 8  # In edges.

at = np.uintp


class _Regions(NamedTuple):
    parents: NDArray[np.int32]  # A union-find forest over the pixels.
    sizes: NDArray[np.int32]  # Valid at its roots.


class _Ranking(NamedTuple):
    """Turns gains into ranks, which start at 0 for E_max. A rank's whole part is its bucket."""

    greatest_rise: float  # E_max.
    penalties: NDArray[np.float64]  # c·f(n) for n = 0..N.
    scale: float  # Buckets per unit of gain.


@inline
def _roots(graph: Graph, regions: _Regions, edge: int) -> tuple[int, int]:
    p, q = ends(graph, edge)
    return find(regions.parents, p), find(regions.parents, q)


@inline
def _rank(graph: Graph, regions: _Regions, ranking: _Ranking, edge: int, roots: tuple[int, int]) -> float:
    a, b, penalties = regions.sizes[at(roots[0])], regions.sizes[at(roots[1])], ranking.penalties
    gain = entropy_rise(graph, edge) - (penalties[at(a + b)] - penalties[at(a)] - penalties[at(b)])
    return (ranking.greatest_rise - gain) * ranking.scale


@inline
def _unite(regions: _Regions, roots: tuple[int, int]) -> None:
    sizes = regions.sizes
    large, small = roots if sizes[at(roots[0])] >= sizes[at(roots[1])] else (roots[1], roots[0])
    regions.parents[at(small)] = large
    sizes[at(large)] += sizes[at(small)]


@inline
def _prefetch(graph: Graph, regions: _Regions, edges: NDArray[np.int32], unseen: int) -> None:
    """A bucket's edges lie all over the image, so each would wait for its pixels, then for their parents."""
    soon = int(edges[at(max(unseen - _LOOK_AHEAD, 0))])
    later = int(edges[at(max(unseen - 2 * _LOOK_AHEAD, 0))])
    prefetch(graph.kinds, later)
    for pixel in ends(graph, later):
        prefetch(graph.loops, 2 * pixel)
        prefetch(regions.parents, pixel)
    for pixel in ends(graph, soon):
        prefetch(regions.parents, regions.parents[at(pixel)])
        prefetch(regions.sizes, regions.parents[at(pixel)])


@kernel
def _fill(buckets: Buckets, graph: Graph, ranking: _Ranking) -> None:
    """An edge may wait in too early a bucket, but never in too late a one."""
    lead = ranking.greatest_rise * (1 - _ROUNDING) + ranking.penalties[2]
    for edge in range(graph.kinds.size):
        if graph.kinds[edge] != NO_EDGE:
            rank = (lead - graph.first_rises[edge]) * ranking.scale
            put(buckets, int(min(max(rank, 0.0), buckets.tails.size - 1)), edge)


@kernel
def _join(graph: Graph, regions: _Regions, ranking: _Ranking, buckets: Buckets, joins: int) -> None:
    edges, queue = np.empty(graph.kinds.size, np.int32), np.empty(graph.kinds.size, np.int64)
    last = buckets.tails.size - 1  # It takes all lower gains too.
    for bucket in range(last + 1):
        unseen, queued = drain(buckets, bucket, edges), 0
        # The bucket's edges are all ranked anew. Only then can the top of the heap be the best of all.
        while joins and (unseen or queued):
            from_heap = unseen == 0
            if from_heap:
                edge = heap.value_of(heap.pop(queue, queued))
                queued -= 1
            else:
                unseen -= 1
                edge = int(edges[at(unseen)])
                _prefetch(graph, regions, edges, unseen)
            roots = _roots(graph, regions, edge)
            if roots[0] == roots[1]:
                continue
            rank = _rank(graph, regions, ranking, edge, roots)
            entry, due = heap.pack(max(rank - bucket, 0.0), edge), int(min(rank, last))
            if due > bucket:
                put(buckets, due, edge)
            elif from_heap and (queued == 0 or entry < queue[0]):
                choose(graph, edge)
                _unite(regions, roots)
                joins -= 1
            else:
                heap.push(queue, queued, entry)
                queued += 1
    for pixel in range(regions.parents.size):
        regions.parents[pixel] = find(regions.parents, pixel)


def join_regions(graph: Graph, k: int, balance: float) -> NDArray[np.int32]:
    """Exactly K connected regions, each labelled by one of its pixels."""
    pixels = len(graph.loops)
    greatest_rise = max(float(graph.first_rises.max()), _LEAST_RISE)
    sizes = np.arange(pixels + 2.0)
    penalties = xlogy(sizes, sizes) * (balance * k * greatest_rise / max(pixels - 2, 1))
    buckets = empty_buckets(_BUCKETS_PER_SIDE * math.isqrt(pixels), graph.kinds.size)
    # On photographs the search ends before gains have fallen by this much.
    span = greatest_rise * (1.25 + 2 * balance)
    ranking = _Ranking(greatest_rise, penalties, buckets.tails.size / span)
    regions = _Regions(np.arange(pixels, dtype=np.int32), np.ones(pixels, np.int32))
    _fill(buckets, graph, ranking)
    _join(graph._replace(loops=graph.loops.copy()), regions, ranking, buckets, pixels - k)
    return regions.parents.reshape(graph.shape)
