import numpy as np
import pytest
from PIL import Image

import superbench
from superbench.errors import InputError
from superbench.files.pixels import as_rgb8


def _deep(image, bits):
    return np.rint(image * ((2**bits - 1) / 255)).astype(np.uint16)


FORMS = {
    **{f"{bits} bits in uint16": lambda image, bits=bits: _deep(image, bits) for bits in (8, 10, 12, 14, 16)},
    "float64 on 0-1": lambda image: image / 255,
    "float16 on 0-1": lambda image: (image / 255).astype(np.float16),
    "float32 on 0-255": lambda image: image.astype(np.float32),
    "float64 on 0-4095": lambda image: image * (4095 / 255),
    "int64": lambda image: image.astype(np.int64),
    "big-endian": lambda image: _deep(image, 16).astype(">u2"),
    "Fortran order": np.asfortranarray,
    "strided": lambda image: np.repeat(image, 2, axis=1)[:, ::2],
    "read-only": lambda image: np.broadcast_to(image, image.shape),
    "RGBA": lambda image: np.dstack([image, np.full(image.shape[:2], 9, np.uint8)]),
    "float with 8-bit alpha": lambda image: np.dstack([image / 255, np.full(image.shape[:2], 255)]),
    "lists": np.ndarray.tolist,
    "Pillow": Image.fromarray,
    "Pillow CMYK": lambda image: Image.fromarray(image).convert("CMYK"),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_picture_gives_the_same_pixels(photo, form):
    rgb = as_rgb8(FORMS[form](photo))
    assert rgb.dtype == np.uint8 and rgb.flags.c_contiguous and rgb.flags.writeable
    np.testing.assert_array_equal(rgb, photo)


def test_plain_rgb_is_not_copied(photo):
    assert np.shares_memory(as_rgb8(photo), photo)


def test_hot_pixel_does_not_darken_a_12_bit_scan(photo):
    scan, expected = _deep(photo, 12), photo.copy()
    scan[3, 4], expected[3, 4] = 65535, 255
    np.testing.assert_array_equal(as_rgb8(scan), expected)


def test_ringing_from_resampling_is_clipped():
    assert as_rgb8([[-0.03, 0.2, 1.04]])[0, :, 0].tolist() == [0, 51, 255]


@pytest.mark.parametrize("dtype", [np.uint8, np.int8, np.int16, np.float16, np.uint64])
def test_value_range_overrides_the_rule(dtype):
    assert as_rgb8(np.array([[0, 10, 30, 110, 120]], dtype), (10, 110))[0, :, 0].tolist() == [
        0,
        0,
        51,
        255,
        255,
    ]


@pytest.mark.parametrize("values", [[-1.0, 1.0], [-1000, 3000], [0, 10**6], [0.3, 2.5], [-5, -3]])
def test_value_range_is_asked_for_where_no_rule_fits(values):
    with pytest.raises(InputError, match="value_range"):
        as_rgb8([values])
    assert as_rgb8([values], values)[0, :, 0].tolist() == [0, 255]


@pytest.mark.parametrize("value_range", [(1, 1), (2, 1), (0, np.inf), (np.nan, 1), (0,), 5, "01", ("0", "1")])
def test_bad_value_range(photo, value_range):
    with pytest.raises(InputError, match="two numbers"):
        as_rgb8(photo, value_range)


@pytest.mark.parametrize(
    ("image", "cause"),
    [
        ([[np.nan, np.nan]], "NaN"),
        ([[0.5, np.inf]], "infinite"),
        (np.zeros((5, 5, 2)), "2 channels"),
        (np.zeros((5, 5, 13)), "13 channels"),
        (np.zeros((0, 5)), "shape"),
        (np.zeros(5), "shape"),
        (np.zeros((2, 5, 5, 3)), "shape"),
        (np.ma.masked_all((2, 2)), "masked"),
        (np.broadcast_to(np.uint8(0), (10_001, 10_000)), "100 megapixels"),
    ],
)
def test_bad_image_is_refused_with_the_cause(image, cause):
    with pytest.raises(InputError, match=cause):
        as_rgb8(image)


@pytest.mark.parametrize("image", ["photo.jpg", None, [["a"]], np.zeros((2, 2), complex)])
def test_bad_type(image):
    with pytest.raises(TypeError, match="real numbers"):
        as_rgb8(image)


def test_grey_disc_gives_the_same_labels_in_every_form_and_they_follow_it():
    disc = np.hypot(*(np.indices((60, 80)) - 31.0)) < 19
    grey = np.where(disc, 180, 60).astype(np.uint8)
    labels = superbench.segment(grey, "slic", k=30)
    assert not set(labels[disc]) & set(labels[~disc])
    for form in (np.dstack([grey] * 3), np.dstack([grey] * 4), grey[..., None], grey / 255, _deep(grey, 16)):
        np.testing.assert_array_equal(superbench.segment(form, "slic", k=30), labels)
    np.testing.assert_array_equal(as_rgb8(disc)[..., 2], disc * 255)
