"""The moves of SCAC: waves of boundary pixels that change region, and the pruning of whiskers.

Maps are flat, with rows `stride` apart and a frame of the label -1. Regions stay 4-connected throughout.
"""

from typing import Any, NamedTuple

import numpy as np

from superbench.kernels.jit import inline, kernel
from superbench.kernels.simd import prefetch, prefetch_around
from superbench.kernels.topology import (
    RING,
    STAYS_CONNECTED,
    cross,
    list_marked,
    list_rivals,
    ring_labels,
    ring_pattern,
)

f32 = np.float32
u32: Any = np.uint32

# The columns of a pixel's features. A region's sums have the three colours, then y, x and its size.
GREY, GRADIENT, TEXTURE = 3, 4, 5
Y, X, SIZE = 3, 4, 5
_LOOK_AHEAD = 16  # Pixels of a wave whose memory is on its way.
# A pixel's flag is 1 while it waits in a wave. One that is locked, or that its region holds by a clear lead,
# sleeps until a neighbour moves or the means may have drifted that far. That spares most evaluations.
_EVALUATED, _ASLEEP = 2, 4
_COLOUR_DRIFT = 0.5  # In each sweep of stage 1.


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


class Scratch(NamedTuple):
    flags: np.ndarray  # uint8.
    naps: np.ndarray  # uint8: how many more sweeps each pixel sleeps through.
    waves: np.ndarray  # (2, pixels) uint32.

    @classmethod
    def for_pixels(cls, count: int) -> Scratch:
        return cls(np.full(count, _EVALUATED, np.uint8), np.zeros(count, np.uint8), np.empty((2, count), u32))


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
def _add_pixel(state: Partition, pixel: int, y: int, x: int, region: int, sign: float) -> None:
    _, _, features, sums, _ = state
    for channel in range(3):
        sums[region, channel] += sign * features[pixel, channel]
    sums[region, Y] += sign * y
    sums[region, X] += sign * x
    sums[region, SIZE] += sign


@inline
def _update_means(state: Partition, region: int) -> None:
    _, _, _, sums, means = state
    share = 1 / sums[region, SIZE]
    for channel in range(3):
        means[region, channel] = _whole_mean(sums[region, channel], share)
    means[region, Y], means[region, X] = sums[region, Y] * share, sums[region, X] * share


@inline
def _move(state: Partition, pixel: int, region: int) -> None:
    y, x = pixel // u32(state.stride), pixel % u32(state.stride)
    for label, sign in ((u32(state.labels[pixel]), -1.0), (u32(region), 1.0)):
        _add_pixel(state, pixel, y, x, label, sign)
        _update_means(state, label)
    state.labels[pixel] = region


