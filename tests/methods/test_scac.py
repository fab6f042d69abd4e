import numpy as np
import pytest
from scipy.ndimage import convolve, sobel
from skimage.measure import label

from superbench import segment
from superbench.methods.scac import _no_sides, prepare
from superbench.methods.scac.sweeps import (
    GRADIENT,
    GREY,
    TEXTURE,
    Partition,
    Scratch,
    count_regions,
    prune,
    sweep,
)


def partition(cells, features):
    labels = np.pad(np.array(cells, np.int32), 1, constant_values=-1)
    framed = np.pad(features, ((1, 1), (1, 1), (0, 0))).reshape(-1, 6)
    regions = labels.max() + 1
    state = Partition(
        labels.ravel(), labels.shape[1], framed, np.zeros((regions, 6)), np.zeros((regions, 5), np.float32)
    )
    count_regions(state)
    return state, labels[1:-1, 1:-1]


def test_gradient_and_texture_match_their_formulas(photo):
    features = prepare(photo)
    grey = features[..., GREY].astype(int)
    gradient = sum(np.minimum(abs(sobel(grey, axis, mode="mirror")), 255) for axis in (0, 1)) / 2
    excess = np.clip(convolve(grey, np.ones((3, 3), int), mode="mirror") - 9 * grey, 0, 255)
    assert np.array_equal(features[..., GRADIENT], np.ceil(gradient))
    assert np.array_equal(features[..., TEXTURE], np.floor(100 * np.arctan2(excess, grey)))


def slow_sweep(labels, colours, weight, depth):
    def around(y, x):
        near = (y - 1, x), (y, x - 1), (y, x + 1), (y + 1, x)
        return [q for q in near if 0 <= q[0] < labels.shape[0] and 0 <= q[1] < labels.shape[1]]

    def cost(p, region):
        members = labels == region
        members[p] = False
        gaps = colours[p] - np.floor(colours[members].mean(axis=0))
        return np.sqrt(gaps**2 @ [0.1, 1.45, 1.45]) + weight * np.linalg.norm(
            np.argwhere(members).mean(0) - p
        )

    def is_unlocked(y, x):
        ring = np.pad(labels == labels[y, x], 1)[y : y + 3, x : x + 3]
        ring[1, 1] = False
        return len(set(label(ring, connectivity=1).flat[1::2]) - {0}) == 1

    wave = [p for p in np.ndindex(labels.shape) if any(labels[q] > labels[p] for q in around(*p))]
    barred, locked = set(wave), set()
    for _ in range(depth):
        wave, handling = [], wave
        for p in handling:
            if is_unlocked(*p):
                rivals = [labels[q] for q in (p, *around(*p))]
                labels[p] = min(rivals, key=lambda region, p=p: cost(p, region))
                if labels[p] != rivals[0]:
                    woken = {q for q in locked if np.abs(np.subtract(p, q)).max() == 1}
                    barred, locked = barred - woken, locked - woken
            else:
                locked.add(p)
            joining = [q for q in around(*p) if labels[q] != labels[p] and q not in barred]
            wave += joining
            barred.update(joining)


def test_first_stage_matches_the_definition(photo):
    features = prepare(photo)[40:64, 60:84]
    expected = np.arange(9).reshape(3, 3).repeat(8, 0).repeat(8, 1)
    state, labels = partition(expected, features)
    assert sweep(state, 10, np.float32(0.2), _no_sides(0), Scratch.for_pixels(state.labels.size)) > 50
    slow_sweep(expected, features[..., :3].astype(float), 0.2, 10)
    assert np.array_equal(labels, expected)


@pytest.mark.parametrize(("gradient", "grey", "survives"), [(0, 99, False), (50, 3, False), (50, 99, True)])
def test_a_whisker_survives_only_on_a_visible_line(gradient, grey, survives):
    cells = np.ones((5, 8), int)
    cells[:, :2] = cells[2, :6] = 0
    features = np.zeros((5, 8, 6), np.uint8)
    features[..., GRADIENT], features[cells == 0, GREY] = gradient, grey
    state, labels = partition(cells, features)
    prune(state, 6, 6.0, Scratch.for_pixels(state.labels.size))
    assert (labels[2, 3:6] == 0).tolist() == [survives] * 3


def test_straightening_smooths_plain_areas_and_keeps_edges():
    disc = np.hypot(*np.ogrid[-45:45, -45:45]) < 27
    image = (np.random.default_rng(0).integers(60, 70, (90, 90, 3)) + 120 * disc[..., None]).astype(np.uint8)
    rough, straight = (segment(image, "scac", 36, compactness=0.02, straighten=on) for on in (False, True))
    assert np.count_nonzero(np.diff(straight)) < 0.8 * np.count_nonzero(np.diff(rough))
    inside, sizes = np.bincount(straight.ravel(), disc.ravel()), np.bincount(straight.ravel())
    assert np.minimum(inside, sizes - inside).sum() < 0.015 * disc.size


@pytest.mark.parametrize("m", [0.001, 1])
def test_every_cell_stays_one_connected_region(photo, m):
    labels = segment(photo, "scac", 48, m=m)
    assert labels.max() + 1 == label(labels + 1, connectivity=1).max() == 48
