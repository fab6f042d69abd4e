"""Decodes picture files at their full bit depth, turned the way viewers show them."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import imagecodecs
import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from superbench.errors import InputError
from superbench.files.pixels import MAX_PIXELS, check_size

if TYPE_CHECKING:
    from tifffile import TiffPage, TiffPageSeries

_PILLOW_FORMATS = ("JPEG", "PNG", "BMP", "PPM", "WEBP", "GIF")

# EXIF orientation → whether to transpose, then the steps along rows and columns.
_TURNS = {
    2: (False, 1, -1),
    3: (False, -1, -1),
    4: (False, -1, 1),
    5: (True, 1, 1),
    6: (True, 1, -1),
    7: (True, -1, -1),
    8: (True, -1, 1),
}


@dataclass(frozen=True)
class Raster:
    """A picture whose header has been read. `decode(colours)` looks up a palette only if asked to."""

    stored_shape: tuple[int, int]
    orientation: int
    decode: Callable[[bool], np.ndarray]
    lossy: bool = False

    def __post_init__(self) -> None:
        check_size(*self.stored_shape)

    @property
    def shape(self) -> tuple[int, int]:
        """Height and width as shown."""
        height, width = self.stored_shape
        return (width, height) if self._turn[0] else (height, width)

    @property
    def _turn(self) -> tuple[bool, int, int]:
        return _TURNS.get(self.orientation, (False, 1, 1))

    def upright(self, *, colours: bool) -> np.ndarray:
        """The pixels as shown: (H, W) or (H, W, channels)."""
        transposed, row_step, column_step = self._turn
        pixels = self.decode(colours)
        return (pixels.swapaxes(0, 1) if transposed else pixels)[::row_step, ::column_step]


@contextmanager
def open_raster(path: Path) -> Iterator[Raster]:
    """Read a picture's header, and refuse it if it is too large."""
    with path.open("rb") as file:
        is_tiff = imagecodecs.tiff_check(file.read(8))
    if is_tiff:
        from tifffile import TiffFile

        with TiffFile(path) as tiff:
            if not tiff.series:
                raise InputError("the TIFF file is truncated or holds no image")
            yield _tiff_raster(tiff.series[0])
        return
    with _open_with_pillow(path) as picture:
        # The PNG reader's own getexif would decode the whole file.
        orientation = Image.Image.getexif(picture).get(ExifTags.Base.Orientation, 1)
        deep = picture.format == "PNG" and picture.tile[0].args in ("RGB;16B", "RGBA;16B", "LA;16B")
        yield Raster(
            (picture.height, picture.width),
            orientation,
            lambda colours: _decode_deep_png(path) if deep else _decode_with_pillow(picture, colours),
            lossy=picture.format == "JPEG",
        )


def _open_with_pillow(path: Path) -> Image.Image:
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            return Image.open(path, formats=_PILLOW_FORMATS)
    except Image.DecompressionBombError:
        raise InputError(f"the image is above the limit of {MAX_PIXELS // 10**6} megapixels") from None
    except UnidentifiedImageError:
        raise InputError(f"not an image in a known format (TIFF, {', '.join(_PILLOW_FORMATS)})") from None


def _decode_with_pillow(picture: Image.Image, colours: bool) -> np.ndarray:
    if picture.mode == "LA":
        picture = picture.getchannel("L")
    elif picture.mode == "CMYK" or (picture.mode == "P" and colours):
        picture = picture.convert("RGBA")
    return np.array(picture)


def _decode_deep_png(path: Path) -> np.ndarray:
    # Pillow keeps only the high byte of 16-bit colour, which leaves 16 levels of a 12-bit scan.
    pixels = imagecodecs.png_decode(path.read_bytes())
    return pixels[..., 0] if pixels.shape[2] == 2 else pixels


def _tiff_raster(series: TiffPageSeries) -> Raster:
    page = series.keyframe
    sizes = {
        axis: size for axis, size in zip(series.axes, series.shape, strict=True) if size > 1 or axis in "YX"
    }
    channel_axes = [index for index, axis in enumerate(sizes) if axis not in "YX"]
    if sizes.keys() - set("YX") not in (set(), {"S"}, {"C"}):
        raise InputError(
            f"holds a stack of pages or channels, of shape {series.shape}; give one grey or RGB image a file"
        )

    def decode(colours: bool) -> np.ndarray:
        pixels = np.moveaxis(
            series.asarray().reshape(*sizes.values()), channel_axes, [-1] * len(channel_axes)
        )
        return _tiff_colours(page, pixels) if colours else pixels

    return Raster((page.imagelength, page.imagewidth), page.tags.valueof("Orientation", 1), decode)


def _tiff_colours(page: TiffPage, pixels: np.ndarray) -> np.ndarray:
    from tifffile import COMPRESSION, PHOTOMETRIC

    if page.samplesperpixel == 2 and any(page.extrasamples):  # Grey with alpha.
        pixels = pixels[..., 0]
    match page.photometric:
        case PHOTOMETRIC.MINISBLACK | PHOTOMETRIC.RGB:
            return pixels
        case PHOTOMETRIC.YCBCR if page.compression == COMPRESSION.JPEG:  # The decoder returns RGB.
            return pixels
        case PHOTOMETRIC.MINISWHITE if pixels.dtype.kind in "bu":
            return ~pixels
        case PHOTOMETRIC.PALETTE if page.colormap is not None:
            return (page.colormap.T >> (8 if page.colormap.max() > 255 else 0)).astype(np.uint8)[pixels]
        case PHOTOMETRIC.SEPARATED if pixels.dtype.kind == "u":
            paper = ~pixels / np.float32(np.iinfo(pixels.dtype).max)
            return paper[..., :3] * paper[..., 3:4]
    raise InputError(
        f"its colour space, {PHOTOMETRIC(page.photometric).name}, is not supported; save it as RGB"
    )
