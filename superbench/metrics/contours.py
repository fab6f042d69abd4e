"""GR's perimeters: chains of 8-connected steps through the centres of a shape's outer boundary pixels."""

import numpy as np
from numpy.typing import NDArray

from superbench.files.labels import Labels
from superbench.kernels.jit import inline, kernel
from superbench.kernels.topology import RING
from superbench.metrics.hulls import Hulls

u64 = np.uint64

# A step is an index into RING, so the even ones are diagonal.
_EAST, _SOUTH, _WEST = 3, 5, 7
_RING = np.array(RING)
# The step that follows a step, by the set of neighbours in the shape: the one that turns farthest left.
_NEXT_STEP = np.array(
    [
        next((turn % 8 for turn in range(last + 6, last + 14) if pattern >> turn % 8 & 1), 0)
        for last in range(8)
        for pattern in range(256)
    ],
    np.uint8,
)


@inline
def _length(steps: NDArray[np.uint8], count: int) -> float:
    """Vossepoel and Smeulders's estimate for a closed chain."""
    if count == 0:
        return 0.0
    straight, turns = steps[0] & 1, int(steps[0] != steps[count - 1])
    for step in range(1, count):
        straight += steps[u64(step)] & 1
        turns += steps[u64(step)] != steps[u64(step - 1)]
    return 0.980 * straight + 1.406 * (count - straight) - 0.091 * turns


@kernel
def _like_neighbours(labels: Labels, patterns: NDArray[np.uint8]) -> None:
    """Sets bit i of a pixel's pattern if ring neighbour i has its label."""
    height, width = labels.shape
    for y in range(height):
        for bit in range(8):
            dy, dx = _RING[bit]
            if 0 <= y + dy < height:
                start, stop = max(-dx, 0), width - max(dx, 0)
                row, others = labels[y, start:stop], labels[y + dy, start + dx : stop + dx]
                bits, flag = patterns[y, start:stop], np.uint8(1 << bit)
                for x in range(bits.size):
                    bits[x] |= flag if row[x] == others[x] else np.uint8(0)


@kernel
def _follow(
    patterns: NDArray[np.uint8],
    moves: NDArray[np.int64],
    starts: NDArray[np.intp],
    steps: NDArray[np.uint8],
    lengths: NDArray[np.float64],
) -> None:
    """Moore's tracing, clockwise, until the first step comes round again."""
    for shape, start in enumerate(starts):
        pixel, count = start, 0
        step = first_step = _NEXT_STEP[256 * _EAST + patterns[start]]
        while patterns[start] and (pixel != start or step != first_step or count == 0):
            steps[u64(count)] = step
            count += 1
            pixel += moves[step]
            step = _NEXT_STEP[u64(256 * step + patterns[u64(pixel)])]
        lengths[shape] = _length(steps, count)


def contour_lengths(labels: Labels, starts: NDArray[np.intp], most_steps: int) -> NDArray[np.float64]:
    """The perimeters of the 8-connected pieces whose first pixels have those flat indices."""
    patterns, lengths = np.zeros(labels.shape, np.uint8), np.empty(starts.size)
    _like_neighbours(labels, patterns)
    _follow(patterns.ravel(), _RING @ (labels.shape[1], 1), starts, np.empty(most_steps, np.uint8), lengths)
    return lengths


@inline
def _draw_side(corners: NDArray[np.int64], first: int, stop: int, ends: NDArray[np.int64]) -> int:
    """Each row's outermost pixel in the hull of the midpoints of the pixels' sides. Returns the row count.

    That hull is the centres' hull widened by a diamond, which moves an edge out by max(1, |dx / dy|) / 2.
    """
    top, rows = corners[first, 0], corners[stop - 1, 0] - corners[first, 0] + 1
    ends[0] = corners[first, 1]
    for corner in range(first + 1, stop):
        row, x = corners[corner - 1, 0] - top, corners[corner - 1, 1]
        dy, dx = corners[corner, 0] - top - row, corners[corner, 1] - x
        margin = max(dy, abs(dx))
        if dx < 0:
            ends[u64(row)] = x - margin // (2 * dy)
        for down in range(1, dy + 1):
            ends[u64(row + down)] = x + int(np.ceil((2 * dx * down - margin) / (2 * dy)))
        if dx < 0:  # The edge ends here, and what lies beyond it is the next one's to draw.
            ends[u64(row + dy)] = x + dx
    return rows


@inline
def _walk(steps: NDArray[np.uint8], count: int, step: int, repeats: int) -> int:
    for index in range(count, count + repeats):
        steps[u64(index)] = step
    return count + max(repeats, 0)


@kernel
def _draw(
    hulls: Hulls,
    ends: NDArray[np.int64],
    steps: NDArray[np.uint8],
    lengths: NDArray[np.float64],
    areas: NDArray[np.float64],
) -> None:
    corners, offsets = hulls
    sides = ends[0], ends[1]
    for shape in range(lengths.size):
        for side in range(2):
            rows = _draw_side(corners, offsets[2 * shape + side], offsets[2 * shape + side + 1], sides[side])
        count, area = 0, rows
        # Down the left side and along the bottom; then the same, turned by half a circle.
        for side in range(2):
            row, half_turn = side * (rows - 1), 4 * side
            area -= ends[side, u64(row)]
            for _ in range(rows - 1):
                x = ends[side, u64(row)]
                row += 1 - 2 * side
                dx = ends[side, u64(row)] - x
                area -= x + dx
                count = _walk(steps, count, _EAST ^ half_turn, dx - 1)
                steps[u64(count)] = (_SOUTH - (dx > 0) + (dx < 0)) ^ half_turn
                count = _walk(steps, count + 1, _WEST ^ half_turn, -dx - 1)
            count = _walk(steps, count, _EAST ^ half_turn, -ends[0, u64(row)] - ends[1, u64(row)])
        lengths[shape], areas[shape] = _length(steps, count), area


def drawn_hulls(hulls: Hulls, shape: tuple[int, ...]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The perimeters and areas of connected shapes' hulls, drawn as pixels in an image of that shape."""
    lengths, areas = np.empty((2, hulls.offsets.size // 2))
    _draw(hulls, np.empty((2, shape[0]), np.int64), np.empty(2 * sum(shape), np.uint8), lengths, areas)
    return lengths, areas
