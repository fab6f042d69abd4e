"""Pixel moves. With n_k the count of label k among the ten pixels around a pair, p leaves A for B when

‖c_p − μ_B‖² / n_B^γ < ‖c_p − μ_A‖² / n_A^γ      (the test on means), or
n_B^γ · h_B(bin_p) > n_A^γ · h_A(bin_p)          (the test on histograms).
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from superbench.kernels.jit import inline, kernel
from superbench.methods.seeds.blocks import count_bins
from superbench.methods.seeds.colours import Colours
from superbench.methods.seeds.sweeping import OUTSIDE, at, unlike_pairs, would_split

_SIZE = 3
_AROUND = 10


class _Pixels(NamedTuple):
    lab: NDArray[np.float32]
    bins: NDArray[np.uint16]
    transposed: bool  # Whether the labels are, so that (y, x) there is (x, y) here.


class _Regions(NamedTuple):
    sums: NDArray[np.float64]  # (K, 4): of each Lab channel, and the size.
    histograms: NDArray[np.int32]  # (K, bins). Empty for the test on means.


type _Colour = tuple[float, float, float, int]


@inline
def _colour(pixels: _Pixels, y: int, x: int) -> _Colour:
    """The Lab value and the bin at a position in the framed labels."""
    row, column = (at(x - 1), at(y - 1)) if pixels.transposed else (at(y - 1), at(x - 1))
    lab = pixels.lab
    return lab[0, row, column], lab[1, row, column], lab[2, row, column], pixels.bins[row, column]


@inline
def _add(regions: _Regions, label: int, colour: _Colour, sign: int) -> None:
    for channel, value in enumerate(colour[:3]):
        regions.sums[at(label), channel] += sign * value
    regions.sums[at(label), _SIZE] += sign
    if regions.histograms.size:
        regions.histograms[at(label), colour[3]] += sign


@inline
def _move(labels: NDArray[np.int32], y: int, x: int, colour: _Colour, regions: _Regions, rival: int) -> None:
    _add(regions, labels[at(y), at(x)], colour, -1)
    _add(regions, rival, colour, 1)
    labels[at(y), at(x)] = rival


@inline
def _scaled_distance(sums: NDArray[np.float64], label: int, colour: _Colour) -> float:
    """‖c − μ‖² times the square of the region's size, which needs no division."""
    region, size = at(label), sums[at(label), _SIZE]
    lightness = colour[0] * size - sums[region, 0]
    a, b = colour[1] * size - sums[region, 1], colour[2] * size - sums[region, 2]
    return lightness * lightness + a * a + b * b


@inline
def _fits_better(regions: _Regions, colour: _Colour, own: int, rival: int, odds: float) -> bool:
    """`odds` is (n_B / n_A)^γ."""
    sums, histograms = regions
    size, other = sums[at(own), _SIZE], sums[at(rival), _SIZE]
    if histograms.size:
        return histograms[at(own), colour[3]] * other < histograms[at(rival), colour[3]] * size * odds
    stay, leave = _scaled_distance(sums, own, colour), _scaled_distance(sums, rival, colour)
    return leave * size * size < stay * other * other * odds


@inline
def _count_around(labels: NDArray[np.int32], y: int, first: int, label: int) -> int:
    count = int(labels[at(y), at(first - 1)] == label) + int(labels[at(y), at(first + 2)] == label)
    for offset in range(-1, 3):
        x = at(first + offset)
        count += int(labels[at(y - 1), x] == label) + int(labels[at(y + 1), x] == label)
    return count


@kernel
def _sum_colours(lab: NDArray[np.float32], labels: NDArray[np.int32], sums: NDArray[np.float64]) -> None:
    for y in range(labels.shape[0]):
        for x in range(labels.shape[1]):
            region = at(labels[y, x])
            for channel in range(3):
                sums[region, channel] += lab[channel, y, x]
            sums[region, _SIZE] += 1


@kernel
def _sweep_rows(
    labels: NDArray[np.int32], pixels: _Pixels, regions: _Regions, odds: NDArray[np.float64], leader: int
) -> None:
    """Half a sweep. Member `leader` of each pair is tried first, and if the guard bars it, neither moves."""
    pairs = np.empty(labels.shape[1], np.int32)
    for y in range(2, labels.shape[0] - 2):
        skipped = 0
        for first in pairs[: unlike_pairs(labels[y], pairs)]:
            if first == skipped:
                continue
            x, step = first + leader, 1 - 2 * leader
            own, rival = labels[at(y), at(x)], labels[at(y), at(x + step)]
            own_count, rival_count = (
                _count_around(labels, y, first, own),
                _count_around(labels, y, first, rival),
            )
            for _ in range(2):
                if would_split(labels, y, x, x - step):
                    break
                colour = _colour(pixels, y, x)
                better = _fits_better(regions, colour, own, rival, odds[at(own_count), at(rival_count)])
                if better and regions.sums[at(own), _SIZE] > 1:
                    _move(labels, y, x, colour, regions, rival)
                    skipped = x
                    break
                x, step = x + step, -step
                own, rival, own_count, rival_count = rival, own, rival_count, own_count


@kernel
def _copy_outer_rows(labels: NDArray[np.int32], pixels: _Pixels, regions: _Regions) -> None:
    """The sweeps leave out the first and the last row, which take the labels of the rows beside them."""
    last = labels.shape[0] - 2
    if last < 3:
        return
    for y, beside in ((1, 2), (last, last - 1)):
        for x in range(1, labels.shape[1] - 1):
            if labels[y, x] != labels[beside, x] and regions.sums[labels[y, x], _SIZE] > 1:
                _move(labels, y, x, _colour(pixels, y, x), regions, labels[beside, x])


def move_pixels(
    colours: Colours, start: NDArray[np.int32], sweeps: int, prior: float, by_means: bool
) -> NDArray[np.int32]:
    """The label map after the sweeps over pixels. A region's last pixel stays."""
    count = int(start.max()) + 1
    regions = _Regions(
        np.zeros((count, 4)), np.zeros((0 if by_means else count, colours.bin_count), np.int32)
    )
    _sum_colours(colours.lab, start, regions.sums)
    if not by_means:
        count_bins(colours.bins, start, regions.histograms)
    counts = np.arange(_AROUND + 1)
    with np.errstate(all="ignore"):  # Infinite odds are certain, and undefined ones fail every test.
        odds = (counts / counts[:, None]) ** prior
    upright, turned = (_Pixels(colours.lab, colours.bins, transposed) for transposed in (False, True))
    labels = np.pad(start, 1, constant_values=OUTSIDE)
    for sweep in range(sweeps):
        _sweep_rows(labels, upright, regions, odds, sweep % 2)
        labels = labels.T.copy()
        _sweep_rows(labels, turned, regions, odds, sweep % 2)
        _copy_outer_rows(labels, turned, regions)
        labels = labels.T.copy()
        _copy_outer_rows(labels, upright, regions)
    return labels[1:-1, 1:-1]
