"""SCALP: LSC whose distance also reads a pixel's neighbourhood and the straight path to the centre."""

from typing import Any

import numpy as np

from superbench.edges import Edges, contour_map
from superbench.kernels.colour import lab8_planes
from superbench.kernels.jit import helper, kernel
from superbench.kernels.simd import LANES, load, repeat, store, where
from superbench.kernels.threads import over_range
from superbench.methods.base import Method, Regularity
from superbench.methods.parameters import EdgeSource, Parameter
from superbench.methods.scalp.paths import PATH_LIMIT, PathTree, along, path_tree
from superbench.methods.shared.spectral import (
    COLOUR,
    WEIGHT,
    claim,
    clean_up,
    cluster,
    embed,
    squared_distances,
)

f32 = np.float32
u32: Any = np.uint32

_RADIUS = 3
_SIDE = 2 * _RADIUS + 1
_SPREAD = WEIGHT + 1  # The extra plane of the filtered features.
_OUTSIDE = 511  # A grey level so far from all others that its weight is 0.
_GREY_WEIGHTS = np.where(np.arange(512) < 256, np.exp(-(np.arange(512) ** 2) / (2 * 40**2)), 0).astype(f32)
_NO_CONTOURS = np.empty((0, 0), f32)


@kernel
def _filter_rows(start: int, stop: int, features: np.ndarray, grey: np.ndarray, filtered: np.ndarray) -> None:
    """The weighted mean F of the colours around each pixel, and their spread Q − ‖F‖² about it.

    A window's mean squared distance to a centre is then ‖F − centre‖² plus that spread.
    """
    height, planes, stride = features.shape
    width = grey.shape[1] - 2 * _RADIUS
    weights = np.zeros((_SIDE, _SIDE, stride), f32)
    for y in range(start, stop):
        top, bottom = max(y - _RADIUS, 0), min(y + _RADIUS + 1, height)
        own = grey[y, _RADIUS:]
        for v in range(top, bottom):
            for shift in range(_SIDE):
                row, other = weights[v - top, shift], grey[v, shift:]
                for x in range(width):
                    row[x] = _GREY_WEIGHTS[u32(abs(own[x] - other[x]))]
        for x in range(0, width, LANES):
            mass = squares = l0 = l1 = a0 = a1 = b0 = b1 = repeat(0)
            for v in range(top, bottom):
                for shift in range(_SIDE):
                    weight = load(weights, ((v - top) * _SIDE + shift) * stride + x)
                    at = (v * planes + COLOUR) * stride + x + shift - _RADIUS
                    c0, c1, c2 = (
                        load(features, at),
                        load(features, at + stride),
                        load(features, at + 2 * stride),
                    )
                    at += 3 * stride
                    c3, c4, c5 = (
                        load(features, at),
                        load(features, at + stride),
                        load(features, at + 2 * stride),
                    )
                    l0, l1, a0 = l0 + weight * c0, l1 + weight * c1, a0 + weight * c2
                    a1, b0, b1 = a1 + weight * c3, b0 + weight * c4, b1 + weight * c5
                    squares += weight * (c0 * c0 + c1 * c1 + c2 * c2 + c3 * c3 + c4 * c4 + c5 * c5)
                    mass += weight
            share = where(mass > 0, 1 / mass, 0)
            spread, at = squares * share, y * (planes + 1) * stride + x
            for plane, total in enumerate((l0, l1, a0, a1, b0, b1)):
                mean = total * share
                store(filtered, at + (COLOUR + plane) * stride, mean)
                spread -= mean * mean
            store(filtered, at + _SPREAD * stride, where(spread > 0, spread, 0))


def filter_features(features: np.ndarray, grey: np.ndarray) -> np.ndarray:
    """The features with each colour averaged over the similar pixels nearby, and a last plane of spreads."""
    filtered = np.zeros((len(features), _SPREAD + 1, features.shape[2]), f32)
    filtered[:, :COLOUR], filtered[:, WEIGHT] = features[:, :COLOUR], features[:, WEIGHT]
    framed = np.pad(grey, ((0, 0), (_RADIUS, _RADIUS)), constant_values=_OUTSIDE)
    over_range(_filter_rows, len(features), features, framed, filtered)
    return filtered


@helper
def _highest_barrier(barriers: np.ndarray, anchor_y: int, anchor_x: int, dy: int, dx: int) -> f32:
    """The greatest Γ on the part of a path that is nearest its far end."""
    length, highest = max(abs(dy), abs(dx)), f32(0)
    for step in range(max(length - PATH_LIMIT, 1), length):
        y, x = anchor_y + along(dy, step, length), anchor_x + along(dx, step, length)
        highest = max(highest, barriers[u32(y), u32(x)])
    return highest


