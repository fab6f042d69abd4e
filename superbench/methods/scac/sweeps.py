"""The moves of SCAC: waves of boundary pixels that change region, and the pruning of whiskers.

Maps are flat, with rows `stride` apart and a frame of the label -1. Regions stay 4-connected throughout.
"""

from typing import Any, NamedTuple

import numpy as np

from superbench.kernels.jit import inline, kernel
from superbench.kernels.simd import prefetch, prefetch_around
from superbench.kernels.topology import RING, STAYS_CONNECTED

f32 = np.float32
u32: Any = np.uint32

# The columns of a pixel's features. A region's sums have the three colours, then y, x and its size.
GREY, GRADIENT, TEXTURE = 3, 4, 5
Y, X, SIZE = 3, 4, 5
_LOOK_AHEAD = 16  # Pixels of a wave whose memory is on its way.
_EVALUATED = 2  # A pixel's flag is 1 while it waits in a wave.


class Partition(NamedTuple):
    labels: np.ndarray  # int32.
    stride: int
    features: np.ndarray  # (pixels, 6) uint8.
    sums: np.ndarray  # (regions, 6) float64.
    means: np.ndarray  # (regions, 5) float32, with the colours rounded down.


class Sides(NamedTuple):
    """For each region, a linked list with one entry for each neighbour that it faces. Entry 0 ends a list."""

    first: np.ndarray
    following: np.ndarray
    faced: np.ndarray
    free: np.ndarray


@inline
def side_between(sides: Sides, region: int, other: int) -> int:
    """The entry for the side of `region` that faces `other`, or 0."""
    entry = sides.first[u32(region)]
    while entry and sides.faced[u32(entry)] != other:
        entry = sides.following[u32(entry)]
    return entry


@inline
def colour_distance(lightness: f32, a: f32, b: f32) -> f32:
    """The length δ of a colour difference."""
    return np.sqrt(f32(0.1) * lightness * lightness + f32(1.45) * (a * a + b * b))


@inline
def _whole_mean(total: float, share: float) -> f32:
    return f32(np.int32(total * share + 1e-9))