@kernel
def count_regions(state: Partition) -> None:
    """Fill in the sums and means, which start as zeros."""
    labels, stride = state.labels, state.stride
    for y in range(1, labels.size // stride - 1):
        for x in range(1, stride - 1):
            pixel = u32(y * stride + x)
            _add_pixel(state, pixel, y, x, u32(labels[pixel]), 1.0)
    for region in range(len(state.sums)):
        _update_means(state, region)


@inline
def _squared_distance(means: np.ndarray, y: f32, x: f32, k: int) -> f32:
    return (y - means[k, Y]) ** 2 + (x - means[k, X]) ** 2


@inline
def _cost_without(state: Partition, point: tuple[f32, ...], k: int, weight: f32) -> f32:
    """Stage 1: colour distance plus `weight` times spatial distance, from its own region without it."""
    lightness, a, b, y, x = point
    sums = state.sums
    share = 1 / (sums[k, SIZE] - 1)
    dy, dx = y - f32((sums[k, Y] - y) * share), x - f32((sums[k, X] - x) * share)
    return colour_distance(
        lightness - _whole_mean(sums[k, 0] - lightness, share),
        a - _whole_mean(sums[k, 1] - a, share),
        b - _whole_mean(sums[k, 2] - b, share),
    ) + weight * np.sqrt(dy * dy + dx * dx)


@inline
def _cost(means: np.ndarray, point: tuple[f32, ...], k: int, weight: f32) -> f32:
    """The same, from a region that the pixel is not in."""
    lightness, a, b, y, x = point
    colour = colour_distance(lightness - means[k, 0], a - means[k, 1], b - means[k, 2])
    return colour + weight * np.sqrt(_squared_distance(means, y, x, k))


@inline
def _first_wave(labels: np.ndarray, stride: int, scratch: Scratch) -> int:
    """List the waking pixels that face a larger label, or a sleeper that would have queued them."""
    own, above, left, right, below = cross(labels, stride)
    nap, nap_above, nap_left, nap_right, nap_below = cross(scratch.naps, stride)
    flags = scratch.flags[stride:][: below.size]
    for i in range(below.size):
        due = False
        for label, sleep in (
            (above[i], nap_above[i]),
            (left[i], nap_left[i]),
            (right[i], nap_right[i]),
            (below[i], nap_below[i]),
        ):
            due |= (label > own[i]) | (label != own[i]) & (sleep != 0)
        flags[i] = due | (own[i] < 0) * _EVALUATED | (nap[i] != 0) * _ASLEEP
    for i in range(below.size):
        nap[i] = np.uint8(max(nap[i], np.uint8(1)) - np.uint8(1))
    return list_marked(flags, stride, scratch.waves[0])


@kernel
def sweep(state: Partition, depth: int, weight: f32, sides: Sides, scratch: Scratch) -> int:
    """Handle `depth` waves and return the number of moves. Stage 2 is the one with any `sides`."""
    (labels, stride, features, _, means), (flags, naps, waves) = state, scratch
    by_colour, rivals = sides.first.size == 0, np.empty(5, np.int32)
    count, moves = _first_wave(labels, stride, scratch), 0
    for turn in range(depth):
        wave, next_wave = waves[turn % 2, :count], waves[1 - turn % 2]
        count = 0
        for index, pixel in enumerate(wave):
            coming = wave[u32(min(index + _LOOK_AHEAD, wave.size - 1))]
            prefetch(features, coming * features.shape[1])
            prefetch_around(labels, coming, stride)
            own, ring = labels[pixel], ring_labels(labels, pixel, stride)
            best, flags[pixel] = own, _ASLEEP
            if STAYS_CONNECTED[u32(ring_pattern(ring, own))]:
                y, x = f32(pixel // u32(stride)), f32(pixel % u32(stride))
                rival_count, least = list_rivals(ring, own, rivals), f32(np.inf)
                if by_colour:
                    point = f32(features[pixel, 0]), f32(features[pixel, 1]), f32(features[pixel, 2]), y, x
                    for i in range(rival_count):
                        cost = _cost(means, point, u32(rivals[i]), weight)
                        best, least = rivals[i] if cost < least else best, min(cost, least)
                    lead = least - _cost_without(state, point, u32(own), weight)
                    flags[pixel] = _EVALUATED
                    naps[pixel] = np.int32(min(max(lead * f32(1 / _COLOUR_DRIFT), f32(0)), f32(255)))
                else:  # Stage 2: the nearest centroid across a free boundary.
                    for i in range(rival_count):
                        if sides.free[side_between(sides, own, rivals[i])]:
                            cost = _squared_distance(means, y, x, u32(rivals[i]))
                            best, least, flags[pixel] = (
                                rivals[i] if cost < least else best,
                                min(cost, least),
                                0,
                            )
                    lead = least - _squared_distance(means, y, x, u32(own))
                best = best if lead < 0 else own
            if best != own:
                _move(state, pixel, best)
                moves += 1
                for dy, dx in RING:
                    near = u32(pixel + dy * stride + dx)
                    naps[near], flags[near] = 0, flags[near] * (flags[near] < _ASLEEP)
            for step, label in ((-stride, ring[1]), (-1, ring[7]), (1, ring[3]), (stride, ring[5])):
                near = u32(pixel + step)
                joins = (label != best) & (flags[near] == 0)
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
def prune(state: Partition, gradient_limit: int, grey_limit: float, scratch: Scratch) -> None:
    """Retract whiskers, one pixel wide, that follow no gradient or differ little from their flanks."""
    labels, stride, features, _, _ = state
    centre, above, left, right, below = cross(labels, stride)
    marks = scratch.flags[stride:][: below.size]
    for i in range(below.size):
        same = (above[i] == centre[i], left[i] == centre[i], right[i] == centre[i], below[i] == centre[i])
        marks[i] = np.uint8(same[0] + same[1] + same[2] + same[3]) == np.uint8(1)
    for start in scratch.waves[0, : list_marked(marks, stride, scratch.waves[0])]:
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
            for step in (0, -stride, -1, 1, stride):
                scratch.naps[u32(tip + step)] = 0
            tip = stem
