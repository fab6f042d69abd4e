"""Lets a method work on a large image at a reduced size, and brings its boundaries back to full resolution.

Weights in pixel units, and detectors with a fixed field of view, were all chosen on BSDS500's images. At that
size they mean what they meant there, and the many pixels far from any boundary cost next to nothing.
"""

import math

import numpy as np
from numpy.typing import NDArray

from superbench.edges import Edges
from superbench.edges.base import PairMap
from superbench.files.pixels import Image
from superbench.kernels.jit import helper, inline, kernel
from superbench.kernels.simd import LANES, Lanes, load, pack, total
from superbench.kernels.threads import over_range
from superbench.kernels.topology import RING, STAYS_CONNECTED, ring_labels, ring_pattern
from superbench.methods.shared.blocks import BlockGrid, block_pair_weights

WORKING_PIXELS = 481 * 321
LEAST_CELL_AREA = 128  # That of BSDS500 at K = 1200. More superpixels get more working pixels.
_LEAST_FACTOR = 1.35  # On each side. Less would change M's meaning too little to be worth the blur.
_FILTERED_FACTOR = 1.5  # At least so much of the reduction is left to the filter.
_STRIP = 32  # In rows of blocks.
_ALIKE = 24.0  # A colour this far away, in 8-bit RGB, has half the vote of the same colour.

type Shape = tuple[int, int]

f32, u32 = np.float32, np.uint32


def working_shape(shape: Shape, k: int) -> Shape:
    """The height and width at which K superpixels are found."""
    height, width = shape
    factor = math.sqrt(height * width / max(WORKING_PIXELS, k * LEAST_CELL_AREA))
    factor = min(factor, min(shape) / math.sqrt(LEAST_CELL_AREA))  # A thin strip keeps room for one cell.
    return shape if factor < _LEAST_FACTOR else (round(height / factor), round(width / factor))


