"""Every metric against a slow version written straight from its definition."""

import math
from fractions import Fraction

import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial import ConvexHull

from superbench import evaluate


def boundary(labels, known):
    mask = np.zeros(labels.shape, bool)
    for y, x in np.ndindex(labels.shape):
        for other in ((y + 1, x), (y, x + 1)):
            inside = other[0] < labels.shape[0] and other[1] < labels.shape[1]
            if inside and known[y, x] and known[other] and labels[y, x] != labels[other]:
                mask[y, x] = mask[other] = True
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


def against_annotator(labels, truth, protocol):
    known = truth != -1
    superpixels = [(labels == value) & known for value in np.unique(labels)]
    segments = [truth == value for value in np.unique(truth[known])]
    pairs = [(int((s & g).sum()), int(s.sum())) for s in superpixels for g in segments]
    if protocol == "pfs":
        error = sum(size for both, size in pairs if both > Fraction(5, 100) * size) - known.sum()
    else:
        error = sum(min(both, size - both) for both, size in pairs)
    radius = {"avfs": 1, "pfs": 2, "stutz": round(0.0025 * math.hypot(*labels.shape))}[protocol]
    near = ndimage.maximum_filter(boundary(labels, np.ones_like(known)), 2 * radius + 1)
    wanted = boundary(truth, known)
    return {
        "UE": error / known.sum(),
        "ASA": sum(max((s & g).sum() for g in segments) for s in superpixels) / known.sum(),
        "BR": near[wanted].mean() if wanted.any() else None,
    }


def slow_evaluate(labels, truths, protocol, image):
    masks = [labels == value for value in np.unique(labels)]
    perimeter = pixel_sides if protocol == "stutz" else contour_length
    centred = image - image.mean(axis=(0, 1))
    scores = {
        "n": len(masks),
        "pieces": sum(ndimage.label(mask, np.ones((3, 3)))[1] - 1 for mask in masks),
        "CO": sum(mask.mean() * 4 * math.pi * mask.sum() / perimeter(mask) ** 2 for mask in masks),
        "CD": boundary(labels, np.ones(labels.shape, bool)).mean(),
        "SRC": sum(mask.mean() * regularity(mask) for mask in masks),
        "EV": sum(mask.sum() * (centred[mask].mean(axis=0) ** 2).sum() for mask in masks)
        / (centred**2).sum(),
    }
    annotators = [against_annotator(labels, truth, protocol) for truth in truths]
    for name, worst in (("UE", max), ("ASA", min), ("BR", min)):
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


@pytest.mark.parametrize("protocol", ["avfs", "pfs", "stutz"])
@pytest.mark.parametrize("shape", [(1, 30), (30, 1), (2, 2), (5, 7), (16, 16), (23, 17)])
def test_random_maps_score_as_the_definitions_say(protocol, shape):
    rng = np.random.default_rng([*shape, len(protocol)])
    for _ in range(5):
        labels, *truths = (random_map(rng, shape) for _ in range(4))
        for truth in truths:
            truth[0, 0] = 0
        image = rng.integers(0, 256, (*shape, 3), np.uint8)
        expected = slow_evaluate(labels, truths, protocol, image)
        assert evaluate(labels, truths, protocol, image) == pytest.approx(expected, abs=1e-9, nan_ok=True)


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
