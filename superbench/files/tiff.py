"""Finds the picture in a TIFF file, and what the file says about its channels and missing pixels."""

import math
from itertools import islice

import numpy as np
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, TiffFile, TiffPage, TiffPageSeries

from superbench.errors import InputError
from superbench.files.georeference import georeference_of
from superbench.files.lerc import read_lerc
from superbench.files.pixels import check_size
from superbench.files.raster import Raster, band_axis

GDAL_NODATA = 42113
_JPEG = (COMPRESSION.JPEG, COMPRESSION.OJPEG, COMPRESSION.JPEG_LOSSY, COMPRESSION.ALT_JPEG)
_SIDE_PICTURES = ("thumbnail", "label", "macro", "overview", "preview")  # As slide scanners name them.
_PAGES_SEARCHED = 64  # For a mask, which follows the picture or its overviews.


def tiff_raster(tiff: TiffFile, channel_axis: int | None) -> Raster:
    """The file's picture. `channel_axis` serves a stack, whose axes may have no names."""
    parts = _main_series(tiff)
    page = parts[0].keyframe
    named = [("I", len(parts)), *zip(parts[0].axes, parts[0].shape, strict=True)]
    axes, shape = zip(*((axis, size) for axis, size in named if size > 1 or axis in "YX"), strict=True)
    planes = [index for index, axis in enumerate(axes) if axis not in "YX"]
    stacked = any(axis not in "YXCS" for axis in axes)
    # tifffile stores an (H, W, B) array as H pages, and notes only its shape.
    if axes == ("Q", "Y", "X") and band_axis(shape, channel_axis, otherwise=0) == 2:
        planes, stacked = [2], False
    height, width = (size for index, size in enumerate(shape) if index not in planes)
    check_size(height, width, math.prod(shape) // (height * width))
    if stacked and len(planes) > 1:
        raise InputError(f"holds a stack of shape {shape} (axes {''.join(axes)}); give one image a file")
    marks = page.extrasamples
    alphas = tuple(i - len(marks) for i, mark in enumerate(marks) if mark != EXTRASAMPLE.UNSPECIFIED)
    georeference, nodata = georeference_of(page), _nodata(page)

    def channels_last(stored: np.ndarray) -> np.ndarray:
        return np.moveaxis(stored.reshape(shape), planes, range(-len(planes), 0)).reshape(height, width, -1)

    def decode(colours: bool) -> np.ndarray:
        invalid: np.ndarray = np.zeros((), bool)
        if page.compression == COMPRESSION.LERC:
            pixels, invalid = map(channels_last, read_lerc(parts))
        else:
            pixels = channels_last(
                parts[0].asarray() if len(parts) == 1 else np.stack([part.asarray() for part in parts])
            )
        invalid = invalid | _masked(tiff, (height, width))
        if not colours:
            if planes:
                return pixels
            return (np.where(invalid, np.int64(-1), pixels) if invalid.any() else pixels)[..., 0]
        shown = _colours(page, pixels)
        missing = invalid | _no_data(pixels, nodata, alphas)
        if not np.any(missing):
            return shown
        if shown.shape != pixels.shape:
            missing = missing.any(axis=2, keepdims=True)
        return np.ma.MaskedArray(shown, np.broadcast_to(missing, shown.shape))

    return Raster(
        (height, width),
        decode,
        orientation=1 if georeference else page.tags.valueof("Orientation", 1),  # As maps ignore it.
        lossy=page.compression in _JPEG,
        palette=page.photometric == PHOTOMETRIC.PALETTE,
        alphas=alphas,
        nodata=nodata,
        georeference=georeference,
        stack=f"holds a stack of pages, of shape {shape}; give one image a file, or if the pages are bands, "
        "--channel-axis 0 or --bands"
        if stacked
        else "",
    )


def _main_series(tiff: TiffFile) -> list[TiffPageSeries]:
    """The largest picture and any like it. All else must be a preview or a mask."""

    def area(series: TiffPageSeries) -> int:
        return series.keyframe.imagelength * series.keyframe.imagewidth

    pictures = [series for series in tiff.series if not series.keyframe.is_mask]
    if not pictures:
        raise InputError("the TIFF file is truncated or holds no image")
    main = max(pictures, key=area)
    alike = [series for series in pictures if (series.shape, series.dtype) == (main.shape, main.dtype)]
    for series in pictures:
        page, whole = series.keyframe, main.keyframe
        factor = page.imagewidth / whole.imagewidth
        shrunk = factor < 1 and abs(page.imagelength - factor * whole.imagelength) <= 2
        beside = page.is_reduced or series.name.lower() in _SIDE_PICTURES or 16 * area(series) <= area(main)
        if not (shrunk or beside or any(series is other for other in alike)):
            raise InputError(
                f"holds several pictures, of shapes {main.shape} and {series.shape}; give one image a file"
            )
    return alike


def _nodata(page: TiffPage) -> float | None:
    text = page.tags.valueof(GDAL_NODATA)
    return float(text.replace(",", ".")) if text else None


def _no_data(pixels: np.ndarray, nodata: float | None, alphas: tuple[int, ...]) -> np.ndarray:
    """Which values are the no-data value, in a shape that broadcasts."""
    if nodata is None:
        return np.zeros((), bool)
    if pixels.dtype.kind == "f" and abs(nodata) > 0.9999 * float(np.finfo(pixels.dtype).max):
        return np.abs(pixels) > 0.9999 * np.finfo(pixels.dtype).max  # Often written with too few digits.
    missing = pixels == nodata
    if nodata == 0 or pixels.dtype.itemsize == 1:
        # A band of a real pixel can be black or white too, so these values count only in all bands at once.
        missing[..., list(alphas)] = True
        return missing.all(axis=2, keepdims=True)
    return missing


def _masked(tiff: TiffFile, shape: tuple[int, int]) -> np.ndarray:
    """The pixels that a mask page leaves out, in a shape that broadcasts."""
    for page in islice(tiff.pages, 1, _PAGES_SEARCHED):
        if isinstance(page, TiffPage) and page.is_mask and page.shape == shape:
            return (page.asarray() == 0)[..., None]
    return np.zeros((), bool)


def _colours(page: TiffPage, pixels: np.ndarray) -> np.ndarray:
    """(H, W, channels) samples as grey, RGB or bands, followed by any alpha."""
    bits = page.bitspersample
    if page.photometric == PHOTOMETRIC.PALETTE and page.colormap is not None:
        table = (page.colormap.T >> (8 if page.colormap.max() > 255 else 0)).astype(np.uint8)
        return np.concatenate([table.take(pixels[..., 0], axis=0), pixels[..., 1:]], axis=2)
    if pixels.dtype == np.uint8 and isinstance(bits, int) and bits < 8:
        pixels, bits = (
            np.rint(np.arange(256) * (255 / (2**bits - 1))).clip(0, 255).astype(np.uint8)[pixels],
            8,
        )
    match page.photometric:
        case PHOTOMETRIC.MINISBLACK | PHOTOMETRIC.RGB:
            return pixels
        case PHOTOMETRIC.YCBCR if page.compression in _JPEG:  # The decoder returns RGB.
            return pixels
        case PHOTOMETRIC.MINISWHITE if pixels.dtype.kind == "u":
            return 2**bits - 1 - pixels
        case PHOTOMETRIC.MINISWHITE:
            return 1 - pixels if pixels.dtype.kind == "f" else ~pixels
        case PHOTOMETRIC.SEPARATED if pixels.dtype.kind == "u" and pixels.shape[2] >= 4:
            paper = ~pixels / np.float32(np.iinfo(pixels.dtype).max)
            rgb = np.concatenate([paper[..., :3] * paper[..., 3:4], 1 - paper[..., 4:]], axis=2)
            return np.rint(rgb * 255).astype(np.uint8) if bits == 8 else rgb
    raise InputError(
        f"its colour space, {PHOTOMETRIC(page.photometric).name}, is not supported; save it as RGB"
    )
