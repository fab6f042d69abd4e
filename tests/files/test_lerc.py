from itertools import product

import numpy as np
import pytest
import tifffile
from imagecodecs import lerc_encode

from superbench.errors import InputError
from superbench.files.images import load_image
from superbench.files.labels import read_labels
from superbench.files.rasters import open_raster

INSIDE = np.hypot(*np.ogrid[-25:26, -40:30]) < 22
VALUES = np.random.default_rng(0).integers(1, 200, (*INSIDE.shape, 3), np.uint8)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.tif"


def blobs(values, valid, tiled, **options):
    """Tiles of 16 × 16 or strips of 10 rows, as libtiff encodes them. Only `planar` has the bands first."""
    planar = options.get("planar", False)
    rows, columns = (16, 16) if tiled else (10, values.shape[1])
    if tiled:
        values, valid = (np.pad(one, [(0, 16), (0, 16), (0, 0)][: one.ndim]) for one in (values, valid))
    for top, left in product(range(0, INSIDE.shape[0], rows), range(0, INSIDE.shape[1], columns)):
        parts = (one[top : top + rows, left : left + columns] for one in (values, valid))
        part, masks = (np.ascontiguousarray(np.moveaxis(one, 2, 0) if planar else one) for one in parts)
        yield lerc_encode(part, masks=masks, **options)


def write(path, encoded, shape, dtype, tiled, **options):
    layout = {"tile": (16, 16)} if tiled else {"rowsperstrip": 10}
    tifffile.imwrite(path, iter(encoded), shape=shape, dtype=dtype, compression="lerc", **layout, **options)


def assert_read(path, values):
    np.testing.assert_array_equal(load_image(path).mask, INSIDE)
    with open_raster(path) as raster:
        np.testing.assert_array_equal(raster.upright(colours=True).data[INSIDE], values[INSIDE])


@pytest.mark.parametrize("tiled", [False, True])
@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32"])
@pytest.mark.parametrize("compression", [None, "zstd"])
def test_invalid_pixels_are_outside(path, tiled, dtype, compression):
    values = VALUES.astype(dtype)
    encoded = blobs(values, INSIDE, tiled, compression=compression)
    write(path, encoded, values.shape, dtype, tiled, photometric="rgb")
    assert_read(path, values)


@pytest.mark.parametrize("tiled", [False, True])
@pytest.mark.parametrize("separate", [False, True])
def test_a_gap_in_one_band_is_outside(path, tiled, separate):
    values, valid = np.float32(VALUES), np.dstack([INSIDE | True, INSIDE, INSIDE | True])
    if separate:
        encoded = [blob for band in range(3) for blob in blobs(values[..., band], valid[..., band], tiled)]
        write(path, encoded, (3, *INSIDE.shape), "float32", tiled, photometric="rgb", planarconfig="separate")
    else:
        encoded = blobs(values, valid, tiled, planar=True)
        write(path, encoded, values.shape, "float32", tiled, photometric="rgb")
    assert_read(path, values)


@pytest.mark.parametrize("tiled", [False, True])
def test_alpha_that_is_stored_as_the_mask_leaves_the_colours_in_place(path, tiled):
    write(path, blobs(VALUES, INSIDE, tiled), (*INSIDE.shape, 4), "uint8", tiled, photometric="rgb")
    assert_read(path, np.dstack([VALUES, 255 * INSIDE]))


def test_invalid_pixels_of_a_label_map_are_unknown(path):
    write(path, blobs(VALUES[..., 0], INSIDE, True), INSIDE.shape, "uint8", True)
    np.testing.assert_array_equal(read_labels(path), np.where(INSIDE, VALUES[..., 0].astype(int), -1))


@pytest.mark.parametrize("options", [{}, {"predictor": True}, {"byteorder": ">"}, {"tile": (16, 32)}])
def test_a_file_without_gaps_is_whole(path, options):
    tifffile.imwrite(path, VALUES.astype(np.uint16), compression="lerc", **options)
    image = load_image(path, (0, 255))
    assert image.mask is None and (image.rgb == VALUES).all()


def test_a_byte_order_that_writers_disagree_on_is_refused(path):
    tifffile.imwrite(path, VALUES.astype(np.uint16), compression="lerc", byteorder=">", software=False)
    with pytest.raises(InputError, match="big-endian"):
        load_image(path)
