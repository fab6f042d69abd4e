"""Every metric against a slow version written straight from its definition."""

import math
from collections import Counter
from fractions import Fraction

import cv2
import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial import ConvexHull
from skimage.morphology import convex_hull_image

from superbench import evaluate
from superbench.metrics import PROTOCOLS


def boundary(labels, known, one_sided=False):
    mask = np.zeros(labels.shape, bool)
    for y, x in np.ndindex(labels.shape):
        for other in ((y + 1, x), (y, x + 1)):
            inside = other[0] < labels.shape[0] and other[1] < labels.shape[1]
            if inside and known[y, x] and known[other] and labels[y, x] != labels[other]:
                mask[y, x] = True
                mask[other] |= not one_sided
    return mask


def contour_length(mask):
    padded, length = np.pad(mask, 1), 4 - 2 * math.sqrt(2)
    for y, x in np.ndindex(mask.shape[0] + 1, mask.shape[1] + 1):
        window = padded[y : y + 2, x : x + 2]
        if window.sum() in (1, 3):
            length += math.sqrt(0.5)
        elif window.sum() == 2:
            length += math.sqrt(2) if window[0, 0] == window[1, 1] else 1
    return length


def pixel_sides(mask):
    return sum(np.diff(np.pad(mask, 1), axis=axis).sum() for axis in (0, 1))


def regularity(mask):
    points = np.argwhere(mask)
    if np.linalg.matrix_rank(points - points[0]) < 2:
        return float(len(points) == 1)
    hull = ConvexHull(points)
    centres = np.argwhere(np.ones_like(mask))
    hull_pixels = (centres @ hull.equations[:, :2].T + hull.equations[:, 2] < 1e-9).all(axis=1).sum()
    edges = np.abs(points[hull.vertices] - np.roll(points[hull.vertices], 1, axis=0))
    hull_perimeter = 4 + (edges.max(axis=1) + (math.sqrt(2) - 1) * edges.min(axis=1)).sum()
    smaller, larger = np.linalg.eigvalsh(np.cov(points.T))
    return hull_perimeter / hull_pixels / (contour_length(mask) / len(points)) * (smaller / larger) ** 0.25


