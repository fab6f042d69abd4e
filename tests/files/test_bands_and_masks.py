import numpy as np
import pytest
import tifffile
from PIL import Image
from scipy.ndimage import gaussian_filter

from superbench.errors import InputError
from superbench.files.images import image_shape, load_image, read_image, read_mask
from superbench.files.labels import read_labels, write_labels
from superbench.files.pixels import as_image, parse_bands

DISC = np.hypot(*(np.indices((120, 160)) - 60.0)) < 45
GEO_TAGS = [
    (33550, "d", 3, (10.0, 10.0, 0.0)),
    (33922, "d", 6, (0, 0, 0, 500_000.0, 4e6, 0)),
    (34735, "H", 12, (1, 1, 0, 2, 1026, 34737, 6, 0, 3072, 0, 1, 32633)),
    (34736, "d", 1, (298.25,)),
    (34737, "s", 0, " UTM |"),
]


@pytest.fixture
def tif(tmp_path):
    def write(pixels, **options):
        tifffile.imwrite(tmp_path / "a.tif", pixels, **options)
        return tmp_path / "a.tif"

    return write


@pytest.fixture
def cube(photo):
    return np.dstack([photo, DISC * 255, photo[::-1, :, 0]]).astype(np.uint16) * 16


GREY = {"photometric": "minisblack"}
LAYOUTS = {
    "interleaved": (-1, GREY | {"planarconfig": "contig"}),
    "planar, tiled": (0, GREY | {"planarconfig": "separate", "tile": (32, 32), "compression": "lzw"}),
    "OME": (0, GREY | {"ome": True, "metadata": {"axes": "CYX"}}),
    "ImageJ": (0, {"imagej": True, "metadata": {"axes": "CYX"}}),
    "tifffile's own": (-1, GREY),
}


@pytest.mark.parametrize("count", [2, 4, 5])
@pytest.mark.parametrize("layout", [*LAYOUTS, "first.npy", "last.npy"])
def test_every_band_is_read(tmp_path, tif, cube, layout, count):
    cube = cube[..., :count]
    if layout in LAYOUTS:
        axis, options = LAYOUTS[layout]
        path = tif(np.moveaxis(cube, 2, axis), **options)
    else:
        np.save(path := tmp_path / layout, np.moveaxis(cube, 2, 0 if layout == "first.npy" else 2))
    assert image_shape(path) == (120, 160)
    np.testing.assert_array_equal(load_image(path).bands, as_image(cube, channel_axis=-1).bands)
    np.testing.assert_array_equal(read_image(path, bands=[2, 1, 2]), as_image(cube[..., [1, 0, 1]]).rgb)
    with pytest.raises(InputError, match="--bands"):
        read_image(path)
    with pytest.raises(InputError, match="no band 6"):
        load_image(path, bands=[6])


def test_only_what_is_marked_as_alpha_is_dropped(tif, photo):
    five = np.dstack([photo, photo[..., :2]])
    for marks, count in (([0], 4), ([1], 3), ([2], 3), ([2, 0], 4), ([0, 2], 4), ([0, 0], 5)):
        path = tif(five[..., : 3 + len(marks)], photometric="rgb", extrasamples=marks)
        assert load_image(path).array.shape[2] == count and load_image(path).mask is None
        np.testing.assert_array_equal(read_image(path, bands=[4, 2, 3]), photo)


def test_preview_shows_an_object_in_any_band():
    cube = np.zeros((120, 160, 9))
    cube[..., 5] = DISC
    assert (as_image(cube, channel_axis=2).rgb[..., 1] > 128).tolist() == DISC.tolist()


def test_pages_are_bands_only_if_the_user_says_so(tmp_path, cube):
    with tifffile.TiffWriter(path := tmp_path / "a.tif") as tiff:
        for band in np.moveaxis(cube, 2, 0):
            tiff.write(band)
    with pytest.raises(InputError, match=r"stack .*--channel-axis"):
        load_image(path)
    assert load_image(path, channel_axis=0).bands.shape == (5, 120, 160)
    np.save(tmp_path / "a.npy", np.ones((30, 40, 50)))
    with pytest.raises(InputError, match="--channel-axis"):
        load_image(tmp_path / "a.npy")
    assert load_image(tmp_path / "a.npy", channel_axis=-1).shape == (30, 40)


