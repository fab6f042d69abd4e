"""Cheapest paths between the junctions of a lattice, for RPS."""

import math

import numpy as np

from superbench.kernels.heap import cost_of, pack, pop, push, value_of
from superbench.kernels.jit import helper, kernel
from superbench.kernels.threads import over_range

f32, u64 = np.float32, np.uint64

# A step costs this much more, relatively, per pixel from the straight line. It only breaks ties.
_STRAY_COST = 1e-3


@helper
def _search(
    box: np.ndarray, from_y: int, from_x: int, to_y: int, to_x: int, costs: np.ndarray, heap: np.ndarray
) -> np.ndarray:
    """Dijkstra's search in `box`. Returns each node's predecessor, on a grid with a frame of one node."""
    height, width = box.shape
    stride = width + 2
    previous = np.empty((height + 2) * stride, np.int32)
    strengths, tolls = np.zeros(previous.size, f32), np.zeros(previous.size, f32)
    stray = _STRAY_COST / max(math.hypot(to_y - from_y, to_x - from_x), 1.0)
    for node in range(previous.size):
        costs[node] = -1  # No offer beats this, so the frame needs no test.
    for y in range(height):
        for x in range(width):
            at = u64((y + 1) * stride + x + 1)
            costs[at], strengths[at] = np.inf, box[y, x]
            tolls[at] = 1 + stray * abs((y - from_y) * (to_x - from_x) - (x - from_x) * (to_y - from_y))
    source, target = (from_y + 1) * stride + from_x + 1, (to_y + 1) * stride + to_x + 1
    costs[source], previous[source], heap[0], size = 0, -1, pack(0.0, source), 1
    while size:
        entry = pop(heap, size)
        size -= 1
        node, cost = value_of(entry), cost_of(entry)
        if node == target:
            break
        if cost > costs[u64(node)]:
            continue
        for other in (node - stride, node - 1, node + 1, node + stride):
            offer = cost + tolls[u64(other)] / (f32(1) + strengths[u64(node)] + strengths[u64(other)])
            if offer < costs[u64(other)]:
                costs[u64(other)], previous[u64(other)] = offer, node
                push(heap, size, pack(offer, other))
                size += 1
    return previous


@kernel
def _trace_curves(
    start: int, stop: int, strengths: np.ndarray, curves: np.ndarray, margin: int, extents: np.ndarray
) -> None:
    for curve in range(start, stop):
        for link in range(curves.shape[1] - 1):
            from_y, from_x = curves[curve, link, 0], curves[curve, link, 1]
            to_y, to_x = curves[curve, link + 1, 0], curves[curve, link + 1, 1]
            top, left = max(min(from_y, to_y) - margin, 0), max(min(from_x, to_x) - margin, 0)
            box = strengths[top : max(from_y, to_y) + margin + 1, left : max(from_x, to_x) + margin + 1]
            stride = box.shape[1] + 2
            nodes = (box.shape[0] + 2) * stride
            costs, heap = np.empty(nodes, f32), np.empty(4 * nodes, np.int64)
            previous = _search(box, from_y - top, from_x - left, to_y - top, to_x - left, costs, heap)
            node = (to_y - top + 1) * stride + to_x - left + 1
            while node >= 0:
                y, x = top + node // stride - 1, left + node % stride - 1
                extents[curve, y] = max(extents[curve, y], x)
                node = previous[node]


@kernel
def _number_strips(extents: np.ndarray, strips: np.ndarray) -> None:
    for y in range(len(strips)):
        done = 0
        for curve in range(len(extents)):
            for x in range(done, extents[curve, y] + 1):
                strips[y, x] = curve
            done = max(done, extents[curve, y] + 1)


def strips_between(strengths: np.ndarray, curves: np.ndarray, margin: int) -> np.ndarray:
    """For each pixel, the least number of a curve at or to the right of it. The right border comes last.

    `curves` holds the (y, x) junctions of each top-to-bottom curve. They are joined by the cheapest
    4-connected paths within their bounding box grown by `margin`; a step p → q costs 1/(1 + E_p + E_q).
    """
    extents = np.full((len(curves), len(strengths)), -1, np.int32)
    strengths, curves = np.ascontiguousarray(strengths), np.ascontiguousarray(curves)
    over_range(_trace_curves, len(curves), strengths, curves, margin, extents)
    strips = np.full(strengths.shape, len(curves), np.int32)
    _number_strips(extents, strips)
    return strips
