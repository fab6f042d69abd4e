"""Contour-relaxed superpixels: boundary pixels take, one at a time, the nearby label that most lowers

    E = Σ_regions [(n/2) Σ_c ln v_c + κ Σ_p ‖x_p − x̄‖²] + β P₄ + (β/√2) P_d

where a region of n pixels has the variance v_c in colour channel c, and P₄ and P_d count the straight and the
diagonal pairs of neighbours with unlike labels.
"""

import math

import numpy as np
from numpy.typing import NDArray

from superbench.kernels.jit import inline, kernel
from superbench.kernels.topology import RING, ring_labels, ring_pattern
from superbench.methods.base import Method, Regularity
from superbench.methods.parameters import Parameter, Reducing
from superbench.methods.shared.seeds import cell_labels, grid_shape

_OUTSIDE = -1
_LEAST_VARIANCE = 1 / 12  # That of rounding to whole levels.
# A region's record: its size, the sums of y and x, of each channel and of its square, and its cost.
_SIZE, _Y, _X, _SUMS, _SQUARES, _COST = 0, 1, 2, 3, 6, 9
# The weighted number of pairs that a pixel forms with the ring neighbours of a pattern.
_PAIRS = (np.arange(256)[:, None] >> np.arange(8) & 1) @ [1 / math.hypot(*step) for step in RING]
_FIRST_BIT = np.array([(pattern & -pattern).bit_length() - 1 for pattern in range(256)], np.int8)

at = np.uintp
type _Terms = tuple[float, float, float, float, float, float, float, float, float]


