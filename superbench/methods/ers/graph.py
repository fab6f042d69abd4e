"""The pixel graph, and what choosing an edge adds to the entropy rate of a random walk on it.

An edge that is not chosen gives its weight w to a loop at each of its ends. With f(t) = t ln t and the loop
masses ℓ, choosing the edge (p, q) raises the entropy rate in proportion to

    E = f(ℓ_p) − f(ℓ_p − w) + f(ℓ_q) − f(ℓ_q − w) − 2 f(w)
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import xlogy

from superbench.kernels.jit import inline, kernel
from superbench.kernels.topology import PAIR_STEPS

NO_EDGE = -1
_MASS, _TERM = 0, 1  # The columns of a table of t and f(t).
_DISTANCES = 3 * 255 + 1

at = np.uintp


class Graph(NamedTuple):
    """Edge 4p + i leads from pixel p along `PAIR_STEPS[i]`."""

    shape: tuple[int, int]
    steps: NDArray[np.int64]  # `PAIR_STEPS` in pixel numbers.
    kinds: NDArray[np.int16]  # Each edge's row of `weights`, or `NO_EDGE`.
    weights: NDArray[np.float64]  # w and f(w) for each colour distance, straight and then diagonal.
    loops: NDArray[np.float64]  # ℓ and f(ℓ) for each pixel.
    first_rises: NDArray[np.float32]  # Each edge's E before any is chosen.


@inline
def _x_log_x(value: float) -> float:
    return value * math.log(value) if value > 0 else 0.0


@inline
def ends(graph: Graph, edge: int) -> tuple[int, int]:
    """The two pixels of an edge."""
    return edge >> 2, (edge >> 2) + graph.steps[at(edge & 3)]


@inline
def entropy_rise(graph: Graph, edge: int) -> float:
    """E. As in the authors' program, it is 0 if the edge has no weight, or all that is left in a loop."""
    (p, q), kind, loops = ends(graph, edge), at(graph.kinds[at(edge)]), graph.loops
    weight = graph.weights[kind, _MASS]
    left_p, left_q = loops[at(p), _MASS] - weight, loops[at(q), _MASS] - weight
    known = loops[at(p), _TERM] + loops[at(q), _TERM] - 2 * graph.weights[kind, _TERM]
    rise = known - _x_log_x(left_p) - _x_log_x(left_q)
    return rise if min(weight, left_p, left_q) > 0 else 0.0


@inline
def choose(graph: Graph, edge: int) -> None:
    """Take an edge's weight out of the loops at its ends."""
    for pixel in ends(graph, edge):
        mass = graph.loops[at(pixel), _MASS] - graph.weights[at(graph.kinds[at(edge)]), _MASS]
        graph.loops[at(pixel), _MASS], graph.loops[at(pixel), _TERM] = mass, _x_log_x(mass)


@kernel
def _connect(colours: NDArray[np.uint8], directions: int, graph: Graph) -> None:
    """Fill in `kinds` and `loops`."""
    (height, width), loops = graph.shape, graph.loops
    for y in range(height):
        for direction in range(directions):
            dy, dx = PAIR_STEPS[direction]
            if y + dy == height:
                continue
            for p in range(y * width + max(-dx, 0), (y + 1) * width - max(dx, 0)):
                q, kind = p + dy * width + dx, _DISTANCES * abs(dy * dx)
                for channel in range(3):
                    kind += int(abs(np.int64(colours[at(p), channel]) - np.int64(colours[at(q), channel])))
                graph.kinds[at(4 * p + direction)] = kind
                loops[at(p), _MASS] += graph.weights[at(kind), _MASS]
                loops[at(q), _MASS] += graph.weights[at(kind), _MASS]
    for pixel in range(len(loops)):
        loops[pixel, _TERM] = _x_log_x(loops[pixel, _MASS])


@kernel
def _measure_rises(graph: Graph) -> None:
    for edge in range(graph.kinds.size):
        if graph.kinds[edge] != NO_EDGE:
            graph.first_rises[edge] = entropy_rise(graph, edge)


def build_graph(image: NDArray[np.uint8], sigma: float, diagonals: bool) -> Graph:
    """Edges weigh w = exp(−d² / 2(3σ)²), where d = |ΔR| + |ΔG| + |ΔB|, times √2 on a diagonal."""
    height, width = image.shape[:2]
    distances = np.outer([1, math.sqrt(2)], np.arange(_DISTANCES)).ravel()
    weights = np.exp(-(distances**2) / (2 * (3 * sigma) ** 2))
    graph = Graph(
        shape=(height, width),
        steps=np.array([dy * width + dx for dy, dx in PAIR_STEPS]),
        kinds=np.full(4 * height * width, NO_EDGE, np.int16),
        weights=np.column_stack([weights, xlogy(weights, weights)]),
        loops=np.zeros((height * width, 2)),
        first_rises=np.zeros(4 * height * width, np.float32),
    )
    _connect(image.reshape(-1, 3), 4 if diagonals else 2, graph)
    _measure_rises(graph)
    return graph
