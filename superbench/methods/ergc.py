"""Eikonal-based region growing: fronts march from seeds, slowed by colours unlike their region's mean."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from superbench.kernels.colour import lab_planes
from superbench.kernels.jit import inline, kernel
from superbench.kernels.simd import prefetch
from superbench.methods.base import Method, Parameter, Regularity
from superbench.methods.shared.buckets import Buckets, empty_buckets, put, take, upcoming
from superbench.methods.shared.growing import COST, add_to_mean, framed_records, squared_difference
from superbench.methods.shared.seeds import centred_seeds, grid_shape

f32 = np.float32
u64: Any = np.uint64

_TIME = COST  # A pixel's arrival time U, with the sign bit set once it is final.
_BUCKET_SHIFT = 16  # A bucket holds the times that share their exponent and 7 leading bits.
_HIGHEST_COMPACTNESS = 1e9  # Colour has long ceased to count, and F² still fits float32.
# In the order in which they may win: left, up, right, down, and then the diagonals.
_MOVES = np.array([(0, -1), (-1, 0), (0, 1), (1, 0), (-1, -1), (1, -1), (1, 1), (-1, 1)])


def place_seeds(shape: tuple[int, ...], k: int) -> NDArray[np.int64]:
    """The authors' grid, whose cells have the image's own proportions, but here at most 2 : 1."""
    height, width = shape
    rows, columns = grid_shape((max(height, min(width, 2 * height)), max(width, min(height, 2 * width))), k)
    fits = rows <= height and columns <= width
    return centred_seeds(shape, *((rows, columns) if fits else grid_shape(shape, k)))


@inline
def _gradient(lab: NDArray[f32], y: int, x: int) -> float:
    up, down = max(y - 1, 0), min(y + 1, lab.shape[1] - 1)
    left, right = max(x - 1, 0), min(x + 1, lab.shape[2] - 1)
    total = 0.0
    for channel in range(3):
        total += (lab[channel, down, x] - lab[channel, up, x]) ** 2
        total += (lab[channel, y, right] - lab[channel, y, left]) ** 2
    return total


@kernel
def _settle_seeds(
    lab: NDArray[f32], seeds: NDArray[np.int64], taken: NDArray[np.bool_], sums: NDArray[np.float64]
) -> None:
    """Moves each seed to the least gradient next to it, and sums its colour with its 4-neighbours'."""
    height, width = taken.shape
    for seed in range(len(seeds)):
        y, x = best_y, best_x = seeds[seed, 0], seeds[seed, 1]
        least = _gradient(lab, y, x)
        for move in range(8):
            near_y, near_x = y + _MOVES[move, 0], x + _MOVES[move, 1]
            if 0 <= near_y < height and 0 <= near_x < width and not taken[near_y, near_x]:
                gradient = _gradient(lab, near_y, near_x)
                if gradient < least:
                    least, best_y, best_x = gradient, near_y, near_x
        taken[y, x], taken[best_y, best_x] = False, True
        seeds[seed, 0], seeds[seed, 1] = best_y, best_x
        for dy, dx in ((0, 0), (0, -1), (-1, 0), (0, 1), (1, 0)):
            if 0 <= best_y + dy < height and 0 <= best_x + dx < width:
                for channel in range(3):
                    sums[seed, channel] += lab[channel, best_y + dy, best_x + dx]
                sums[seed, 3] += 1


@inline
def _is_final(records: NDArray[f32], pixel: int) -> bool:
    return bool(f32(records[u64(pixel), _TIME]).view(np.int32) < 0)


@inline
def _arrival(records: NDArray[f32], pixel: int, stride: int, slowness: f32) -> f32:
    """The upwind solution of |∇U| = F. Every neighbour's time counts, whatever its label or state."""
    a = min(abs(records[u64(pixel - 1), _TIME]), abs(records[u64(pixel + 1), _TIME]))
    b = min(abs(records[u64(pixel - stride), _TIME]), abs(records[u64(pixel + stride), _TIME]))
    gap = min(abs(a - b), slowness)  # At a gap of F, the two-sided solution is min(a, b) + F.
    return min(a, b) + (gap + np.sqrt(f32(2) * slowness * slowness - gap * gap)) * f32(0.5)