def _resized[T: np.generic](pixels: NDArray[T], shape: Shape) -> NDArray[T]:
    """Means of whole blocks, then a bicubic filter, in strips that fit the cache and that threads share."""
    from PIL import Image as Pillow

    (height, width), bicubic = pixels.shape[:2], Pillow.Resampling.BICUBIC
    down, across = (
        max(int(full / side / _FILTERED_FACTOR), 1) for full, side in zip((height, width), shape, strict=True)
    )
    narrow = np.empty((-(-height // down), shape[1], *pixels.shape[2:]), pixels.dtype)
    resized = np.empty_like(narrow[: shape[0]])

    def narrow_rows(start: int, stop: int) -> None:
        for top in range(start, stop, _STRIP):
            rows = min(_STRIP, stop - top)
            strip = Pillow.fromarray(pixels[top * down : (top + rows) * down]).reduce((across, down))
            narrow[top : top + rows] = strip.resize((shape[1], rows), bicubic, (0, 0, width / across, rows))

    def shorten_columns(start: int, stop: int) -> None:
        size, box = (stop - start, shape[0]), (0, 0, stop - start, height / down)
        resized[:, start:stop] = Pillow.fromarray(narrow[:, start:stop]).resize(size, bicubic, box)

    over_range(narrow_rows, len(narrow))
    over_range(shorten_columns, shape[1])
    return resized


def reduced_image(image: Image, shape: Shape) -> Image:
    """An image without a mask, at a smaller size."""
    bands = None if image.bands is None else np.stack([_resized(band, shape) for band in image.bands])
    return Image(_resized(image.rgb, shape), bands)


def blocks_of(full: tuple[int, ...], reduced: tuple[int, ...]) -> BlockGrid:
    """The pixels whose centres lie in each reduced pixel."""
    axes = zip(full, reduced, strict=True)
    return BlockGrid(
        *((2 * np.arange(count + 1) * length + count - 1) // (2 * count) for length, count in axes)
    )


def _repeat_rows(
    start: int, stop: int, values: np.ndarray, tops: np.ndarray, lefts: np.ndarray, whole: np.ndarray
) -> None:
    wide, rows = values[start:stop].repeat(np.diff(lefts), axis=1), np.diff(tops[start : stop + 1])
    # No index is out of range. In its default mode, `take` would fill a copy first.
    wide.take(np.arange(stop - start).repeat(rows), axis=0, out=whole[tops[start] : tops[stop]], mode="clip")


def repeated[T: np.generic](values: NDArray[T], shape: Shape) -> NDArray[T]:
    """A reduced map at full size, with each value repeated over its block."""
    grid = blocks_of(shape, values.shape)
    whole = np.empty(shape, values.dtype)
    over_range(_repeat_rows, len(values), values, grid.row_cuts, grid.column_cuts, whole)
    return whole


def reduced_edges(edges: Edges, shape: Shape) -> Edges:
    """Edges at a smaller size. A block takes its highest value, so that thin lines keep their strength."""
    if isinstance(edges, str):
        return edges
    if isinstance(edges, PairMap):
        framed = np.pad(-edges.probabilities, ((0, 0), (1, 1), (1, 1)))
        return PairMap(
            -block_pair_weights(framed, blocks_of(edges.probabilities.shape[1:], shape))[:, 1:-1, 1:-1]
        )
    grid = blocks_of(edges.shape, shape)
    return np.maximum.reduceat(np.maximum.reduceat(edges, grid.row_cuts[:-1]), grid.column_cuts[:-1], axis=1)


def _spline_weights(cuts: np.ndarray, axis: int) -> np.ndarray:
    """Along one axis, each pixel's quadratic B-spline weights for the ring around its block, then for it."""
    count, length = len(cuts) - 1, cuts[-1]
    offsets = (np.arange(length) + 0.5) * count / length - np.arange(count).repeat(np.diff(cuts)) - 0.5
    before_own_after = np.column_stack(
        [(0.5 - offsets) ** 2 / 2, 0.75 - offsets**2, (0.5 + offsets) ** 2 / 2]
    )
    return np.ascontiguousarray(before_own_after[:, [step[axis] + 1 for step in (*RING, (0, 0))]], f32)


@inline
def _may_take(labels: np.ndarray, y: int, x: int, label: int) -> bool:
    """Whether the pixel touches that label, and can leave its own without splitting it."""
    pattern, touches = 0, False
    for bit, (dy, dx) in enumerate(RING):
        if 0 <= y + dy < labels.shape[0] and 0 <= x + dx < labels.shape[1]:
            near = labels[u32(y + dy), u32(x + dx)]
            pattern |= (near == labels[u32(y), u32(x)]) << bit
            touches |= (near == label) & (bit % 2 == 1)
    return touches and STAYS_CONNECTED[u32(pattern)]


@helper
def _make_moves(labels: np.ndarray, moves: np.ndarray, count: int) -> None:
    """Relabel the listed (y, x, label) that may move. One move can allow another, so go back and forth."""
    backwards, moved = False, True
    while moved:
        moved = False
        for index in range(count):
            move = u32(count - 1 - index if backwards else index)
            y, x, label = moves[move, 0], moves[move, 1], moves[move, 2]
            if labels[u32(y), u32(x)] != label and _may_take(labels, y, x, label):
                labels[u32(y), u32(x)], moved = label, True
        backwards = not backwards


@inline
def _list_candidates(ring: tuple[int, ...], own: int, candidates: np.ndarray, voters: np.ndarray) -> int:
    """List the distinct labels, `own` first, each with a 1 for every ring neighbour that has it."""
    count, label, listed = 0, own, 0
    while True:
        candidates[count], pattern = label, ring_pattern(ring, label)  # type: ignore[arg-type]
        for lane in range(LANES):
            voters[count, lane] = pattern >> lane & 1
        count, listed = count + 1, listed | pattern
        if listed == 255:
            return count
        for lane in range(LANES):
            label = label if listed >> lane & 1 else ring[lane]


@kernel
def _vote_rows(
    start: int,
    stop: int,
    parity: int,
    reduced: tuple[np.ndarray, np.ndarray],
    cuts: tuple[np.ndarray, np.ndarray],
    splines: tuple[np.ndarray, np.ndarray],
    rgb: np.ndarray,
    labels: np.ndarray,
) -> None:
    """Relabel the pixels of the boundary blocks in every other row. `reduced` is flat, with a frame."""
    (coarse, colours), (tops, lefts), (down, across) = reduced, cuts, splines
    stride = lefts.size + 1
    candidates, voters = np.empty(LANES + 1, np.int32), np.empty((LANES + 1, LANES), f32)
    moves = np.empty(((tops[1] + 2) * labels.shape[1], 3), np.int32)
    reds, greens, blues = colours[0], colours[1], colours[2]
    for row in range(2 * start + parity, min(2 * stop, tops.size - 1), 2):
        for column in range(lefts.size - 1):
            block = (row + 1) * stride + column + 1
            own, ring = coarse[u32(block)], ring_labels(coarse, block, stride)
            if ring_pattern(ring, own) == 255:
                continue
            count, listed = _list_candidates(ring, own, candidates, voters), 0
            ring_red, red = pack(ring_labels(reds, block, stride)), reds[u32(block)]
            ring_green, green = pack(ring_labels(greens, block, stride)), greens[u32(block)]
            ring_blue, blue = pack(ring_labels(blues, block, stride)), blues[u32(block)]
            for y in range(u32(tops[row]), u32(tops[row + 1])):
                for x in range(u32(lefts[column]), u32(lefts[column + 1])):
                    r, g, b = f32(rgb[y, x, 0]), f32(rgb[y, x, 1]), f32(rgb[y, x, 2])
                    votes = load(down, y * (LANES + 1)) * load(across, x * (LANES + 1))
                    votes /= _unlikeness(ring_red - r, ring_green - g, ring_blue - b)
                    most = down[y, LANES] * across[x, LANES] / _unlikeness(red - r, green - g, blue - b)
                    most, winner = most + total(votes * load(voters, 0)), own
                    for candidate in range(1, count):
                        gathered = total(votes * load(voters, candidate * LANES))
                        winner = candidates[u32(candidate)] if gathered > most else winner
                        most = max(most, gathered)
                    moves[u32(listed), 0], moves[u32(listed), 1], moves[u32(listed), 2] = y, x, winner
                    listed += winner != own
            _make_moves(labels, moves, listed)


@inline
def _unlikeness(red: Lanes, green: Lanes, blue: Lanes) -> Lanes:
    return f32(_ALIKE**2) + red * red + green * green + blue * blue


def enlarged_labels(labels: NDArray[np.int32], reduced: Image, full: Image) -> NDArray[np.int32]:
    """The labels of `reduced` at the size of `full`, with boundaries that follow its colours.

    This is joint bilateral upsampling: the nine reduced pixels around a pixel vote for their labels, each by
    its nearness in place and in colour. No superpixel is split or lost.
    """
    grid, enlarged = blocks_of(full.shape, labels.shape), repeated(labels, full.shape)
    colours = np.pad(reduced.rgb.transpose(2, 0, 1), ((0, 0), (1, 1), (1, 1)), "edge").astype(f32, order="C")
    framed = np.pad(labels, 1, "edge").reshape(-1), colours.reshape(3, -1)
    cuts = grid.row_cuts, grid.column_cuts
    splines = _spline_weights(grid.row_cuts, 0), _spline_weights(grid.column_cuts, 1)
    for parity in (0, 1):  # Rows of one parity do not touch, so threads can share them out.
        over_range(_vote_rows, (len(labels) + 1) // 2, parity, framed, cuts, splines, full.rgb, enlarged)
    return enlarged
