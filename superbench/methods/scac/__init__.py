"""Superpixels with content-adaptive criteria: follow colour, then straighten boundaries that mean nothing."""

import math

import numpy as np

from superbench.kernels.colour import lab8_planes
from superbench.kernels.jit import inline, kernel
from superbench.kernels.threads import over_range
from superbench.kernels.topology import list_boundary
from superbench.methods.base import Method, Regularity
from superbench.methods.parameters import Parameter, Reducing
from superbench.methods.scac.sweeps import (
    GRADIENT,
    GREY,
    SIZE,
    TEXTURE,
    Partition,
    Scratch,
    Sides,
    colour_distance,
    count_regions,
    prune,
    side_between,
    sweep,
)
from superbench.methods.shared.blur import blur
from superbench.methods.shared.seeds import cell_labels, grid_shape, grid_spacing

f32 = np.float32
u32 = np.uint32

_MOST_SWEEPS = 10
_LUMA = np.array([0.299, 0.587, 0.114], f32)
# By a pixel's excess of neighbouring brightness, and its own grey level.
_TEXTURES = (100 * np.arctan2(*np.ogrid[:256, :256])).astype(np.uint8)


@kernel
def _describe_rows(start: int, stop: int, lab8: np.ndarray, grey: np.ndarray, features: np.ndarray) -> None:
    """`grey` has a frame of one pixel."""
    width = features.shape[1]
    gradients, excesses = np.empty(width, np.uint8), np.empty(width, np.uint8)
    for y in range(start, stop):
        above, row, below = grey[y], grey[y + 1], grey[y + 2]
        for x in range(width):
            left, right = above[x] + row[x] + below[x], above[x + 2] + row[x + 2] + below[x + 2]
            across = right + row[x + 2] - left - row[x]
            down = below[x] + 2 * below[x + 1] + below[x + 2] - above[x] - 2 * above[x + 1] - above[x + 2]
            gradients[x] = (min(abs(across), 255) + min(abs(down), 255) + 1) >> 1
            excesses[x] = min(max(left + right + above[x + 1] + below[x + 1] - 8 * row[x + 1], 0), 255)
        for x in range(width):
            for channel in range(3):
                features[y, x, channel] = np.int32(lab8[channel, y, x])
            features[y, x, GREY], features[y, x, GRADIENT] = row[x + 1], gradients[x]
            features[y, x, TEXTURE] = _TEXTURES[excesses[x], np.uint8(row[x + 1])]


def prepare(image: np.ndarray) -> np.ndarray:
    """Each pixel's 8-bit Lab, grey level, gradient and texture, as (H, W, 6) uint8."""
    smooth = blur(image, 0.25)
    grey = np.pad(np.rint(blur(smooth, 0.25) @ _LUMA).astype(np.int16), 1, "reflect")
    features = np.empty((*image.shape[:2], 6), np.uint8)
    over_range(_describe_rows, len(image), lab8_planes(smooth), grey, features)
    return features


@kernel
def _measure_sides(
    state: Partition, sides: Sides, totals: np.ndarray, textures: np.ndarray, scratch: Scratch
) -> None:
    """List the sides with their sums of colour, gradient and 1, and sum each region's T and T²."""
    labels, stride, features, _, _ = state
    for pixel in range(stride, labels.size - stride):
        own, texture = labels[u32(pixel)], np.int64(features[u32(pixel), TEXTURE])
        if own >= 0:
            textures[u32(own), 0] += texture
            textures[u32(own), 1] += texture * texture
    count, boundary = 1, scratch.waves[0]
    for pixel in boundary[: list_boundary(labels, stride, scratch.flags, boundary)]:
        own, other = labels[pixel], -1
        for step in (stride, 1, -1, -stride):
            near = labels[u32(pixel + step)]
            other = near if (near != own) & (near >= 0) else other
        side = side_between(sides, own, other)
        if not side:
            side, count = count, count + 1
            sides.following[side], sides.first[own], sides.faced[side] = sides.first[own], side, other
        for column in range(TEXTURE):
            totals[u32(side), column] += features[u32(pixel), column]
        totals[u32(side), SIZE] += 1


@inline
def _contrast(first: np.ndarray, i: int, second: np.ndarray, j: int) -> f32:
    return colour_distance(first[i, 0] - second[j, 0], first[i, 1] - second[j, 1], first[i, 2] - second[j, 2])


