"""No contrast that a file has is lost, and 8-bit pictures stay as they are."""

import numpy as np
import pytest
import tifffile
from PIL import Image

from superbench.errors import InputError
from superbench.files.images import load_image, read_image, write_png
from superbench.files.pixels import as_image, as_rgb8


def assert_shows(rgb, picture, least_gain=0.5):
    """Each channel is the picture's, with at least that share of its contrast."""
    for shown, true in zip(rgb.reshape(-1, 3).T, picture.reshape(-1, 3).T, strict=True):
        assert np.corrcoef(shown, true)[0, 1] > 0.995 and shown.std() > least_gain * true.std()


@pytest.mark.parametrize("white", [1000, 4095, 65535])
@pytest.mark.parametrize("magic", ["P2", "P3", "P5", "P6"])
def test_12_bit_netpbm(tmp_path, photo, magic, white):
    picture = photo if magic in ("P3", "P6") else photo[..., [0, 0, 0]]
    values = np.rint(picture * (min(white, 4095) / 255)).astype(">u2")[..., : 3 if picture is photo else 1]
    body = values.tobytes() if magic > "P4" else " ".join(map(str, values.flat)).encode()
    content = f"{magic}\n# A comment\n160 120\n{white}\n".encode() + body
    (tmp_path / "a.ppm").write_bytes(content)
    assert_shows(read_image(tmp_path / "a.ppm"), picture, 0.95)
    (tmp_path / "a.ppm").write_bytes(content[:5000])
    with pytest.raises(InputError, match=r"a\.ppm"):
        read_image(tmp_path / "a.ppm")


@pytest.mark.parametrize("photometric", ["minisblack", "miniswhite"])
@pytest.mark.parametrize("bits", [1, 2, 4, 8, 12, 16])
def test_tiff_bit_depths(tmp_path, photo, bits, photometric):
    white = 2**bits - 1
    values = np.rint(photo[..., 0] * (white / 255)).astype(np.uint8 if bits <= 8 else np.uint16)
    stored = white - values if photometric == "miniswhite" else values
    stored = stored.astype(bool) if bits == 1 else stored
    tifffile.imwrite(tmp_path / "a.tif", stored, photometric=photometric, bitspersample=bits)
    np.testing.assert_array_equal(read_image(tmp_path / "a.tif")[..., 1], np.rint(values * (255 / white)))


DEEP = {
    "offset": lambda p: (30_000 + 4 * p).astype(np.uint16),
    "small offset": lambda p: (1000 + p).astype(np.uint16),
    "inverted 12 bits": lambda p: (61_440 + 16 * p).astype(np.uint16),
    "dim frame": lambda p: (p // 5).astype(np.uint16),
    "signed": lambda p: (16 * p - 1024).astype(np.int16),
    "32 bits": lambda p: (4 * 10**9 + p).astype(np.uint32),
    "reflectance": lambda p: (p * 1e-4).astype(np.float32),
    "kelvin": lambda p: (290.3 + p / 100).astype(np.float32),
    "standardised": lambda p: (p - 120) / 60,
    "tiny beside an offset": lambda p: 1e6 + p * 1e-6,
    "an offset per band": lambda p: (4 * p + [100, 20_000, 50_000]).astype(np.uint16),
    "a range per band": lambda p: (p * [250, 1, 20]).astype(np.uint16),
}


@pytest.mark.parametrize("kind", DEEP)
def test_deep_values_fill_the_scale(tmp_path, photo, kind):
    tifffile.imwrite(tmp_path / "a.tif", DEEP[kind](photo.astype(int)), photometric="rgb")
    assert_shows(read_image(tmp_path / "a.tif"), photo)


@pytest.mark.parametrize(("offset", "padding"), [(30_000, 0), (0, 65_535), (30_000, 65_535)])
def test_unmarked_padding_does_not_flatten_the_scene(photo, offset, padding):
    scene = np.pad(offset + 12 * photo.astype(np.uint16), ((9, 9), (9, 9), (0, 0)), constant_values=padding)
    assert_shows(as_rgb8(scene)[9:-9, 9:-9], photo)


def test_a_speck_stays_apart_from_a_stretched_background():
    scan = np.random.default_rng(0).integers(30_000, 30_100, (100, 100), np.uint16)
    scan[50, 50:53] = 31_000
    grey = as_rgb8(scan)[..., 0]
    assert grey[50, 50] == 255 and 128 < grey[:50].max() < 200


@pytest.mark.parametrize("suffix", ["png", "tif"])
def test_faint_8_bit_picture_is_not_stretched(tmp_path, photo, suffix):
    faint = photo // 16 + 100
    Image.fromarray(faint).save(tmp_path / f"a.{suffix}")
    np.testing.assert_array_equal(read_image(tmp_path / f"a.{suffix}"), faint)
    for form in (faint / 255, np.float32(faint) / 255, faint.astype(int), faint * np.uint16(257)):
        np.testing.assert_array_equal(as_rgb8(form), faint)


def test_16_bit_grey_with_alpha(tmp_path, photo):
    write_png(tmp_path / "a.png", np.dstack([photo[..., 0] * np.uint16(16), photo[..., 1]]))
    assert_shows(load_image(tmp_path / "a.png").rgb, photo[..., [0, 0, 0]], 0.95)


def test_bands_keep_their_precision_and_noise_stays_faint():
    ramp = np.arange(6000.0).reshape(60, 100)
    noise = np.random.default_rng(0).normal(1000, 5, ramp.shape)
    bands = as_image([ramp * 10, 1e-6 * ramp - 3, noise, ramp * 0 + 7], channel_axis=0).bands
    np.testing.assert_allclose(bands[:2], [ramp / 5999] * 2, atol=1e-6)
    assert 0 < bands[2].std() < 0.04 and not bands[3].any()


@pytest.mark.filterwarnings("error")
def test_random_arrays_give_finite_bands_on_0_to_1():
    random = np.random.default_rng(0)
    for _ in range(300):
        shape = (*random.integers(1, 7, 2), random.choice([2, 4, 9]))
        values = random.choice([0, 1000, -5, 1e9]) + random.random(shape) * random.choice([0, 1e-3, 1, 6e4])
        bands = as_image(values.astype(random.choice(["i8", "f4", ">f8"])), channel_axis=-1).bands
        assert bands.min() >= 0 and bands.max() <= 1.0001


def test_value_range_puts_all_bands_on_one_scale():
    bands = as_image(np.array([[[0, 50], [100, 200]]]), (0, 100), channel_axis=-1).bands
    assert bands.tolist() == [[[0, 1]], [[0.5, 1]]]