@kernel
def _convert(image: NDArray[np.uint8], colours: NDArray[np.uint8]) -> None:
    f32 = np.float32
    for pixel in range(image.size // 3):
        red, green, blue = f32(image[3 * pixel]), f32(image[3 * pixel + 1]), f32(image[3 * pixel + 2])
        luma = f32(0.299) * red + f32(0.587) * green + f32(0.114) * blue
        colours[3 * pixel] = np.int32(luma + f32(0.5))
        colours[3 * pixel + 1] = np.int32(min(f32(0.713) * (red - luma) + f32(128.5), f32(255)))
        colours[3 * pixel + 2] = np.int32(min(f32(0.564) * (blue - luma) + f32(128.5), f32(255)))


def prepare(image: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Full-range YCrCb in 8 bits."""
    colours = np.empty_like(image)
    _convert(image.reshape(-1), colours.reshape(-1))
    return colours


@inline
def _terms(colours: NDArray[np.uint8], y: int, x: int) -> _Terms:
    """What a pixel adds to a record."""
    first, second, third = colours[at(y), at(x), 0], colours[at(y), at(x), 1], colours[at(y), at(x), 2]
    a, b, c = float(first), float(second), float(third)
    return 1.0, float(y), float(x), a, b, c, a * a, b * b, c * c


@inline
def _cost(regions: NDArray[np.float64], label: int, terms: _Terms, sign: float, kappa: float) -> float:
    """A region's share of E with a pixel added or removed, less Σ‖x_p‖², whose total never changes."""
    region = at(label)
    size = regions[region, _SIZE] + sign
    share = 1 / size
    product = 1.0
    for channel in range(3):
        total = regions[region, _SUMS + channel] + sign * terms[_SUMS + channel]
        squares = regions[region, _SQUARES + channel] + sign * terms[_SQUARES + channel]
        product *= max((size * squares - total * total) * (share * share), _LEAST_VARIANCE)
    y, x = regions[region, _Y] + sign * terms[_Y], regions[region, _X] + sign * terms[_X]
    return size / 2 * math.log(product) - kappa * share * (y * y + x * x)


@inline
def _add(regions: NDArray[np.float64], label: int, terms: _Terms, sign: float) -> None:
    for column in range(_COST):
        regions[at(label), column] += sign * terms[column]


@kernel
def _measure(
    colours: NDArray[np.uint8], labels: NDArray[np.int32], regions: NDArray[np.float64], kappa: float
) -> None:
    for y in range(labels.shape[0]):
        for x in range(labels.shape[1]):
            _add(regions, labels[y, x], _terms(colours, y, x), 1.0)
    for label in range(len(regions)):
        regions[label, _COST] = _cost(regions, label, _terms(colours, 0, 0), 0.0, kappa)


@inline
def _mark_boundary(labels: NDArray[np.int32], y: int, marks: NDArray[np.bool_]) -> None:
    """Which pixels of a row have another label, or the frame, in their 3 × 3 window."""
    above, row, below = labels[y], labels[y + 1], labels[y + 2]
    for x in range(marks.size):
        own, differs = row[x + 1], False
        for near in range(3):
            differs |= (above[x + near] != own) | (row[x + near] != own) | (below[x + near] != own)
        marks[x] = differs


@kernel
def _relax(
    labels: NDArray[np.int32],
    colours: NDArray[np.uint8],
    regions: NDArray[np.float64],
    weights: tuple[float, float],
    transposed: bool,
    backwards: bool,
) -> None:
    """One pass along the rows of framed labels, which may be those of the transposed image.

    Ties go to the lowest label, even against the present one.
    """
    kappa, beta = weights
    height, width, flat = labels.shape[0] - 2, labels.shape[1] - 2, labels.reshape(-1)
    marks = np.empty(width, np.bool_)
    for row in range(height):
        y = height - 1 - row if backwards else row
        _mark_boundary(labels, y, marks)
        moved = False
        for column in range(width):
            x = width - 1 - column if backwards else column
            if not (marks[at(x)] | moved):  # A move puts the next pixel on a boundary.
                continue
            pixel = (y + 1) * (width + 2) + x + 1
            own, ring = flat[at(pixel)], ring_labels(flat, pixel, width + 2)
            own_pattern = ring_pattern(ring, own)
            untried = 255 ^ (own_pattern | ring_pattern(ring, _OUTSIDE))
            moved = False
            if untried == 0 or regions[at(own), _SIZE] == 1:
                continue
            terms = _terms(colours, x, y) if transposed else _terms(colours, y, x)
            without = _cost(regions, own, terms, -1.0, kappa)
            # A rival wins if E rises by less on joining it than on going back to the present region.
            best, best_cost = own, 0.0
            least = regions[at(own), _COST] - without - beta * _PAIRS[at(own_pattern)]
            while untried:
                rival = ring[at(_FIRST_BIT[at(untried)])]
                pattern = ring_pattern(ring, rival)
                untried ^= pattern
                cost = _cost(regions, rival, terms, 1.0, kappa)
                change = cost - regions[at(rival), _COST] - beta * _PAIRS[at(pattern)]
                if change < least or (change == least and rival < best):
                    best, best_cost, least = rival, cost, change
            if best != own:
                _add(regions, own, terms, -1.0)
                _add(regions, best, terms, 1.0)
                regions[at(own), _COST], regions[at(best), _COST] = without, best_cost
                flat[at(pixel)], moved = best, True


def relax_contours(
    colours: NDArray[np.uint8], start: NDArray[np.int32], kappa: float, beta: float, rounds: int
) -> NDArray[np.int32]:
    """A round is four passes: along the rows and back, then down the columns and back."""
    regions = np.zeros((start.max() + 1, _COST + 1))
    _measure(colours, start, regions, kappa)
    labels = np.pad(start, 1, constant_values=_OUTSIDE)
    for transposed in (False, True) * rounds:
        for backwards in (False, True):
            _relax(labels, colours, regions, (kappa, beta), transposed, backwards)
        labels = labels.T.copy()
    return labels[1:-1, 1:-1]


def original_grid(shape: tuple[int, ...], k: int) -> NDArray[np.int32]:
    """Cells of whole pixels with the image's aspect. The strips that are left over are cells of their own."""
    height, width = shape
    area = height * width // k
    cell_height = max(int(math.sqrt(area * height / width) + 0.5), 1)
    cell_width = max(int(area / cell_height + 0.5), 1)
    rows, columns = np.arange(height) // cell_height, np.arange(width) // cell_width
    return (rows[:, None] * (columns[-1] + 1) + columns).astype(np.int32)


def segment(
    colours: NDArray[np.uint8], k: int, compactness: float, boundary_weight: float, rounds: int, grid: str
) -> NDArray[np.int32]:
    shape = colours.shape[:2]
    start = original_grid(shape, k) if grid == "original" else cell_labels(shape, *grid_shape(shape, k))
    return relax_contours(colours, start, compactness, boundary_weight, rounds)


METHOD = Method(
    title="CRS",
    prepare=prepare,
    segment=segment,
    parameters={
        "compactness": Parameter(0.045, "κ: the weight of squared distance in pixels.", positive=True),
        "boundary_weight": Parameter(
            0.3, "β: the cost of a pair of unlike 4-neighbours. A diagonal pair costs β/√2."
        ),
        "rounds": Parameter(3, "Rounds of four passes over the image.", minimum=1, maximum=1000),
        "grid": Parameter(
            "even",
            "The first regions. `even` has about K equal, nearly square cells. `original` is the grid of "
            "Stutz's benchmark, whose leftover strips are further cells: 441 for K = 400 on BSDS500.",
            choices=("even", "original"),
        ),
        "reduce": Reducing(),
    },
    regularity=Regularity("compactness", 1),
    corrects_count=False,  # The even grid fits K already, and the original one must keep its strips.
    differences="Follows the authors' program, with the defaults of Stutz's benchmark: variances are at "
    "least 1/12, and the passes are a fixed number. Unlike there, the grid is chosen to fit K, and a "
    "region's last pixel stays. Nothing keeps a region in one piece. On BSDS500 at K = 400 the extra pieces "
    "are 4 % of the count at the default, and above 10 % at M = 0.5.",
)
