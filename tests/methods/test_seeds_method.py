from fractions import Fraction

import numpy as np
import pytest

import superbench
from superbench.kernels.colour import lab_planes
from superbench.methods.seeds import block_levels
from superbench.methods.seeds.blocks import move_blocks
from superbench.methods.seeds.colours import measure_colours
from superbench.methods.seeds.pixels import move_pixels
from superbench.methods.shared.seeds import cell_labels


def label_at(labels, cell):
    return labels[*cell] if (cell >= 0).all() and (cell < labels.shape).all() else None


def barred(labels, cell, partner):
    back, side = cell - partner, (cell - partner)[::-1]

    def same(offset):
        return label_at(labels, cell + offset) == labels[*cell]

    if not same(back):
        return same(side) and same(-side)
    return any(same(way) and not same(back + way) for way in (side, -side))


def sweep(labels, try_pair):
    """`try_pair` says whether the second member moved."""
    height, width = labels.shape
    rows = [[(y, x) for x in range(1, width - 1)] for y in range(1, height - 1)]
    for lines, step in ((rows, (0, 1)), (zip(*rows, strict=True), (1, 0))):
        for line in lines:
            skip = False
            for first in map(np.array, line):
                skip = not skip and labels[*first] != labels[*first + step] and try_pair(first, first + step)


def slow_block_sweep(bins, labels):
    blocks = cell_labels(bins.shape, *labels.shape)

    def intersection(block, region):
        return sum(
            min(Fraction(int((bins[part] == value).sum()), int(part.sum())) for part in (block, region))
            for value in np.unique(bins[block])
        )

    def try_move(cell, partner):
        held = (labels == labels[*cell]).sum()
        if held == 1 or (held > 2 and barred(labels, cell, partner)):
            return False
        block, pixels = blocks == np.ravel_multi_index(cell, labels.shape), labels.ravel()[blocks]
        rest, rival = (pixels == labels[*cell]) & ~block, pixels == labels[*partner]
        if better := intersection(block, rival) > intersection(block, rest):
            labels[*cell] = labels[*partner]
        return better

    sweep(labels, lambda first, second: not try_move(first, second) and try_move(second, first))


def slow_pixel_sweep(colours, labels, second_leads, prior, by_means):
    def misfit(cell, label, count):
        inside = labels == label
        if not by_means:
            return -(count**prior) * (colours.bins[inside] == colours.bins[*cell]).mean()
        mean = colours.lab[:, inside].mean(axis=1, dtype=float)
        with np.errstate(all="ignore"):
            return ((colours.lab[:, *cell] - mean) ** 2).sum() / count**prior

    def try_pair(first, second):
        window = labels[first[0] - 1 : second[0] + 2, first[1] - 1 : second[1] + 2]
        for cell, partner in [(first, second), (second, first)][:: -1 if second_leads else 1]:
            if barred(labels, cell, partner):
                return False
            stay, leave = (
                misfit(cell, k, (window == k).sum() - 1) for k in (labels[*cell], labels[*partner])
            )
            if leave < stay and (labels == labels[*cell]).sum() > 1:
                labels[*cell] = labels[*partner]
                return cell is second
        return False

    sweep(labels, try_pair)
    labels[:, [0, -1]] = labels[:, [1, -2]]
    labels[[0, -1]] = labels[[1, -2]]


def test_bins_are_cut_at_the_quantiles_of_a_sample(photo):
    lab = lab_planes(photo, remove_gamma=False)
    expected = 0
    for channel, plane in enumerate(lab):
        sample = np.sort(plane[::5, ::5].ravel())
        cuts = [sample[part * sample.size // 4] + np.float32(0.01) for part in (1, 2, 3)]
        expected += 4**channel * np.searchsorted(cuts, plane)
    np.testing.assert_array_equal(measure_colours(photo, 4).bins, expected)


def test_rounding_does_not_give_grey_pixels_colour_bins():
    grey = np.random.default_rng(0).integers(0, 256, (60, 60, 1), np.uint8).repeat(3, axis=2)
    np.testing.assert_array_equal(np.unique(measure_colours(grey, 5).bins), np.arange(5))


@pytest.mark.parametrize(("rows", "columns", "levels", "sweeps"), [(3, 4, 2, 2), (6, 5, 1, 3), (1, 3, 3, 1)])
def test_blocks_move_as_the_histograms_say(photo, rows, columns, levels, sweeps):
    colours = measure_colours(photo[30:65, 20:71].copy(), 5)
    labels = np.arange(rows * columns).reshape(rows, columns)
    for _ in range(levels):
        labels = labels.repeat(2, axis=0).repeat(2, axis=1)
        for _ in range(sweeps):
            slow_block_sweep(colours.bins, labels)
    fast = move_blocks(colours, rows, columns, levels, sweeps)
    assert (fast != cell_labels(fast.shape, rows, columns)).any()
    np.testing.assert_array_equal(fast, labels.ravel()[cell_labels(fast.shape, *labels.shape)])


@pytest.mark.parametrize(("prior", "by_means"), [(1.0, True), (0.0, True), (2.5, True), (1.01, False)])
def test_pixels_move_as_their_test_says(photo, prior, by_means):
    colours = measure_colours(photo[30:55, 20:51].copy(), 5)
    start = cell_labels((25, 31), 3, 4)
    labels = start.copy()
    for second_leads in (False, True, False):
        slow_pixel_sweep(colours, labels, second_leads, prior, by_means)
    assert (labels != start).any()
    np.testing.assert_array_equal(move_pixels(colours, start, 3, prior, by_means), labels)


def test_the_levels_are_the_originals_on_its_grids():
    assert block_levels((321, 481), 20, 20) == 3
    assert block_levels((321, 481), 20, 60) == 2


@pytest.mark.parametrize("pixel_test", ["means", "histograms"])
def test_no_region_vanishes(pixel_test):
    rng = np.random.default_rng(1)
    for _ in range(60):
        image = rng.integers(0, rng.choice([1, 3, 256]), (*rng.integers(1, 50, 2), 3), np.uint8)
        k = int(image[..., 0].size ** rng.random())
        labels = superbench.segment(
            image, "seeds", k=k, sweeps=5, pixel_test=pixel_test, bins=rng.integers(2, 11)
        )
        assert labels.max() == superbench.segment(image, "grid", k=k).max()
