import numpy as np
import pytest
from scipy.ndimage import gaussian_filter
from skimage.measure import label

from superbench.files.pixels import Image
from superbench.methods.shared.masking import Region, segment_within

Y, X = np.indices((120, 160))
RADIUS = np.hypot(Y - 60, X - 80)
NOISE = np.random.default_rng(0).normal(size=Y.shape)
MASKS = {
    "disc": RADIUS < 50,
    "small": RADIUS < 6,
    "ring": abs(RADIUS - 50) < 1.5,
    "row": Y == 7,
    "diagonal": abs(Y - 0.75 * X) < 1.5,
    "corners": ((Y < 9) & (X < 14)) | ((Y > 100) & (X > 150)),
    "blobs": gaussian_filter(NOISE, 4) > 0.04,
    "porous": NOISE < 1.7,
}


def assert_fits(labels, mask, k=None):
    """−1 outside, and inside 0..n-1, each connected, with n within 10 % of K."""
    count = labels.max() + 1
    assert labels.dtype == np.int32 and (labels[~mask] == -1).all()
    assert np.unique(labels[mask]).tolist() == list(range(count))
    assert label(labels + 1, connectivity=1).max() == count
    assert k is None or abs(count - k) <= 0.1 * k


def one_label(image, k):
    return np.zeros(image.shape, np.uint8)


def scattered_labels(image, k):
    return np.random.default_rng(0).integers(-3, 3, image.shape) * 10**12


@pytest.mark.parametrize("function", [one_label, scattered_labels])
@pytest.mark.parametrize("name", MASKS)
def test_any_function_gives_k_connected_superpixels(photo, name, function):
    for k in (30, 100):
        assert_fits(segment_within(Image(photo, mask=MASKS[name]), k, function), MASKS[name], k)


def test_random_masks(photo):
    random = np.random.default_rng(1)
    for _ in range(150):
        shape = random.integers(1, 25, 2)
        mask = random.random(shape) < random.random()
        mask.flat[random.integers(mask.size)] = True
        k, parts = random.integers(1, mask.sum() + 1), label(mask, connectivity=1).max()
        image = Image(photo[: shape[0], : shape[1]].copy(), mask=mask)
        for function in (one_label, scattered_labels):
            assert_fits(segment_within(image, k, function), mask, k if parts <= k else None)


def test_more_parts_than_k_do_not_starve_the_large_one(photo):
    specks = (RADIUS > 45) & (Y % 8 == 0) & (X % 8 == 0)
    labels = segment_within(Image(photo, mask=specks | (RADIUS < 40)), 50, one_label)
    assert len(set(labels[specks])) == specks.sum() and 40 <= len(set(labels[RADIUS < 40])) <= 50


@pytest.mark.parametrize("name", MASKS)
def test_outside_is_filled_from_the_nearest_pixel_of_its_row_or_column(name):
    mask = MASKS[name]
    region = Region.of(Image(np.dstack([Y, X, X]).astype(np.uint8), np.float32([Y, X]), mask))
    source_y, source_x = region.image.bands.astype(int)
    np.testing.assert_array_equal(region.image.rgb[..., :2], np.dstack([source_y, source_x]))
    assert mask[source_y, source_x].all()
    inside = region.crop(mask)
    rows, columns = np.searchsorted(region.rows, source_y), np.searchsorted(region.columns, source_x)
    for y, x in list(np.ndindex(inside.shape))[::7]:
        distances = [*abs(np.flatnonzero(inside[y]) - x), *abs(np.flatnonzero(inside[:, x]) - y)]
        assert not distances or abs(rows[y, x] - y) + abs(columns[y, x] - x) == min(distances)


def test_merging_respects_colours():
    stripes = (X + Y) // 40 % 2 == 0
    image = Image(np.repeat(stripes[..., None] * np.uint8(200), 3, axis=2), mask=MASKS["disc"])
    labels = segment_within(image, 20, lambda part, k: np.arange(part.pixels).reshape(part.shape))
    light, dark = (np.bincount(labels[side] + 1, minlength=21)[1:] for side in (stripes, ~stripes))
    assert np.minimum(light, dark).sum() <= 4  # The mask cuts off a pixel at some stripes' tips.