def test_too_many_values_are_refused_from_the_header(tif):
    with pytest.raises(InputError, match="above the limit"):
        load_image(tif(None, shape=(5000, 8, 8), dtype=np.uint8, planarconfig="separate", **GREY))
    with pytest.raises(InputError, match="above the limit"):
        as_image(np.broadcast_to(np.uint8(0), (3000, 3000, 200)), channel_axis=-1)


def test_band_lists():
    assert parse_bands("4, 3,2") == parse_bands("4-2") == (4, 3, 2) and parse_bands("1-3,9") == (1, 2, 3, 9)
    for text in ("", "0,1,2", "red", "1,,2", "-1"):
        with pytest.raises(InputError, match="bands"):
            parse_bands(text)


@pytest.mark.parametrize("subifds", [0, 1])
@pytest.mark.parametrize("thumbnail_first", [True, False])
def test_previews_and_pyramids_give_the_picture(tmp_path, photo, thumbnail_first, subifds):
    with tifffile.TiffWriter(tmp_path / "a.tif") as tiff:
        if thumbnail_first:
            tiff.write(photo[::4, ::4])
        tiff.write(photo, subifds=subifds, tile=(32, 32))
        tiff.write(photo[::2, ::2], subfiletype=1)
    np.testing.assert_array_equal(read_image(tmp_path / "a.tif"), photo)


def test_several_pictures_are_refused(tmp_path, photo):
    for other in (photo[::-1], photo[:100, :60], photo[..., 0]):
        with tifffile.TiffWriter(tmp_path / "a.tif") as tiff:
            tiff.write(photo)
            tiff.write(other)
        with pytest.raises(InputError, match="one image a file"):
            load_image(tmp_path / "a.tif")
    Image.fromarray(photo).save(tmp_path / "a.gif", append_images=[Image.fromarray(~photo)], save_all=True)
    with pytest.raises(InputError, match="one image a file"):
        load_image(tmp_path / "a.gif")


@pytest.mark.parametrize(
    ("dtype", "value", "text"),
    [
        (np.uint16, 65535, "65535"),
        (np.uint16, 0, "0"),
        (np.int16, -9999, "-9999"),
        (np.float32, np.nan, "nan"),
        (np.float32, np.nan, ""),
        (np.float32, -9999.9, "-9999.9"),
        (np.float32, np.finfo(np.float32).min, "-3.40282e+38"),
        (np.float64, -np.inf, "-inf"),
    ],
)
def test_no_data_is_outside_and_sets_no_scale(tif, photo, dtype, value, text):
    picture = photo | np.uint8([0, 1, 0])  # Some bands of real pixels are 0, but never all.
    scene = np.where(DISC[..., None], np.rint(picture * (4095 / 255)), value).astype(dtype)
    path = tif(scene, photometric="rgb", extratags=[(42113, "s", 0, text)] if text else [])
    image = load_image(path)
    np.testing.assert_array_equal(image.mask, DISC)
    np.testing.assert_array_equal(image.rgb, picture * DISC[..., None])
    np.testing.assert_array_equal(as_image(read_image(path)).mask, DISC)


def test_mask_page_and_a_maps_alpha_are_outside(tmp_path, tif, photo):
    with tifffile.TiffWriter(tmp_path / "b.tif") as tiff:
        tiff.write(photo, metadata=None)
        tiff.write(DISC, photometric="mask", subfiletype=4, metadata=None)
    np.testing.assert_array_equal(load_image(tmp_path / "b.tif").mask, DISC)
    path = tif(np.dstack([photo, DISC * np.uint8(255)]), extrasamples=[2], extratags=GEO_TAGS)
    np.testing.assert_array_equal(load_image(path).mask, DISC)


