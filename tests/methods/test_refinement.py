import numpy as np
import pytest
from skimage.measure import label as components

from superbench.kernels.topology import PAIR_STEPS, RING, STAYS_CONNECTED
from superbench.methods.avfs.hexagons import hexagonal_start
from superbench.methods.shared.blocks import BlockGrid, pyramid
from superbench.methods.shared.refinement import Energy, refine


def slow_energy(planes, labels, energy):
    y, x = np.indices(labels.shape) * np.sqrt(energy.position)
    features = np.stack([y, x, *planes], axis=-1)
    result = sum(features[labels == k].var(axis=0).sum() * (labels == k).sum() for k in np.unique(labels))
    for (y, x), label in np.ndenumerate(labels):
        for plane, (dy, dx) in enumerate(PAIR_STEPS[: 4 if energy.diagonals else 2]):
            if y + dy < labels.shape[0] and 0 <= x + dx < labels.shape[1] and labels[y + dy, x + dx] != label:
                result += energy.boundary * (
                    1 if energy.pair_weights is None else energy.pair_weights[plane, y + 1, x + 1]
                )
    return result


def test_a_pixel_may_leave_only_if_its_neighbours_stay_linked():
    for pattern in range(256):
        patch = np.zeros((3, 3), int)
        for bit, (dy, dx) in enumerate(RING):
            patch[1 + dy, 1 + dx] = pattern >> bit & 1
        pieces = components(patch, connectivity=1)
        touching = {pieces[0, 1], pieces[1, 0], pieces[1, 2], pieces[2, 1]} - {0}
        assert STAYS_CONNECTED[pattern] == (len(touching) == 1)


@pytest.mark.parametrize("features", [1, 3, 9])
def test_blocks_hold_the_means_of_their_pixels(features):
    planes = np.random.default_rng(0).random((features, 13, 22), np.float32)
    stack = np.concatenate([np.indices((13, 22)), planes])
    for level in pyramid(planes, BlockGrid.of_squares((13, 22), 6)):
        rows, columns = level.grid.row_cuts, level.grid.column_cuts
        for y, x in np.ndindex(level.grid.shape):
            block = stack[:, rows[y] : rows[y + 1], columns[x] : columns[x + 1]]
            expected = [block[0].size, *block.mean(axis=(1, 2))]
            np.testing.assert_allclose(level.inner_records()[y, x], expected, rtol=1e-5)


@pytest.mark.parametrize(
    ("features", "diagonals", "weighted"), [(3, False, False), (3, True, False), (9, True, True)]
)
def test_no_allowed_move_lowers_the_final_energy(features, diagonals, weighted):
    rng = np.random.default_rng(features)
    planes = 10 * rng.random((features, 9, 12), np.float32)
    weights = rng.random((4, 11, 14), np.float32) if weighted else None
    energy = Energy(0.7, 3.0, diagonals, weights, size=0)
    start = (np.arange(9)[:, None] // 5 * 3 + np.arange(12) // 4).astype(np.int32)
    labels = refine(planes, BlockGrid.of_squares((9, 12), 1), start, energy, iterations=20)
    reached = slow_energy(planes, labels, energy)
    assert reached < slow_energy(planes, start, energy)
    framed, tried = np.pad(labels, 1, constant_values=-1), 0
    for (y, x), own in np.ndenumerate(labels):
        ring = [framed[y + 1 + dy, x + 1 + dx] for dy, dx in RING]
        if STAYS_CONNECTED[sum(int(label == own) << bit for bit, label in enumerate(ring))]:
            for rival in set(ring[1::2]) - {own, -1}:
                moved = labels.copy()
                moved[y, x] = rival
                tried += 1
                assert slow_energy(planes, moved, energy) > reached - 0.02
    assert tried > 10


def test_superpixels_stay_connected_and_above_a_quarter_of_their_size():
    planes = 100 * np.random.default_rng(1).random((3, 64, 96), np.float32)
    grid, cells = hexagonal_start((64, 96), 30)
    labels = refine(planes, grid, cells, Energy(0.01, 0.1, diagonals=True))
    assert components(labels + 1, connectivity=1).max() == 30
    assert (np.bincount(labels.ravel()) >= np.bincount(cells.ravel()) * np.prod(grid.mean_block) / 4).all()


def test_the_hexagonal_start_has_exactly_k_connected_cells():
    rng = np.random.default_rng(2)
    for _ in range(300):
        shape = tuple(rng.integers(1, 90, 2))
        k = int(np.exp(rng.uniform(0, np.log(np.prod(shape)))))
        _, cells = hexagonal_start(shape, k)
        assert len(np.unique(cells)) == components(cells + 1, connectivity=1).max() == k, (shape, k)


def test_inner_cells_have_six_neighbours():
    grid, cells = hexagonal_start((300, 300), 120)
    labels = refine(np.zeros((1, 300, 300), np.float32), grid, cells, Energy(1, 0))
    sides = ((labels[1:], labels[:-1]), (labels[:, 1:], labels[:, :-1]))
    own = labels[150, 150]
    around = np.concatenate([a[b == own] for side in sides for a, b in (side, side[::-1])])
    assert len(set(around) - {own}) == 6
