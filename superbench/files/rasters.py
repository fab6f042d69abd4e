"""Opens picture files, each with the decoder that keeps its full bit depth."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import imagecodecs
import numpy as np
from PIL import ExifTags, Image, ImageFile, UnidentifiedImageError

from superbench.errors import InputError
from superbench.files.pixels import MAX_PIXELS, check_size
from superbench.files.raster import Raster, band_axis

OUTSIDE_KEY = "Superbench outside"  # Of the text in a PNG label map that gives the value standing for −1.
_PILLOW_FORMATS = ("JPEG", "PNG", "BMP", "PPM", "WEBP", "GIF")


@contextmanager
def open_raster(path: Path, *, exif: bool = True, channel_axis: int | None = None) -> Iterator[Raster]:
    """Read a picture's header, and refuse it if it is too large. Without `exif` it is never turned."""
    with _opened(path, channel_axis) as raster:
        yield raster if exif else replace(raster, orientation=1)


@contextmanager
def _opened(path: Path, channel_axis: int | None) -> Iterator[Raster]:
    with path.open("rb") as file:
        is_tiff = imagecodecs.tiff_check(file.read(8))
    if is_tiff:
        from tifffile import TiffFile

        from superbench.files.tiff import tiff_raster

        with TiffFile(path) as tiff:
            yield tiff_raster(tiff, channel_axis)
    elif path.suffix.lower() == ".npy":
        yield _array_raster(np.lib.format.open_memmap(path, mode="r"), channel_axis)
    else:
        with _open_with_pillow(path) as picture:
            yield _pillow_raster(path, picture)


def _array_raster(array: np.ndarray, channel_axis: int | None) -> Raster:
    if array.ndim not in (2, 3):
        raise InputError(f"holds an array of shape {array.shape}, where an image has 2 or 3 axes")
    if array.ndim == 3:
        array = np.moveaxis(array, band_axis(array.shape, channel_axis), -1)
    check_size(*array.shape)
    return Raster(array.shape[:2], lambda _: np.asarray(array))


def _open_with_pillow(path: Path) -> ImageFile.ImageFile:
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            return Image.open(path, formats=_PILLOW_FORMATS)
    except Image.DecompressionBombError:
        raise InputError(f"the image is above the limit of {MAX_PIXELS // 10**6} megapixels") from None
    except UnidentifiedImageError:
        raise InputError(f"not an image in a known format (TIFF, {', '.join(_PILLOW_FORMATS)})") from None


def _pillow_raster(path: Path, picture: ImageFile.ImageFile) -> Raster:
    if picture.format != "MPO" and getattr(picture, "is_animated", False):  # A camera's MPO adds previews.
        raise InputError("holds a stack of frames; give one image a file")
    stored = picture.tile[0].args if picture.tile else None

    def decode(colours: bool) -> np.ndarray:
        # Pillow keeps only 8 bits of deep colour, which leaves 16 levels of a 12-bit scan.
        if picture.format == "PNG" and stored in ("RGB;16B", "RGBA;16B", "LA;16B"):
            return imagecodecs.png_decode(path.read_bytes())[..., : 3 if picture.mode == "RGB" else 4]
        if (
            picture.format == "PPM"
            and picture.mode == "RGB"
            and isinstance(stored, tuple)
            and stored[1] > 255
        ):
            return _decode_deep_ppm(path, picture)
        if picture.format == "PNG" and stored == "RGB":  # In about half of Pillow's time.
            return imagecodecs.spng_decode(path.read_bytes())[..., :3]
        if picture.mode == "CMYK" or (picture.mode == "P" and colours):
            return np.array(picture.convert("RGB" if picture.mode == "CMYK" else "RGBA"))
        return np.array(picture)

    outside = picture.info.get(OUTSIDE_KEY)
    return Raster(
        (picture.height, picture.width),
        decode,
        # The PNG reader's own getexif would decode the whole file.
        orientation=Image.Image.getexif(picture).get(ExifTags.Base.Orientation, 1),
        lossy=picture.format in ("JPEG", "MPO"),
        palette=picture.mode == "P",
        alphas=(-1,) if picture.mode in ("P", "LA", "RGBA") else (),
        nodata=None if outside is None else int(outside),
    )


def _decode_deep_ppm(path: Path, picture: ImageFile.ImageFile) -> np.ndarray:
    tile, count = picture.tile[0], picture.height * picture.width * 3
    if tile.codec_name == "ppm_plain":
        values = np.fromstring(re.sub(rb"#.*", b"", path.read_bytes()[tile.offset :]), np.uint16, sep=" ")
    else:
        values = np.fromfile(path, ">u2", count, offset=tile.offset)
    if values.size < count:
        raise InputError("the PPM file is truncated")
    return values[:count].reshape(picture.height, picture.width, 3)
