import struct
import zlib

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps

from superbench.errors import InputError
from superbench.files.atomic import writing
from superbench.files.images import image_shape, read_image, write_png
from superbench.overlays import boundary_overlay, mean_colour_overlay


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif"])
def test_image_is_turned_as_viewers_show_it(tmp_path, photo, orientation, suffix):
    path = tmp_path / f"turned.{suffix}"
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(photo[:20, :30]).save(path, exif=exif)
    with Image.open(path) as picture:
        shown = np.asarray(ImageOps.exif_transpose(picture))
    np.testing.assert_array_equal(read_image(path), shown)
    assert image_shape(path) == shown.shape[:2] == ((30, 20) if orientation > 4 else (20, 30))


@pytest.mark.parametrize(
    "case",
    [
        *(f"{mode}.{suffix}" for mode in ("1", "L", "LA", "P", "RGB", "RGBA") for suffix in ("png", "TIF")),
        *("CMYK.jpg", "CMYK.tif", "L.jpg", "P.gif", "P.bmp", "RGB.bmp", "RGB.ppm", "L.pgm"),
    ],
)
def test_colour_modes(tmp_path, photo, case):
    Image.fromarray(photo).convert(case.split(".")[0]).save(tmp_path / case)
    with Image.open(tmp_path / case) as picture:
        np.testing.assert_array_equal(read_image(tmp_path / case), picture.convert("RGB"))


WRITERS = {
    "png": write_png,
    "tif": tifffile.imwrite,
    "lzw.tif": lambda path, pixels: tifffile.imwrite(path, pixels, compression="lzw", byteorder=">"),
}


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize("white", [4095, 65535])
@pytest.mark.parametrize("channels", [slice(None), 0])
def test_deep_files_keep_their_low_bits(tmp_path, photo, writer, white, channels):
    path = tmp_path / f"scan.{writer}"
    WRITERS[writer](path, np.rint(photo[..., channels] * (white / 255)).astype(np.uint16))
    np.testing.assert_array_equal(read_image(path)[..., channels], photo[..., channels])


def test_tiff_layouts(tmp_path, photo):
    path = tmp_path / "a.tif"
    tifffile.imwrite(path, photo.transpose(2, 0, 1) / 255, photometric="rgb", planarconfig="separate")
    np.testing.assert_array_equal(read_image(path), photo)
    tifffile.imwrite(path, 255 - photo[..., 0], photometric="miniswhite")
    np.testing.assert_array_equal(read_image(path)[..., 1], photo[..., 0])
    tifffile.imwrite(path, photo, compression="jpeg")
    assert np.abs(read_image(path) - photo.astype(int)).mean() < 4
    tifffile.imwrite(path, photo[None, ..., 0])
    np.testing.assert_array_equal(read_image(path)[..., 1], photo[..., 0])


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "bmp", "webp"])
def test_truncated_file_is_refused_by_name(tmp_path, photo, suffix):
    path = tmp_path / f"cut.{suffix}"
    Image.fromarray(photo).save(path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(InputError, match=f"cut.{suffix}: .*{'truncated' * (suffix == 'jpg')}"):
        read_image(path)


@pytest.mark.parametrize(
    ("pixels", "options", "cause"),
    [
        (np.full((6, 7), np.nan), {}, "NaN"),
        (np.zeros((6, 7, 2)), {"planarconfig": "contig"}, "2 bands"),
        (np.zeros((6, 7, 13)), {"planarconfig": "contig"}, "13 bands"),
        (np.zeros((13, 60, 70)), {}, r"stack .*\(13, 60, 70\)"),
    ],
)
def test_bad_content_names_cause_and_file(tmp_path, pixels, options, cause):
    tifffile.imwrite(tmp_path / "bad.tif", pixels, photometric="minisblack", **options)
    with pytest.raises(InputError, match=rf"bad\.tif: .*{cause}"):
        read_image(tmp_path / "bad.tif")


@pytest.mark.parametrize("content", [b"", b"<html>Not found</html>", b"II*\0", None])
def test_file_that_is_no_image(tmp_path, content):
    if content is not None:
        (tmp_path / "odd.jpg").write_bytes(content)
    with pytest.raises(InputError, match=r"odd\.jpg"):
        read_image(tmp_path / "odd.jpg")


def _png_that_claims(path, side):
    write_png(path, np.zeros((1, 1), np.uint8))
    content = bytearray(path.read_bytes())
    content[16:24] = struct.pack(">II", side, side)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    path.write_bytes(content)
    return path


@pytest.mark.filterwarnings("error")
def test_size_limit_is_applied_before_decoding(tmp_path):
    assert image_shape(_png_that_claims(tmp_path / "a.png", 10_000)) == (10_000, 10_000)
    tifffile.imwrite(tmp_path / "a.tif", shape=(10_001, 10_001), dtype=np.uint8)
    for path in (tmp_path / "a.tif", *(_png_that_claims(tmp_path / f"{n}.png", n) for n in (10_001, 90_000))):
        with pytest.raises(InputError, match="100 megapixels"):
            read_image(path)


def test_failed_write_keeps_the_old_file_and_leaves_nothing(tmp_path):
    path = tmp_path / "kept.txt"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), writing(path) as temporary:
        temporary.write_text("half")
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "old"


def test_overlays_against_their_definitions(photo):
    image = photo[:12, :15].copy()
    labels = np.random.default_rng(0).choice([-1, 7, 70_000], (4, 5)).repeat(3, 0).repeat(3, 1)
    outlined, filled = boundary_overlay(image, labels, (1, 2, 3)), mean_colour_overlay(image, labels)
    for (y, x), label in np.ndenumerate(labels):
        on_boundary = labels[min(y + 1, 11), x] != label or labels[y, min(x + 1, 14)] != label
        assert tuple(outlined[y, x]) == ((1, 2, 3) if on_boundary else tuple(photo[y, x]))
        expected = image[y, x] if label == -1 else image[labels == label].mean(axis=0)
        assert np.abs(filled[y, x] - expected).max() <= 0.5
    np.testing.assert_array_equal(image, photo[:12, :15])
    with pytest.raises(InputError, match="shape"):
        mean_colour_overlay(image, labels.T)
