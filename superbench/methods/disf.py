"""Dynamic and iterative spanning forest: grow minimax-path trees, keep the relevant seeds, and repeat."""

import math
from typing import Any

import numpy as np

from superbench.kernels.colour import lab_planes
from superbench.kernels.jit import inline, kernel
from superbench.kernels.topology import RING
from superbench.methods.base import Method
from superbench.methods.parameters import Parameter
from superbench.methods.shared.growing import (
    COST,
    Queue,
    absorb,
    dequeue,
    empty_queue,
    enqueue,
    framed_records,
    squared_difference,
)
from superbench.methods.shared.relevance import contrasts
from superbench.methods.shared.seeds import grid_seeds, grid_spacing

f32 = np.float32
u32: Any = np.uint32

_RING = np.array(RING)  # A loop over an array unrolls; one over a long tuple does not.


@inline
def _gradient(lab: np.ndarray, y: int, x: int) -> float:
    total = 0.0
    for dy, dx in RING:
        if 0 <= y + dy < lab.shape[1] and 0 <= x + dx < lab.shape[2]:
            for channel in range(3):
                total += abs(lab[channel, y, x] - lab[channel, y + dy, x + dx]) * (
                    0.5**0.5 if dy * dx else 1.0
                )
    return total


@kernel
def _move_to_least_gradient(lab: np.ndarray, seeds: np.ndarray) -> None:
    for seed in range(len(seeds)):
        y, x = seeds[seed, 0], seeds[seed, 1]
        least = _gradient(lab, y, x)
        for dy, dx in RING:
            if 0 <= y + dy < lab.shape[1] and 0 <= x + dx < lab.shape[2]:
                gradient = _gradient(lab, y + dy, x + dx)
                if gradient < least:
                    least, seeds[seed, 0], seeds[seed, 1] = gradient, y + dy, x + dx


def _first_seeds(lab: np.ndarray, nominal: int, k: int) -> np.ndarray:
    """At least K distinct seeds, as indices into the framed image."""
    height, width = lab.shape[1:]
    spacing = math.sqrt(grid_spacing((height, width), nominal) ** 2 + 0.5) + 0.5
    ys, xs = (np.arange(min(int(spacing / 2), size // 2), size, int(spacing)) for size in (height, width))
    seeds = grid_seeds(ys, xs)
    _move_to_least_gradient(lab, seeds)
    distinct = np.unique((seeds + 1) @ (width + 2, 1))
    if len(distinct) >= k:
        return distinct
    return (grid_seeds(np.arange(height), np.arange(width)) + 1) @ (width + 2, 1)


@kernel
def _grow(
    records: np.ndarray,
    shape: tuple[int, int],
    seeds: np.ndarray,
    labels: np.ndarray,
    sums: np.ndarray,
    queue: Queue,
    level: np.ndarray,
) -> None:
    """Costs are squared. Offers at the current cost, the usual tie, wait first-in first-out in `level`."""
    for seed in range(seeds.size):
        labels[seeds[seed]], records[seeds[seed], COST], level[seed] = seed, 0, seeds[seed]
    cursor, head, tail, stride = (0, 0), 0, seeds.size, shape[1] + 2
    for _ in range(shape[0] * shape[1]):
        if head < tail:
            pixel = level[u32(head)]
            head += 1
        else:
            pixel, cursor = dequeue(queue, cursor, records, labels, stride)
            head = tail = 0
        reached, tree = records[pixel, COST], u32(labels[pixel])
        mean = absorb(records, pixel, sums, tree)
        for i in range(8):
            near = u32(pixel + _RING[i, 0] * stride + _RING[i, 1])
            cost = max(squared_difference(records, near, mean), reached)
            if cost < records[near, COST]:
                records[near, COST], labels[near] = cost, tree
                if cost == reached:
                    level[u32(tail)] = near
                    tail += 1
                else:
                    cursor = enqueue(queue, cursor, cost, near)


def _most_relevant(labels: np.ndarray, sums: np.ndarray, keep: int) -> np.ndarray:
    """The trees with the greatest area times contrast, in their old order."""
    return np.sort(np.lexsort((sums[:, 3], sums[:, 3] * contrasts(labels, sums)))[-keep:])


def segment(lab: np.ndarray, k: int, seeds: int) -> np.ndarray:
    nominal = min(max(seeds, 2 * k), lab[0].size)
    roots = _first_seeds(lab, nominal, k)
    records = framed_records(lab)
    labels = np.full(records.shape[:2], -1, np.int32)
    level = np.empty(labels.size, u32)
    allowed = float(nominal)
    while True:
        sums, queue = np.zeros((len(roots), 4)), empty_queue(4 * labels.size)
        _grow(records.reshape(-1, 4), lab.shape[1:], roots, labels.reshape(-1), sums, queue, level)
        if len(roots) == k:
            return labels[1:-1, 1:-1]
        allowed /= math.e
        while allowed >= len(roots):
            allowed /= math.e
        roots = roots[_most_relevant(labels, sums, max(int(allowed), k))]
        records[1:-1, 1:-1, COST] = np.inf


METHOD = Method(
    title="DISF",
    prepare=lab_planes,
    segment=segment,
    parameters={
        "seeds": Parameter(
            8000, "The paper's N₀: the seeds to start from. Raised to 2K if lower.", minimum=1
        ),
    },
    differences="Paths of equal cost are taken first-in first-out; the authors' program leaves ties "
    "to its heap.",
)