@kernel
def _march(
    records: NDArray[f32],
    shape: tuple[int, int],
    seeds: NDArray[np.int64],
    weight: f32,
    sums: NDArray[np.float64],
    labels: NDArray[np.int32],
    buckets: Buckets,
) -> None:
    stride = shape[1] + 2
    for region in range(len(seeds)):
        pixel = (seeds[region, 0] + 1) * stride + seeds[region, 1] + 1
        labels[pixel], records[pixel, _TIME] = region, 0
        put(buckets, 0, pixel)
    bucket = slot = 0
    for _ in range(shape[0] * shape[1]):
        pixel = 0  # A corner of the frame.
        while _is_final(records, pixel):
            pixel, bucket, slot = take(buckets, bucket, slot)
            soon = upcoming(buckets, slot)
            for row in range(-2, 3):
                prefetch(records, 4 * (soon + row * stride))
            for row in range(-1, 2):
                prefetch(labels, soon + row * stride)
        records[u64(pixel), _TIME] = -records[u64(pixel), _TIME]
        region = labels[u64(pixel)]
        mean = add_to_mean(records, u64(pixel), sums, u64(region))
        y = np.uint32(pixel) // np.uint32(stride)
        down, right = f32(y - 1 - seeds[u64(region), 0]), f32(pixel - y * stride - 1 - seeds[u64(region), 1])
        for dy, dx in ((0, -1), (-1, 0), (0, 1), (1, 0)):
            near = pixel + dy * stride + dx
            if not _is_final(records, near):
                colour = squared_difference(records, u64(near), mean)
                space = weight * ((down + f32(dy)) ** 2 + (right + f32(dx)) ** 2)
                time = _arrival(records, near, stride, np.sqrt(colour * colour + space * space))
                if time < records[u64(near), _TIME]:
                    records[u64(near), _TIME], labels[u64(near)] = time, region
                    put(buckets, max(int(f32(time).view(np.int32) >> _BUCKET_SHIFT), bucket), near)


def prepare(image: NDArray[np.uint8]) -> NDArray[f32]:
    return lab_planes(image, remove_gamma=False)


def segment(lab: NDArray[f32], k: int, compactness: float) -> NDArray[np.int32]:
    shape = lab.shape[1:]
    seeds = place_seeds(shape, k)
    taken, sums = np.zeros(shape, bool), np.zeros((len(seeds), 4))
    taken[*seeds.T] = True
    _settle_seeds(lab, seeds, taken, sums)
    records = framed_records(lab)
    records[[0, -1], :, _TIME] = records[:, [0, -1], _TIME] = -np.inf
    labels = np.empty(records.shape[:2], np.int32)
    weight = f32(min(compactness, _HIGHEST_COMPACTNESS) * len(seeds) / taken.size)
    buckets = empty_buckets(1 << (31 - _BUCKET_SHIFT), 3 * taken.size)
    _march(records.reshape(-1, 4), shape, seeds, weight, sums, labels.reshape(-1), buckets)
    return labels[1:-1, 1:-1]


METHOD = Method(
    title="ERGC",
    prepare=prepare,
    segment=segment,
    parameters={
        "compactness": Parameter(
            50.0,
            "The paper's m: the weight of squared distance from the seed, over a cell's area.",
            maximum=1e6,
        ),
    },
    regularity=Regularity("compactness", 1),
    differences="The default m is 50, where the authors' program has 0, so that M has an effect. Times "
    "within 0.8 % of each other are taken first-in first-out. The seed grid is chosen to give K "
    "cells, at most twice as long as wide.",
)