def chain_length(mask):
    (contour,) = cv2.findContours(np.pad(mask, 1).astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[
        0
    ]
    steps = np.roll(contour[:, 0], -1, axis=0) - contour[:, 0]
    turns = (steps != np.roll(steps, 1, axis=0)).any(axis=1)
    return np.where(steps.all(axis=1), 1.406, 0.980).sum() - 0.091 * turns.sum()


def global_regularity(masks):
    pixels, regularity, centred = np.sum(masks), 0, []
    for mask in masks:
        points = np.argwhere(mask)
        centred.append(list(map(tuple, points - np.floor(points.mean(axis=0) + 0.5))))
        pieces = ndimage.label(mask, np.ones((3, 3)))[0]
        piece = pieces == np.bincount(pieces[mask]).argmax()
        if piece.sum() > 1:
            hull, (least, most) = convex_hull_image(piece), sorted(points.std(axis=0))
            convexity = (chain_length(hull) / hull.sum()) / (chain_length(piece) / piece.sum())
            regularity += piece.sum() / pixels * convexity * math.sqrt(least / most)
    pile = Counter(point for shape in centred for point in shape)
    return regularity * sum(
        len(shape) / pixels * min(pile[point] / pixels, 1 / len(shape))
        for shape in centred
        for point in shape
    )


def filled(truth, known):
    """Which of several equally near pixels is taken is SciPy's choice."""
    nearest = ndimage.distance_transform_edt(~known, return_distances=False, return_indices=True)
    return truth[*nearest], ndimage.binary_dilation(known, np.hypot(*np.ogrid[-5:6, -5:6]) <= 5)


def against_annotator(labels, truth, protocol, inside):
    known = (truth != -1) & inside
    superpixels = [(labels == value) & known for value in np.unique(labels)]
    segments = [truth == value for value in np.unique(truth[known])]
    pairs = [(int((s & g).sum()), int(s.sum())) for s in superpixels for g in segments]
    if protocol == "pfs":
        error = sum(size for both, size in pairs if both > Fraction(5, 100) * size) - known.sum()
    else:
        error = sum(min(both, size - both) for both, size in pairs)
    radius = {"avfs": 1, "pfs": 2, "seal": 1}.get(protocol, round(0.0025 * math.hypot(*labels.shape)))
    truth, covered = filled(truth, known)
    ours, wanted = (
        boundary(*each, protocol == "seal") for each in ((labels, inside), (truth, covered & inside))
    )
    true = (wanted & ndimage.maximum_filter(ours, 2 * radius + 1)).sum()
    false = (ours & covered & ~ndimage.maximum_filter(wanted, 2 * radius + 1)).sum()
    return {
        "UE": error / known.sum(),
        "ASA": sum(max((s & g).sum() for g in segments) for s in superpixels) / known.sum(),
        "BR": true / wanted.sum() if wanted.any() else None,
        "BP": true / (true + false) if true + false else None,
    }


def slow_evaluate(labels, truths, protocol, image, inside):
    masks, pixels = [(labels == value) & inside for value in np.unique(labels[inside])], inside.sum()
    perimeter = pixel_sides if protocol in ("stutz", "spixelfcn") else contour_length
    centred = image - image[inside].mean(axis=0)
    variance = (centred[inside] ** 2).sum()
    explained = sum(mask.sum() * (centred[mask].mean(axis=0) ** 2).sum() for mask in masks)
    scores = {
        "n": len(masks),
        "pieces": sum(ndimage.label(mask, np.ones((3, 3)))[1] - 1 for mask in masks),
        "CO": sum(4 * math.pi * mask.sum() ** 2 / perimeter(mask) ** 2 for mask in masks) / pixels,
        "CD": boundary(labels, inside).sum() / pixels,
        "SRC": sum(mask.sum() * regularity(mask) for mask in masks) / pixels,
        "GR": global_regularity(masks),
        "EV": explained / variance if variance else math.nan,
    }
    annotators = [against_annotator(labels, truth, protocol, inside) for truth in truths]
    for name, worst in (("UE", max), ("ASA", min), ("BR", min), ("BP", min)):
        values = [each[name] for each in annotators if each[name] is not None]
        scores[name] = (worst if protocol == "stutz" else np.mean)(values) if values else math.nan
    return scores


def random_map(rng, shape):
    """Blobs, with holes, islands and some noise. The value −1 occurs too."""
    count = rng.integers(2, 9)
    fields = ndimage.gaussian_filter(rng.random((count, *shape)), (0, *rng.uniform(0.3, 4, 2)))
    return (
        np.where(rng.random(shape) < rng.choice([0, 0.05]), rng.integers(0, 20, shape), fields.argmax(0)) - 1
    )


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize("shape", [(1, 30), (30, 1), (2, 2), (5, 7), (16, 16), (23, 17)])
def test_random_maps_score_as_the_definitions_say(protocol, shape):
    rng = np.random.default_rng([*shape, len(protocol)])
    for masked in (False, False, False, True, True):
        labels, *truths = (random_map(rng, shape) for _ in range(4))
        inside = random_map(rng, shape) != 0 if masked else np.ones(shape, bool)
        truths[0][3:, 3:] = -1
        inside[0, 0] = True
        for truth in truths:
            truth[0, 0] = 0
        image = rng.integers(0, 256, (*shape, 3), np.uint8)
        expected = slow_evaluate(labels, truths, protocol, image, inside)
        scores = evaluate(labels, truths, protocol, image, mask=inside)
        assert scores == pytest.approx(expected, abs=1e-9, nan_ok=True)


@pytest.mark.parametrize(("width", "radius"), [(199, 0), (481, 1), (1100, 3), (2000, 5), (4800, 12)])
def test_the_stutz_window_grows_with_the_diagonal(width, radius):
    columns = np.tile(np.arange(width), (2, 1))
    for shift, recall in ((radius, 1), (radius + 1, 0.5), (radius + 2, 0)):
        for labels in (columns < 50 + shift, columns < 50 - shift):
            assert evaluate(labels, columns < 50, "stutz")["BR"] == recall
            assert evaluate(labels.T, columns.T < 50, "stutz")["BR"] == recall


@pytest.mark.parametrize(
    ("labels", "compactness", "shape_regularity"),
    [
        (np.kron(np.arange(6).reshape(2, 3), np.ones((7, 7), int)), math.pi / 4, 1),
        (np.kron(np.arange(6).reshape(2, 3), np.ones((10, 40), int)), 0.5027, 0.4988),
        (np.pad([[1]], 2), 0.5870, 0.8474),
        (np.tile(np.repeat([0, 1, 0], 4), (4, 1)), 0.5439, 0.5727),
    ],
    ids=["squares", "rectangles", "hole", "two pieces"],
)
def test_hand_values(labels, compactness, shape_regularity):
    scores = evaluate(labels)
    assert (scores["CO"], scores["SRC"]) == pytest.approx((compactness, shape_regularity), abs=5e-5)


def test_diagonal_lines_have_no_regularity():
    ys, xs = np.indices((300, 300))
    single_pixels = 2 / ys.size
    assert evaluate(ys - xs)["SRC"] == pytest.approx(single_pixels, abs=1e-9)


@pytest.mark.parametrize("channels", [2, 7])
def test_explained_variation_reads_every_band(channels):
    rng = np.random.default_rng(channels)
    labels, cube = random_map(rng, (9, 12)) + 1, rng.random((9, 12, channels))
    for inside in (labels >= 0, rng.random(labels.shape) < 0.7):
        expected = slow_evaluate(labels, [], "avfs", cube, inside)["EV"]
        scores = evaluate(labels, image=cube, mask=inside, channel_axis=-1, value_range=(0, 1))
        assert scores["EV"] == pytest.approx(expected, abs=1e-6)


def tiles(rows, columns, height, width):
    return np.kron(np.arange(rows * columns).reshape(rows, columns), np.ones((height, width), int))


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (tiles(2, 3, 7, 7), 1),
        (tiles(2, 3, 10, 40), 0.4988),
        (np.hstack([tiles(2, 1, 10, 20), tiles(1, 2, 20, 10) + 2]), 0.5293),
        (tiles(5, 1, 1, 9), 0),
    ],
    ids=["squares", "rectangles", "lying and standing", "lines"],
)
def test_hand_values_of_global_regularity(labels, expected):
    assert evaluate(labels)["GR"] == pytest.approx(expected, abs=5e-5)