@kernel
def _free_boundaries(means: np.ndarray, sides: Sides, averages: np.ndarray, textures: np.ndarray) -> None:
    """Mark the boundaries that are flat, faint or inside one texture, as seen from both sides."""
    for both in (False, True):
        for own in range(len(means)):
            side = sides.first[own]
            while side:
                other = sides.faced[side]
                if both:
                    sides.free[side] &= sides.free[side_between(sides, other, own)]
                else:
                    gradient = int(averages[side, GRADIENT])
                    faint = gradient <= 15 and _contrast(averages, side, means, other) <= 3
                    textured = gradient <= 20 and _contrast(means, own, means, other) < 3
                    textured &= abs(textures[own, 0] - textures[other, 0]) <= 20
                    textured &= min(textures[own, 1], textures[other, 1]) >= 2**2
                    sides.free[side] = gradient <= 5 or faint or textured
                side = sides.following[side]


def _no_sides(regions: int) -> Sides:
    room = 6 * regions + 1  # A planar map has under three boundaries for each region.
    return Sides(
        np.zeros(regions, np.int32), np.zeros(room, np.int32), np.zeros(room, np.int32), np.zeros(room, bool)
    )


def _find_sides(state: Partition, scratch: Scratch) -> Sides:
    sides = _no_sides(len(state.sums))
    totals, textures = np.zeros((len(sides.free), 6), np.int64), np.zeros((len(state.sums), 2), np.int64)
    _measure_sides(state, sides, totals, textures, scratch)
    moments = textures / np.maximum(state.sums[:, SIZE:], 1)
    moments[:, 1] -= moments[:, 0] ** 2
    _free_boundaries(state.means, sides, (totals / np.maximum(totals[:, SIZE:], 1)).astype(f32), moments)
    return sides


def _evolve(
    cells: np.ndarray, features: np.ndarray, side: int, weight: float, straighten: bool
) -> np.ndarray:
    """Both stages. `features` is larger than `cells` by a frame of one pixel."""
    labels, regions = np.pad(cells, 1, constant_values=-1), int(cells[-1, -1]) + 1
    statistics = np.zeros((regions, 6)), np.zeros((regions, 5), f32)
    state = Partition(labels.reshape(-1), labels.shape[1], features.reshape(-1, 6), *statistics)
    count_regions(state)
    scratch = Scratch.for_pixels(labels.size)
    for _ in range(_MOST_SWEEPS):
        moves = sweep(state, max(10, (side + 1) // 2), f32(weight), _no_sides(0), scratch)
        prune(state, 6, 6.0, scratch)
        if moves <= regions:
            break
    prune(state, 6, 100 * weight, scratch)
    scratch.naps.fill(0)
    for _ in range(2 * straighten):
        sweep(state, side // 2, f32(weight), _find_sides(state, scratch), scratch)
        prune(state, 30, 100 * weight, scratch)
    return labels[1:-1, 1:-1]


def segment(features: np.ndarray, k: int, compactness: float, straighten: bool) -> np.ndarray:
    side = grid_spacing(features.shape[:2], k)
    cells = cell_labels(features.shape[:2], *grid_shape(features.shape[:2], k))
    options = math.ceil(side), compactness, straighten
    if min(side, *cells.shape) < 4:  # Leaving out the outermost pixels would lose whole cells.
        return _evolve(cells, np.pad(features, ((1, 1), (1, 1), (0, 0))), *options)
    return np.pad(_evolve(cells[1:-1, 1:-1], features, *options), 1, "edge")


METHOD = Method(
    title="SCAC",
    prepare=prepare,
    segment=segment,
    parameters={
        "compactness": Parameter(
            0.8, "λ: the colour distance that counts as much as one pixel. The authors' default is 0.05."
        ),
        "straighten": Parameter(True, "Run the second stage, which straightens boundaries in plain areas."),
        "reduce": Reducing(),
    },
    regularity=Regularity("compactness", 0.5),
    differences="Follows the authors' program, in which λ also sets the pruning threshold. Ours "
    "scans by rows, and in the first stage it does not queue a pixel again once it has been evaluated. "
    "A pixel that its region holds by a clear lead is left out of some sweeps, unless a neighbour moves. "
    "The starting cells are equal.",
    version=2,
)