def test_a_label_maps_mask_page_gives_unknown_pixels(tmp_path):
    labels = (np.indices(DISC.shape)[1] // 20).astype(np.uint8)
    with tifffile.TiffWriter(tmp_path / "a.tif") as tiff:
        tiff.write(labels, metadata=None)
        tiff.write(DISC, photometric="mask", subfiletype=4, metadata=None)
    np.testing.assert_array_equal(read_labels(tmp_path / "a.tif"), np.where(DISC, labels.astype(int), -1))


def test_a_maps_band_that_gdal_marked_as_alpha_is_a_band(tif, photo):
    image = load_image(tif(np.dstack([photo, photo[::-1, :, 0]]), extrasamples=[2], extratags=GEO_TAGS))
    assert len(image.bands) == 4 and image.mask is None


def test_gaps_in_arrays_join_the_mask(cube):
    left = np.indices(DISC.shape)[1] < 70
    gaps = np.zeros(cube.shape, bool)
    gaps[..., 1], gaps[..., 4] = ~DISC, True  # The last band is dead.
    for array in (np.ma.MaskedArray(cube, gaps), np.where(gaps, np.nan, cube)):
        image = as_image(array, mask=left * 255, channel_axis=-1)
        np.testing.assert_array_equal(image.mask, DISC & left)
        assert np.isfinite(image.bands).all() and image.pixels == (DISC & left).sum()


@pytest.mark.parametrize(
    ("mask", "cause"),
    [(DISC.T, "shape"), (DISC * 0, "empty"), (DISC * 0.7, "fractions"), (DISC - 1, "negative")],
)
def test_bad_mask(photo, mask, cause):
    with pytest.raises(InputError, match=cause):
        as_image(photo, mask=mask)


def test_masks_as_people_save_them(tmp_path, photo):
    white = DISC * np.uint8(255)
    palette = Image.fromarray(np.uint8(~DISC))
    palette.putpalette([255, 255, 255, 0, 0, 0])
    files = {
        "bits.png": Image.fromarray(DISC),
        "ones.png": Image.fromarray(np.uint8(DISC)),
        "red.png": Image.fromarray(white[..., None] * np.uint8([1, 0, 0])),
        "objects.png": Image.fromarray(np.uint8(DISC * (1 + np.arange(160) // 4))),
        "lossy.jpg": Image.fromarray(white),
        "soft.png": Image.fromarray(gaussian_filter(white, 1)),
        "soft.tif": Image.fromarray(gaussian_filter(np.float32(DISC), 1)),
        "alpha.png": Image.fromarray(np.dstack([photo * 0, white])),
        "opaque.png": Image.fromarray(np.dstack([white, white * 0 + 255])),
        "cut-out.png": Image.fromarray(np.dstack([photo, white])),
        "palette.png": palette,
    }
    for name, picture in files.items():
        picture.save(tmp_path / name)
        assert (read_mask(tmp_path / name) != DISC).sum() <= 20 * name.startswith("soft"), name
    for pixels, cause in ((photo, "photograph"), (white * 0, "empty"), (np.uint8(DISC + 1), "0 outside")):
        Image.fromarray(pixels).save(tmp_path / "bad.png")
        with pytest.raises(InputError, match=cause):
            read_mask(tmp_path / "bad.png")


@pytest.mark.parametrize("highest", [9, 65_534, 65_535])
@pytest.mark.parametrize("suffix", ["png", "tif", "npy", "mat", "csv"])
def test_outside_survives_every_format(tmp_path, suffix, highest):
    labels = np.array([[-1, 0, highest], [5, -1, 2]])
    write_labels(tmp_path / f"a.{suffix}", labels)
    np.testing.assert_array_equal(read_labels(tmp_path / f"a.{suffix}"), labels)


@pytest.mark.parametrize("byteorder", "<>")
def test_labels_keep_the_georeference(tmp_path, tif, photo, byteorder):
    georeference = load_image(path := tif(photo, extratags=GEO_TAGS, byteorder=byteorder)).georeference
    write_labels(tmp_path / "labels.tif", DISC - 1, georeference)
    with tifffile.TiffFile(path) as scene, tifffile.TiffFile(tmp_path / "labels.tif") as labels:
        assert labels.geotiff_metadata == scene.geotiff_metadata and labels.pages[0].nodata == -1
        assert all(
            labels.pages[0].tags[code].count == scene.pages[0].tags[code].count for code, *_ in GEO_TAGS
        )
    write_labels(tmp_path / "labels.png", DISC, georeference)
    sidecar = (tmp_path / "labels.png.aux.xml").read_text()
    assert "EPSG:32633" in sidecar and "500000.0, 10.0, 0.0, 4000000.0, 0.0, -10.0" in sidecar
