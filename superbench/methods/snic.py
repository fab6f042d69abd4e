"""Simple non-iterative clustering: one pass of region growing under SLIC's distance."""

from typing import Any

import numpy as np

from superbench.kernels.colour import lab_planes
from superbench.kernels.jit import kernel
from superbench.methods.base import Method, Regularity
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
from superbench.methods.shared.seeds import centred_seeds, grid_seeds, grid_shape, grid_step

f32 = np.float32
u32: Any = np.uint32


def place_seeds(shape: tuple[int, ...], k: int) -> np.ndarray:
    """The authors' grid: of the steps S and S − 1, the one whose count is closer to K.

    Where that misses K, the seeds are the middles of equal cells.
    """
    usual = grid_step(shape, k)

    def count(step: int) -> int:
        return max(shape[0] // step, 1) * max(shape[1] // step, 1)

    def along(length: int) -> np.ndarray:
        margin = min(usual, length) // 2
        return np.arange(margin, min(length - margin + 1, length), step)

    step = min(usual, max(usual - 1, 1), key=lambda step: abs(count(step) - k))
    seeds = grid_seeds(along(shape[0]), along(shape[1]))[: count(step)]
    return seeds if abs(len(seeds) - k) <= k / 100 else centred_seeds(shape, *grid_shape(shape, k))


@kernel
def _grow(
    records: np.ndarray,
    shape: tuple[int, int],
    seeds: np.ndarray,
    weight: f32,
    labels: np.ndarray,
    sums: np.ndarray,
    queue: Queue,
) -> None:
    """Only a pixel's best offer can win, so a worse one is never queued."""
    cursor, stride = (0, 0), shape[1] + 2
    offered, costs = np.empty(4, u32), np.empty(4, f32)
    for label in range(seeds.size):
        labels[seeds[label]], records[seeds[label], COST] = label, 0
        cursor = enqueue(queue, cursor, f32(0), u32(seeds[label]))
    for _ in range(shape[0] * shape[1]):
        pixel, cursor = dequeue(queue, cursor, records, labels, stride)
        region = u32(labels[pixel])
        mean = absorb(records, pixel, sums, region)
        y, x = pixel // u32(stride), pixel % u32(stride)
        sums[region, 4] += y
        sums[region, 5] += x
        share = 1 / sums[region, 3]
        down, right = f32(y - sums[region, 4] * share), f32(x - sums[region, 5] * share)
        count = 0
        for dy, dx in ((0, -1), (-1, 0), (0, 1), (1, 0)):
            near = u32(pixel + dy * stride + dx)
            cost = squared_difference(records, near, mean)
            cost += weight * ((down + f32(dy)) ** 2 + (right + f32(dx)) ** 2)
            # Listing the better offers first spares branches that cannot be predicted.
            offered[u32(count)], costs[u32(count)] = near, cost
            count += cost < records[near, COST]
        for i in range(count):
            near, cost = offered[i], costs[i]
            records[near, COST], labels[near] = cost, region
            cursor = enqueue(queue, cursor, cost, near)


def segment(lab: np.ndarray, k: int, compactness: float) -> np.ndarray:
    shape = lab.shape[1:]
    seeds = (place_seeds(shape, k) + 1) @ (shape[1] + 2, 1)
    records = framed_records(lab)
    labels = np.zeros(records.shape[:2], np.int32)
    weight = f32(compactness**2 * len(seeds) / lab[0].size)
    sums, queue = np.zeros((len(seeds), 6)), empty_queue(3 * labels.size)
    _grow(records.reshape(-1, 4), shape, seeds, weight, labels.reshape(-1), sums, queue)
    return labels[1:-1, 1:-1]


METHOD = Method(
    title="SNIC",
    prepare=lab_planes,
    segment=segment,
    parameters={
        "compactness": Parameter(
            18.0, "The paper's m: the Lab distance that counts as much as one grid step.", maximum=1e6
        ),
    },
    regularity=Regularity("compactness", 0.5),
    differences="Where the authors' grid of whole steps misses K by over 1 %, the seeds are spread evenly.",
    version=2,
)