@kernel
def _assign(
    start: int,
    stop: int,
    centres: np.ndarray,
    anchors: np.ndarray,
    boxes: np.ndarray,
    least: np.ndarray,
    label_bits: np.ndarray,
    filtered: np.ndarray,
    barriers: np.ndarray,
    tree: PathTree,
    reach: tuple[int, int],
    own_share: f32,
) -> None:
    parents, cells, ends, shares = tree.parents, tree.cells, tree.ends.ravel(), tree.shares.ravel()
    colour_costs, costs, path_sums = (
        np.zeros(ends.size, f32),
        np.zeros(ends.size, f32),
        np.zeros(cells.size, f32),
    )
    stride = tree.ends.shape[1]
    for k in range(len(centres)):
        top, left, bottom, right = boxes[k, 0], boxes[k, 1], boxes[k, 2], boxes[k, 3]
        if bottom <= start or top >= stop:
            continue
        anchor_y, anchor_x = anchors[k, 0], anchors[k, 1]
        origin = (reach[0] - anchor_y) * stride + reach[1] - anchor_x
        for y in range(top, bottom):
            for x in range(left, right, LANES):
                colour = squared_distances(filtered, y, x, centres, k, COLOUR, WEIGHT)
                colour += load(filtered, (y * filtered.shape[1] + _SPREAD) * filtered.shape[2] + x)
                position = squared_distances(filtered, y, x, centres, k, 0, COLOUR)
                store(colour_costs, origin + y * stride + x, colour * (f32(1) - own_share))
                store(costs, origin + y * stride + x, colour * own_share + position)
        for node in range(1, cells.size):
            path_sums[u32(node)] = path_sums[parents[u32(node)]] + colour_costs[cells[u32(node)]]
        for cell in range(ends.size):
            costs[cell] += path_sums[ends[cell]] * shares[cell]
        for y in range(max(top, start), min(bottom, stop)):
            for x in range(left, right if barriers.size else left):
                cell = u32(origin + y * stride + x)
                # Γ is at least 1, so it cannot rescue a loser, except by the 0 of an empty path.
                if costs[cell] < least[y, x] or not ends[cell]:
                    costs[cell] *= _highest_barrier(barriers, anchor_y, anchor_x, y - anchor_y, x - anchor_x)
            for x in range(left, right, LANES):
                claim(
                    least,
                    label_bits,
                    y * least.shape[1] + x,
                    right - x,
                    load(costs, origin + y * stride + x),
                    k,
                )


def prepare(image: np.ndarray, edges: Edges) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """8-bit Lab, grey levels, and the contours scaled to a peak of 1, or an empty array if there are none."""
    grey = (image[..., 0].astype(np.int32) + image[..., 1] + image[..., 2]) // 3
    contours = contour_map(image, edges)
    peak = contours.max()
    return lab8_planes(image).astype(np.uint8), grey, contours / peak if peak else _NO_CONTOURS


def segment(
    prepared: tuple[np.ndarray, np.ndarray, np.ndarray],
    k: int,
    ratio: float,
    path_weight: float,
    contour_weight: float,
    iterations: int,
) -> np.ndarray:
    lab8, grey, contours = prepared
    embedding = embed(lab8, k, ratio)
    filtered = filter_features(embedding.features, grey)
    barriers = 1 + contour_weight * (1 - np.exp(-contours * contours))
    reach = embedding.steps
    tree = path_tree(reach, 2 * reach[1] + LANES)
    labels = cluster(embedding, iterations, _assign, filtered, barriers, tree, reach, f32(1 - path_weight))
    return clean_up(labels, filtered, len(embedding.seeds))


METHOD = Method(
    title="SCALP",
    prepare=prepare,
    segment=segment,
    parameters={
        "ratio": Parameter(0.075, "The paper's m: the weight of position against colour.", maximum=1000),
        "path_weight": Parameter(0.5, "1 − λ: the share of the colour cost read along the path.", maximum=1),
        "edges": EdgeSource("none", "The contour prior. The authors use `se`."),
        "contour_weight": Parameter(50.0, "γ: the penalty for a path that crosses a contour.", maximum=1e6),
        "iterations": Parameter(6, "Rounds of k-means.", minimum=1, maximum=1000),
    },
    regularity=Regularity("ratio", 0.5),
    differences="Follows the authors' program, which builds on LSC and multiplies the distance by "
    "1 + γ(1 − exp(−E²)) for the strongest contour E on the path. Small pieces and empty centres are treated "
    "as in our LSC.",
    version=2,
)
