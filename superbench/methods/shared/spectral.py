"""Weighted k-means in the embedding of linear spectral clustering, which LSC and SCALP share.

Features are (H, planes, stride) float32: a row of each plane in turn, followed by zeros for vector loads
that run over. The planes are the four of position, the six of colour, and the pixel's weight.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from superbench.kernels.connectivity import components
from superbench.kernels.jit import inline, kernel
from superbench.kernels.simd import LANE_INDEX, LANES, Lanes, load, repeat, store, where, whole_lanes
from superbench.kernels.threads import over_range
from superbench.methods.shared.merging import merge_by_mean
from superbench.methods.shared.seeds import grid_seeds, grid_shape

f32 = np.float32
u32: Any = np.uint32

COLOUR, WEIGHT = 4, 10  # The first colour plane, and the plane that follows the features.
_SPECK = 20
_CHANNEL_SCALES = (1, 2.55, 2.55)


@dataclass(frozen=True)
class Embedding:
    features: np.ndarray
    shape: tuple[int, ...]
    seeds: np.ndarray
    steps: tuple[int, int]  # The grid step down and across, which is also the reach of a window.


def _seed_grid(shape: tuple[int, ...], k: int) -> tuple[np.ndarray, tuple[int, int]]:
    height, width = shape
    rows, columns = grid_shape(shape, k)

    def along(length: int, count: int) -> np.ndarray:
        step, spare = divmod(length, count)
        shift = (
            np.minimum(np.arange(count) + 1, max(spare, 1)) if step > 1 else np.arange(count) * spare // count
        )
        return np.minimum(np.arange(count) * step + step // 2 + shift, length - 1)

    return grid_seeds(along(height, rows), along(width, columns)), (height // rows, width // columns)


def _quarter_turns(turns: np.ndarray) -> np.ndarray:
    return np.stack([np.cos(turns * (np.pi / 2)), np.sin(turns * (np.pi / 2))])


@kernel
def _embed_rows(
    start: int,
    stop: int,
    lab8: np.ndarray,
    colours: np.ndarray,
    down: np.ndarray,
    across: np.ndarray,
    mean: np.ndarray,
    offsets: np.ndarray,
    features: np.ndarray,
) -> None:
    width = lab8.shape[2]
    for y in range(start, stop):
        rows, weights = features[y], features[y, WEIGHT]
        for plane in range(COLOUR, WEIGHT):
            row, table, levels = rows[plane], colours[plane - COLOUR], lab8[(plane - COLOUR) // 2, y]
            share = mean[plane]
            for x in range(width):
                row[x] = table[levels[x]]
            for x in range(width):
                weights[x] += share * row[x]
        for x in range(width):
            rows[0, x], rows[1, x], rows[2, x], rows[3, x] = (
                down[0, y],
                down[1, y],
                across[0, x],
                across[1, x],
            )
        vertical = mean[0] * down[0, y] + mean[1] * down[1, y]
        for x in range(width):
            # Position's share can be negative, and at very high ratios it would outweigh colour's.
            weights[x] += max(
                vertical + mean[2] * across[0, x] + mean[3] * across[1, x], f32(-0.5) * weights[x]
            )
        for plane in range(WEIGHT):
            row, offset = rows[plane], offsets[plane]
            for x in range(width):
                row[x] = row[x] / weights[x] - offset


def embed(lab8: np.ndarray, k: int, ratio: float) -> Embedding:
    """The features ψ = φ / w of (3, H, W) uint8 Lab, with w = φ · mean φ.

    The paper's factor C is left out, and a constant is subtracted so that float32 keeps small differences.
    Neither changes which centre is nearest.
    """
    shape = height, width = lab8.shape[1:]
    seeds, steps = _seed_grid(shape, k)
    down, across = (ratio * _quarter_turns(np.arange(n) / step) for n, step in zip(shape, steps, strict=True))
    colours = [scale * _quarter_turns(np.arange(256) / 255) for scale in _CHANNEL_SCALES]
    shares = [np.bincount(plane.reshape(-1), minlength=256) / plane.size for plane in lab8]
    mean = np.concatenate(
        [down.mean(axis=1), across.mean(axis=1), *map(np.matmul, colours, shares, strict=True)]
    )
    tables = np.concatenate(colours), down, across, mean / (mean @ mean), mean
    features = np.zeros((height, WEIGHT + 1, whole_lanes(width) + LANES), f32)
    over_range(_embed_rows, height, lab8, *(table.astype(f32) for table in tables), features)
    return Embedding(features, shape, seeds, steps)


@inline
def _gap(features: np.ndarray, y: int, x: int, centres: np.ndarray, k: int, plane: int) -> Lanes:
    return load(features, (y * features.shape[1] + plane) * features.shape[2] + x) - centres[k, plane]


@inline
def squared_distances(
    features: np.ndarray, y: int, x: int, centres: np.ndarray, k: int, first: int, stop: int
) -> Lanes:
    """From the pixels that start at (y, x) to centre k, over a range of planes."""
    distances = repeat(0)
    for plane in range(first, stop):
        gap = _gap(features, y, x, centres, k, plane)
        distances += gap * gap
    return distances


@inline
def claim(
    least: np.ndarray, label_bits: np.ndarray, place: int, count: int, distances: Lanes, k: int
) -> None:
    """Give centre k those of the first `count` pixels from `place` for which it is the nearest so far."""
    before, owners = load(least, place), load(label_bits, place)
    nearer = (distances < before) & (load(LANE_INDEX, 0) < count)
    # Without the added 0, LLVM emits masked stores, which are slow on AMD processors.
    store(least, place, where(nearer, distances, before + 0))
    store(label_bits, place, where(nearer, np.int32(k).view(f32), owners))


@kernel
def _first_centres(features: np.ndarray, boxes: np.ndarray, centres: np.ndarray) -> None:
    for k in range(len(boxes)):
        top, left, bottom, right = boxes[k, 0], boxes[k, 1], boxes[k, 2], boxes[k, 3]
        for plane in range(WEIGHT):
            total = 0.0
            for y in range(top, bottom):
                for x in range(left, right):
                    total += features[y, plane, u32(x)]
            centres[k, plane] = total / ((bottom - top) * (right - left))


@inline
def _add_pixel(features: np.ndarray, y: int, x: int, sign: float, sums: np.ndarray, k: int) -> None:
    weight = sign * features[y, WEIGHT, x]
    for plane in range(WEIGHT):
        sums[k, plane] += weight * features[y, plane, x]
    sums[k, WEIGHT] += weight
    sums[k, WEIGHT + 1] += sign * y
    sums[k, WEIGHT + 2] += sign * x
    sums[k, WEIGHT + 3] += sign


@kernel
def _transfer_changed(
    features: np.ndarray, labels: np.ndarray, counted: np.ndarray, sums: np.ndarray
) -> None:
    """Bring the sums of wψ, w, y, x and 1 up to date. Few labels change after the first rounds."""
    for y in range(counted.shape[0]):
        for x in range(counted.shape[1]):
            new, old = labels[y, x], counted[y, x]
            if new != old:
                counted[y, x] = new
                _add_pixel(features, y, x, 1.0, sums, u32(new))
                if old >= 0:
                    _add_pixel(features, y, x, -1.0, sums, u32(old))


def _boxes(anchors: np.ndarray, reach: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    return np.hstack([np.maximum(anchors - reach, 0), np.minimum(anchors + reach + 1, shape)])


def cluster(embedding: Embedding, rounds: int, assign: Callable[..., None], *arguments: object) -> np.ndarray:
    """The labels after that many assignments. A pixel that no window covers keeps its last label.

    `assign(start, stop, centres, anchors, boxes, least, label_bits, *arguments)` makes each centre `claim`
    its box, which is (top, left, bottom, right), within the rows from `start` to `stop`.
    """
    features, shape, steps = embedding.features, embedding.shape, np.array(embedding.steps)
    anchors = embedding.seeds.copy()
    centres, sums = np.empty((len(anchors), WEIGHT), f32), np.zeros((len(anchors), WEIGHT + 4))
    _first_centres(features, _boxes(anchors, steps // 4, shape), centres)
    least = np.empty((shape[0], features.shape[2]), f32)
    labels, counted = np.zeros(least.shape, np.int32), np.full(shape, -1, np.int32)
    weights, positions, sizes = sums[:, WEIGHT, None], sums[:, WEIGHT + 1 : -1], sums[:, -1:]
    for done in range(rounds):
        if done:
            _transfer_changed(features, labels, counted, sums)
            np.divide(sums[:, :WEIGHT], weights, out=centres, where=sizes > 0)
            np.divide(positions, sizes, out=anchors, where=sizes > 0, casting="unsafe")
        least.fill(np.inf)
        boxes = _boxes(anchors, steps, shape)
        over_range(assign, shape[0], centres, anchors, boxes, least, labels.view(f32), *arguments)
    return np.ascontiguousarray(labels[:, : shape[1]])


@kernel
def _absorb_specks(labels: np.ndarray, pieces: np.ndarray, is_speck: np.ndarray, taken: np.ndarray) -> None:
    """Relabel each speck as the pixel before its first one, or above it at the start of a row."""
    for y in range(labels.shape[0]):
        for x in range(labels.shape[1]):
            piece = u32(pieces[y, x])
            if is_speck[piece]:
                if taken[piece] < 0:
                    taken[piece] = labels[y, x - 1] if x else labels[max(y - 1, 0), x]
                labels[y, x] = taken[piece]


def clean_up(labels: np.ndarray, features: np.ndarray, seeds: int) -> np.ndarray:
    """8-connected superpixels of at least a quarter of a cell. Overwrites `labels`."""
    min_size = labels.size // (4 * seeds)
    pieces, sizes = components(labels, diagonal=True)
    _absorb_specks(labels, pieces, sizes < min(_SPECK, min_size), np.full(len(sizes), -1, np.int32))
    pieces, sizes = components(labels, diagonal=True)
    sums = np.zeros((len(sizes), WEIGHT + 4))
    _transfer_changed(features, pieces, np.full_like(pieces, -1), sums)
    return merge_by_mean(pieces, sums[:, : WEIGHT + 1], min_size, diagonal=True)
