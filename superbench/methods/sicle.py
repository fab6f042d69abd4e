"""Superpixels through iterative clearcutting: grow a forest, keep the relevant seeds, and repeat."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from superbench.kernels.colour import lab_planes
from superbench.kernels.jit import kernel
from superbench.kernels.simd import prefetch
from superbench.kernels.topology import RING
from superbench.methods.base import Method, Parameter
from superbench.methods.shared.buckets import Buckets, empty_buckets, put, take, upcoming
from superbench.methods.shared.growing import add_to_mean, framed_records, squared_difference
from superbench.methods.shared.relevance import contrasts
from superbench.methods.shared.seeds import grid_seeds, grid_spacing

f32 = np.float32
u64: Any = np.uint64

_RING = np.array(RING)
_STEPS_PER_UNIT = 16  # Costs are rounded down to sixteenths of a Lab unit.
_UNREACHED = 300 * _STEPS_PER_UNIT  # No two colours of sRGB are 300 units apart.


def first_seeds(shape: tuple[int, ...], count: int, sampling: str, seed: int) -> NDArray[np.int64]:
    """At least `count` distinct pixels, as indices into the framed image."""
    height, width = shape
    if sampling == "random":
        chosen = np.sort(np.random.default_rng(seed).choice(height * width, count, replace=False))
        seeds = np.column_stack(np.divmod(chosen, width))
    else:
        for step in range(int(grid_spacing(shape, count)), 0, -1):
            seeds = grid_seeds(*(np.arange(min(step, size) // 2, size, step) for size in shape))
            if len(seeds) >= count:
                break
    return (seeds + 1) @ (width + 2, 1)


@kernel
def _grow(
    records: NDArray[f32],
    shape: tuple[int, int],
    seeds: NDArray[np.int64],
    dynamic: bool,
    costs: NDArray[np.int16],
    labels: NDArray[np.int32],
    sums: NDArray[np.float64],
    buckets: Buckets,
) -> None:
    """The image foresting transform, where a path costs its greatest distance from its tree's colour.

    A finished pixel costs no more than the current one, so nothing else need mark it.
    """
    for tree in range(seeds.size):
        labels[seeds[tree]], costs[seeds[tree]] = tree, 0
        put(buckets, 0, seeds[tree])
    reached = slot = 0
    stride, open_pixels = shape[1] + 2, np.empty(9, np.int64)
    for _ in range(shape[0] * shape[1]):
        pixel = 0  # A corner of the frame.
        while costs[u64(pixel)] != reached:
            pixel, reached, slot = take(buckets, reached, slot)
            for row in range(-1, 2):
                soon = upcoming(buckets, slot) + row * stride
                prefetch(records, 4 * soon)
                prefetch(costs, soon)
                prefetch(labels, soon)
        tree = labels[u64(pixel)]
        colour = add_to_mean(records, u64(pixel), sums, u64(tree))
        if not dynamic:
            root = u64(seeds[u64(tree)])
            colour = records[root, 0], records[root, 1], records[root, 2]
        # Listed first, as a branch for each neighbour cannot be predicted. A root's offers never improve.
        count = 0
        for i in range(8):
            near = open_pixels[u64(count)] = pixel + _RING[i, 0] * stride + _RING[i, 1]
            count += (costs[u64(near)] > reached) & (dynamic | (labels[u64(near)] != tree))
        for i in range(count):
            near = open_pixels[i]
            distance = np.sqrt(squared_difference(records, u64(near), colour))
            cost = max(int(distance * f32(_STEPS_PER_UNIT)), reached)
            if cost < costs[u64(near)]:
                costs[u64(near)], labels[u64(near)] = cost, tree
                put(buckets, cost, near)


def forest(
    records: NDArray[f32], seeds: NDArray[np.int64], dynamic: bool
) -> tuple[NDArray[np.int32], NDArray[np.float64]]:
    """The labels in a frame of −1, and each tree's colour sums and area."""
    labels, costs = (np.full(records.shape[:2], -1, kind) for kind in (np.int32, np.int16))
    costs[1:-1, 1:-1] = _UNREACHED
    shape = labels[1:-1, 1:-1].shape
    sums, buckets = np.zeros((len(seeds), 4)), empty_buckets(_UNREACHED, 5 * labels.size)
    _grow(records.reshape(-1, 4), shape, seeds, dynamic, costs.ravel(), labels.ravel(), sums, buckets)
    return labels, sums


def relevances(labels: NDArray[np.int32], sums: NDArray[np.float64], criterion: str) -> NDArray[np.float64]:
    """V: a tree's size, its least or greatest contrast with a neighbour, or the product of the two."""
    sizes = sums[:, 3] if "size" in criterion else np.ones(len(sums))
    return sizes if criterion == "size" else sizes * contrasts(labels, sums, greatest="max" in criterion)


def prepare(image: NDArray[np.uint8]) -> NDArray[f32]:
    return framed_records(lab_planes(image, remove_gamma=False))


def segment(
    records: NDArray[f32],
    k: int,
    seeds: int,
    forests: int,
    sampling: str,
    dynamic: bool,
    relevance: str,
    seed: int,
) -> NDArray[np.int32]:
    height, width = records[1:-1, 1:-1].shape[:2]
    roots = first_seeds((height, width), min(max(seeds, 2 * k), height * width), sampling, seed)
    schedule = {max(k, int(len(roots) ** (1 - i / (forests - 1)) + 0.5)) for i in range(1, forests)}
    labels, sums = forest(records, roots, dynamic)
    for keep in sorted(schedule - {len(roots)}, reverse=True):
        # Among equals, as on flat ground, the larger tree stays.
        order = np.lexsort((-sums[:, 3], -relevances(labels, sums, relevance)))
        roots = roots[np.sort(order[:keep])]
        labels, sums = forest(records, roots, dynamic)
    return labels[1:-1, 1:-1]


METHOD = Method(
    title="SICLE",
    prepare=prepare,
    segment=segment,
    parameters={
        "seeds": Parameter(
            3000, "The paper's N₀: the seeds to start from. Raised to 2K if lower.", minimum=1
        ),
        "forests": Parameter(5, "The paper's Ω: the most forests to grow.", minimum=2, maximum=1000),
        "sampling": Parameter("random", "Where the first seeds lie.", choices=("random", "grid")),
        "dynamic": Parameter(False, "Measure colours from a tree's running mean instead of its seed."),
        "relevance": Parameter(
            "size-min-contrast",
            "What keeps a seed: its tree's size, its least or greatest contrast with a neighbour, or both.",
            choices=("size-min-contrast", "size-max-contrast", "min-contrast", "max-contrast", "size"),
        ),
        "seed": Parameter(0, "Seeds the random sampling.", maximum=2**32 - 1),
    },
    differences="Takes no saliency map. Costs are rounded down to sixteenths of a Lab unit, and equal ones "
    "are taken first-in first-out. Colours come from RGB, where the authors' program passes "
    "through 8-bit YCbCr.",
)
