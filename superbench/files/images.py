"""Reads images and masks, and writes pictures."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from imagecodecs import PNG, png_encode
from numpy.typing import ArrayLike, NDArray
from PIL.PngImagePlugin import putchunk

from superbench.errors import InputError
from superbench.files.atomic import writing
from superbench.files.pixels import Image, as_image
from superbench.files.rasters import open_raster
from superbench.files.reading import reading

IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".tif", ".tiff", ".bmp", ".ppm", ".pgm", ".webp", ".gif")
_PNG_HEADER_BYTES = 33  # The signature and IHDR, after which other chunks may stand.
_FEW_VALUES = 16  # A mask with more has a soft edge, or numbers its objects, or is no mask.


def load_image(
    path: str | Path,
    value_range: tuple[float, float] | None = None,
    *,
    mask: ArrayLike | None = None,
    bands: Sequence[int] | None = None,
    channel_axis: int | None = None,
    exif: bool = True,
) -> Image:
    """Read a file with all its bands, its missing pixels and its georeference.

    Parameters
    ----------
    path : str or Path
        A picture, a multi-band TIFF or an NPY file.
    value_range : (low, high), optional
        The values that stand for black and white.
    mask : (H, W) bool array, optional
        The pixels to segment. Those that the file marks as missing are left out too.
    bands : sequence of int, optional
        The bands to keep, counted from 1. Three are read as red, green and blue.
    channel_axis : int, optional
        The axis of the bands, in a file that does not name its axes. No band is then taken for alpha.
    exif : bool
        Whether to turn the picture as its EXIF orientation says.

    Returns
    -------
    Image
        For `superbench.segment` and the overlays. It has `rgb`, `bands`, `mask` and `georeference`.

    Examples
    --------
    >>> np.save("cube.npy", np.ones((60, 80, 5)))
    >>> load_image("cube.npy").bands.shape
    (5, 60, 80)
    """
    with reading(path), open_raster(Path(path), exif=exif, channel_axis=channel_axis) as raster:
        stated = bands is not None or channel_axis is not None
        pixels = (replace(raster, stack="") if stated else raster).upright(colours=True)
        alphas = raster.alphas
        if raster.georeference and alphas:
            # A map's alpha is its mask. But GDAL marks any fourth band of 8 bits so, near infrared too.
            alpha = np.ma.filled(pixels[..., alphas[-1]], 0)
            if 2 * np.count_nonzero(alpha == alpha.max()) < np.count_nonzero(alpha):
                alphas = ()
            elif not alpha.all():
                pixels = np.ma.MaskedArray(pixels, np.broadcast_to(alpha[..., None] == 0, pixels.shape))
        pixels = _without(pixels, () if stated and not raster.palette else alphas)
        image = as_image(pixels, value_range, mask=mask, channel_axis=-1, bands=bands, any_range=True)
        return replace(image, georeference=raster.georeference)


def read_image(
    path: str | Path, value_range: tuple[float, float] | None = None, *, bands: Sequence[int] | None = None
) -> NDArray[np.uint8]:
    """Read a picture as viewers show it.

    Parameters
    ----------
    path, value_range, bands
        As for `load_image`. A file that is not grey or RGB needs one or three `bands`.

    Returns
    -------
    Writable, C-ordered (H, W, 3) uint8 array. It is a masked array if the file marks pixels as missing.

    Examples
    --------
    >>> np.save("grey.npy", np.ones((60, 80)))
    >>> read_image("grey.npy").shape
    (60, 80, 3)
    """
    image = load_image(path, value_range, bands=bands)
    if image.bands is not None:
        raise InputError(
            f"{path}: has {len(image.bands)} bands; pick three with bands= (--bands), or use load_image"
        )
    if image.mask is None:
        return image.rgb
    return np.ma.MaskedArray(image.rgb, np.repeat(~image.mask[..., None], 3, axis=2))


def image_shape(path: str | Path, *, exif: bool = True, channel_axis: int | None = None) -> tuple[int, int]:
    """The height and width of what `load_image` returns, from the header alone."""
    with reading(path), open_raster(Path(path), exif=exif, channel_axis=channel_axis) as raster:
        return raster.shape


def read_mask(path: str | Path, *, exif: bool = True) -> NDArray[np.bool_]:
    """Read a mask: what is not black, transparent or missing is inside.

    Parameters
    ----------
    path : str or Path
        A picture or an NPY file. A soft or JPEG-compressed edge is cut halfway.
    exif : bool
        Whether to turn the picture as its EXIF orientation says.

    Returns
    -------
    (H, W) bool array.

    Examples
    --------
    >>> np.save("roi.npy", np.eye(3) * 255)
    >>> int(read_mask("roi.npy").sum())
    3
    """
    with reading(path), open_raster(Path(path), exif=exif) as raster:
        pixels = np.ma.filled(raster.upright(colours=True), 0)
        channels = list(np.moveaxis(_without(pixels, raster.alphas), 2, 0))
        levels = np.nan_to_num(np.maximum.reduce(channels))
        if raster.alphas and np.ptp(alpha := pixels[..., raster.alphas[-1]]) > 0:
            shown = alpha > alpha.max() / 2
            # A shape or a photograph cut out of its background, unless it is itself black and white.
            black_and_white = np.ptp(levels[shown]) > 0 and _is_two_level(levels[shown], share=0.99)
            return shown & (levels > levels.max() / 2) if black_and_white else shown
        if raster.palette and levels.min() > 0:
            levels = raster.upright(colours=False)
        return _inside_of(levels, raster.lossy)


def write_png(
    path: str | Path,
    pixels: np.ndarray,
    text: Mapping[str, str] | None = None,
    transparent: Sequence[int] = (),
) -> None:
    """Save a grey or RGB array of 8 or 16 bits, with settings that favour speed."""
    encoded = memoryview(
        png_encode(np.ascontiguousarray(pixels), level=1, strategy=PNG.STRATEGY.RLE, filter=PNG.FILTER.UP)
    )
    with writing(path) as temporary, temporary.open("wb") as file:
        file.write(encoded[:_PNG_HEADER_BYTES])
        for key, value in (text or {}).items():
            putchunk(file, b"tEXt", f"{key}\0{value}".encode("ascii"))
        if transparent:
            putchunk(file, b"tRNS", np.array(transparent, ">u2").tobytes())
        file.write(encoded[_PNG_HEADER_BYTES:])


def _without(pixels: np.ndarray, alphas: tuple[int, ...]) -> np.ndarray:
    """(H, W, channels), without those channels."""
    pixels = pixels[..., None] if pixels.ndim == 2 else pixels
    count = pixels.shape[2]
    if alphas == (-1,):
        return pixels[..., :-1]
    return pixels[..., [i for i in range(count) if i - count not in alphas]] if alphas else pixels


def _is_two_level(levels: np.ndarray, share: float) -> bool:
    """Whether that share of the values is nearly black or nearly the highest, and both occur."""
    top = float(levels.max())
    dark, bright = np.count_nonzero(levels < 0.1 * top), np.count_nonzero(levels > 0.9 * top)
    return bool(dark and dark + bright >= share * levels.size and 4 * bright >= levels.size - dark)


def _inside_of(levels: np.ndarray, lossy: bool) -> NDArray[np.bool_]:
    if levels.dtype.kind == "b":
        return levels
    if not levels.any():
        raise InputError("the mask is empty: every pixel is 0")
    # Values change only at borders, unless this is a photograph.
    values = np.unique(np.append(levels[:, 0], changes := levels[:, 1:][levels[:, 1:] != levels[:, :-1]]))
    fractional = levels.dtype.kind == "f" and bool((values % 1).any())
    if lossy or fractional or len(values) > _FEW_VALUES:
        if len(values) == 1 or _is_two_level(levels, share=0.6):
            return levels > values[-1] / 2
        if lossy or fractional or len(changes) > levels.size / 3:
            raise InputError("looks like a photograph, not a mask; give one with 0 outside")
    if values[0] < 0 or (values[0] > 0 and len(values) > 1):
        raise InputError(f"a mask must be 0 outside, but its values are {values[0]:g} to {values[-1]:g}")
    return levels > 0
