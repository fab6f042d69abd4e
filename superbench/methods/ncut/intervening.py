"""Intervening-contour affinities: two pixels are as close as the strongest contour between them allows.

A graph's nodes are a sample of the pixels. Each is linked to everything in its square window.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from superbench.kernels.jit import inline, kernel
from superbench.kernels.simd import LANES, load, store, whole_lanes
from superbench.kernels.threads import over_range

f32, u64 = np.float32, np.uint64

FLOOR = f32(0.005)  # Added to every affinity, so that the graph stays connected.


class Sightlines(NamedTuple):
    """The straight lines from a window's centre as a tree, in which lines share the steps that they can."""

    offsets: np.ndarray  # Each step's flat offset from the centre. Step 0 is the centre.
    parents: np.ndarray  # The step before it.
    ends: np.ndarray  # For each pixel of the window, its line's last step.


def _sightlines(radius: int, stride: int) -> Sightlines:
    targets = np.indices((2 * radius + 1, 2 * radius + 1)).reshape(2, -1) - radius
    lengths = np.abs(targets).max(axis=0)
    ends, steps = np.zeros(lengths.size, np.int64), np.zeros((1, 2), np.int64)
    for along in range(1, radius + 1):
        going = lengths >= along
        dy, dx = np.rint(targets[:, going] * along / lengths[going]).astype(np.int64)
        new, shared = np.unique(np.column_stack([dy * stride + dx, ends[going]]), axis=0, return_inverse=True)
        ends[going] = len(steps) + shared.reshape(-1)
        steps = np.concatenate([steps, new])
    return Sightlines(
        steps[:, 0].copy(), steps[:, 1].astype(np.uint32), ends.astype(np.uint32).reshape(2 * radius + 1, -1)
    )


@inline
def _look_around(
    passage: np.ndarray, centre: int, offsets: np.ndarray, parents: np.ndarray, least: np.ndarray
) -> None:
    """The least passage along the line up to each step."""
    least[0] = passage[centre]
    for step in range(1, least.size):
        least[step] = min(least[parents[step]], passage[u64(centre + offsets[step])])


@kernel
def _link_nodes(
    passage: np.ndarray,
    node_at: np.ndarray,
    centres: np.ndarray,
    lines: Sightlines,
    row_starts: np.ndarray,
    partners: np.ndarray,
    weights: np.ndarray,
) -> None:
    offsets, parents, ends = lines
    least, count = np.empty(offsets.size, f32), 0
    for node in range(centres.size):
        _look_around(passage, centres[node], offsets, parents, least)
        least[0] = 0  # A strong loop would make a node on a contour a cluster of its own.
        for end in ends.reshape(-1):
            partner = node_at[u64(centres[node] + offsets[end])]
            partners[u64(count)], weights[u64(count)] = partner, least[end] + FLOOR
            count += partner >= 0
        row_starts[node + 1] = count


@kernel
def _spread_rows(
    start: int,
    stop: int,
    passage: np.ndarray,
    nodes: np.ndarray,
    lines: Sightlines,
    values: np.ndarray,
    means: np.ndarray,
) -> None:
    offsets, parents, ends = lines
    radius, (_, width, channels) = len(ends) // 2, means.shape
    least, totals = np.empty(offsets.size, f32), np.zeros((stop - start, width), f32)
    for node in range(len(nodes)):
        node_y, node_x = nodes[node, 0], nodes[node, 1]
        if not start - radius <= node_y < stop + radius:
            continue
        centre = (node_y + radius) * (width + 2 * radius) + node_x + radius
        _look_around(passage, centre, offsets, parents, least)
        for y in range(max(node_y - radius, start), min(node_y + radius + 1, stop)):
            for x in range(max(node_x - radius, 0), min(node_x + radius + 1, width)):
                weight = least[ends[u64(y - node_y + radius), u64(x - node_x + radius)]] + FLOOR
                totals[u64(y - start), u64(x)] += weight
                for channel in range(0, channels, LANES):
                    at = (y * width + x) * channels + channel
                    store(means, at, load(means, at) + weight * load(values, node * channels + channel))
    for y in range(start, stop):
        for x in range(width):
            scale = f32(1) / totals[y - start, x]
            for at in range((y * width + x) * channels, (y * width + x + 1) * channels, LANES):
                store(means, at, load(means, at) * scale)


class ContourGraph:
    """W_pq = the least `passage` on the straight line from p to q, plus `FLOOR`.

    `nodes` are distinct (y, x) pixels, and every pixel must have one within `radius` on both axes.
    """

    def __init__(self, passage: np.ndarray, nodes: np.ndarray, radius: int) -> None:
        self._shape, self._nodes, self._radius = passage.shape, nodes, radius
        self._passage = np.pad(passage, radius)
        self._lines = _sightlines(radius, self._passage.shape[1])

    def affinities(self) -> csr_array:
        """The symmetric matrix W among the nodes, whose diagonal is `FLOOR`."""
        count = len(self._nodes)
        centres = np.ravel_multi_index(tuple(self._nodes.T + self._radius), self._passage.shape)
        node_at = np.full(self._passage.size, -1, np.int32)
        node_at[centres] = np.arange(count)
        room = count * self._lines.ends.size + 1
        row_starts, partners, weights = (
            np.zeros(count + 1, np.int32),
            np.empty(room, np.int32),
            np.empty(room, f32),
        )
        _link_nodes(self._passage.reshape(-1), node_at, centres, self._lines, row_starts, partners, weights)
        one_way = csr_array(
            (weights[: row_starts[-1]], partners[: row_starts[-1]], row_starts), (count, count)
        )
        return (one_way + one_way.T) * f32(0.5)

    def spread(self, values: np.ndarray) -> np.ndarray:
        """For every pixel, the W-weighted mean of the nodes' (n, F) float32 values.

        The result is (H, W, F), with zero channels added to make F whole lanes.
        """
        values = np.pad(values, ((0, 0), (0, whole_lanes(values.shape[1]) - values.shape[1])))
        means = np.zeros((*self._shape, values.shape[1]), f32)
        over_range(
            _spread_rows, len(means), self._passage.reshape(-1), self._nodes, self._lines, values, means
        )
        return means