@inline
def _count_pixel(state: Partition, pixel: int, region: int, sign: float) -> None:
    _, stride, features, sums, means = state
    sums[region, SIZE] += sign
    share = 1 / sums[region, SIZE]
    for channel in range(3):
        sums[region, channel] += sign * features[pixel, channel]
        means[region, channel] = _whole_mean(sums[region, channel], share)
    sums[region, Y] += sign * (pixel // u32(stride))
    sums[region, X] += sign * (pixel % u32(stride))
    means[region, Y], means[region, X] = sums[region, Y] * share, sums[region, X] * share


@inline
def _move(state: Partition, pixel: int, region: int) -> None:
    _count_pixel(state, pixel, u32(state.labels[pixel]), -1.0)
    _count_pixel(state, pixel, u32(region), 1.0)
    state.labels[pixel] = region


@kernel
def count_regions(state: Partition) -> None:
    """Fill in the sums and means, which start as zeros."""
    for pixel in range(state.labels.size):
        if state.labels[pixel] >= 0:
            _count_pixel(state, u32(pixel), u32(state.labels[pixel]), 1.0)


@inline
def _is_unlocked(labels: np.ndarray, stride: int, pixel: int) -> bool:
    pattern = 0
    for bit, (dy, dx) in enumerate(RING):
        pattern |= (labels[u32(pixel + dy * stride + dx)] == labels[pixel]) << bit
    return STAYS_CONNECTED[u32(pattern)]


@inline
def _length(dy: f32, dx: f32) -> f32:
    return np.sqrt(dy * dy + dx * dx)


@inline
def _best_by_colour(state: Partition, pixel: int, weight: f32) -> int:
    """Stage 1: the least colour distance plus `weight` times spatial distance."""
    labels, stride, features, sums, means = state
    y, x = f32(pixel // u32(stride)), f32(pixel % u32(stride))
    lightness, a, b = f32(features[pixel, 0]), f32(features[pixel, 1]), f32(features[pixel, 2])
    own = best = labels[pixel]
    k = u32(own)
    share = 1 / (sums[k, SIZE] - 1)  # Its own region is judged without it.
    least = colour_distance(
        lightness - _whole_mean(sums[k, 0] - lightness, share),
        a - _whole_mean(sums[k, 1] - a, share),
        b - _whole_mean(sums[k, 2] - b, share),
    ) + weight * _length(y - f32((sums[k, Y] - y) * share), x - f32((sums[k, X] - x) * share))
    for step in (-stride, -1, 1, stride):
        other = labels[u32(pixel + step)]
        if other != own and other >= 0:
            k = u32(other)
            cost = colour_distance(lightness - means[k, 0], a - means[k, 1], b - means[k, 2])
            cost += weight * _length(y - means[k, Y], x - means[k, X])
            if cost < least:
                best, least = other, cost
    return best


@inline
def _best_by_position(state: Partition, pixel: int, sides: Sides) -> int:
    """Stage 2: the nearest centroid across a free boundary."""
    labels, stride, _, _, means = state
    y, x = f32(pixel // u32(stride)), f32(pixel % u32(stride))
    own = best = labels[pixel]
    least = (y - means[u32(own), Y]) ** 2 + (x - means[u32(own), X]) ** 2
    for step in (-stride, -1, 1, stride):
        other = labels[u32(pixel + step)]
        if other != own and other >= 0:
            distance = (y - means[u32(other), Y]) ** 2 + (x - means[u32(other), X]) ** 2
            if distance < least and sides.free[side_between(sides, own, other)]:
                best, least = other, distance
    return best


@inline
def _first_wave(labels: np.ndarray, stride: int, flags: np.ndarray, wave: np.ndarray) -> int:
    """List the pixels that have a 4-neighbour with a larger label."""
    above, left, own, right, below = (
        labels,
        labels[stride - 1 :],
        labels[stride:],
        labels[stride + 1 :],
        labels[2 * stride :],
    )
    marks = flags[stride:]
    for i in range(below.size):
        marks[i] = (own[i] >= 0) & (max(above[i], left[i], right[i], below[i]) > own[i])
    count = 0
    for i in range(below.size):
        wave[u32(count)] = i + stride
        count += marks[i]
    return count


@kernel
def sweep(
    state: Partition, depth: int, weight: f32, sides: Sides, flags: np.ndarray, waves: np.ndarray
) -> int:
    """Handle `depth` waves and return the number of moves. Stage 2 is the one with any `sides`."""
    labels, stride = state.labels, state.stride
    by_colour = sides.first.size == 0
    count, moves = _first_wave(labels, stride, flags, waves[0]), 0
    for turn in range(depth):
        wave, next_wave = waves[turn % 2, :count], waves[1 - turn % 2]
        count = 0
        for index, pixel in enumerate(wave):
            coming = wave[u32(min(index + _LOOK_AHEAD, wave.size - 1))]
            prefetch(state.features, coming * state.features.shape[1])
            prefetch_around(labels, coming, stride)
            prefetch_around(flags, coming, stride)
            flags[pixel] = 0
            if _is_unlocked(labels, stride, pixel):
                if by_colour:
                    flags[pixel] = _EVALUATED
                    best = _best_by_colour(state, pixel, weight)
                else:
                    best = _best_by_position(state, pixel, sides)
                if best != labels[pixel]:
                    _move(state, pixel, best)
                    moves += 1
            for step in (-stride, -1, 1, stride):
                near = u32(pixel + step)
                joins = (labels[near] != labels[pixel]) & (labels[near] >= 0) & (flags[near] == 0)
                next_wave[u32(count)] = near
                flags[near] |= joins
                count += joins
    return moves


@inline
def _is_tip(labels: np.ndarray, stride: int, pixel: int) -> bool:
    same = 0
    for step in (-stride, -1, 1, stride):
        same += labels[u32(pixel + step)] == labels[pixel]
    return (same == 1) & (labels[pixel] >= 0)


@inline
def _grey_gap(features: np.ndarray, first: int, second: int) -> int:
    return int(abs(np.int64(features[first, GREY]) - np.int64(features[second, GREY])))


@kernel
def prune(state: Partition, gradient_limit: int, grey_limit: float) -> None:
    """Retract whiskers, one pixel wide, that follow no gradient or differ little from their flanks."""
    labels, stride, features, _, _ = state
    for start in range(stride, labels.size - stride):
        tip = u32(start)
        while _is_tip(labels, stride, tip):
            own, stem, heir, least = labels[tip], tip, -1, 256
            for step in (-stride, -1, 1, stride):
                near = u32(tip + step)
                if labels[near] == own:
                    stem = near
                elif labels[near] >= 0 and _grey_gap(features, tip, near) < least:
                    heir, least = labels[near], _grey_gap(features, tip, near)
            across = stride if abs(np.int64(stem) - np.int64(tip)) == 1 else 1
            thin, faint = True, False
            for flank in (u32(stem - across), u32(stem + across)):
                thin &= labels[flank] != own
                faint |= labels[flank] >= 0 and _grey_gap(features, stem, flank) < grey_limit
            if heir < 0 or not (features[tip, GRADIENT] < gradient_limit or (thin and faint)):
                break
            _move(state, tip, heir)
            tip = stem
