"""Decodes LERC-compressed TIFF pictures with their validity masks, which tifffile drops."""

from collections.abc import Sequence
from typing import cast

import numpy as np
from imagecodecs import lerc_decode, lerc_info
from numpy.typing import NDArray
from tifffile import TIFF, TiffFrame, TiffPage, TiffPageSeries

from superbench.errors import InputError


def read_lerc(parts: Sequence[TiffPageSeries]) -> tuple[np.ndarray, NDArray[np.bool_]]:
    """The samples of all pages in the order of the file's axes, and which of them are invalid."""
    pages = [page for part in parts for page in part]
    first = parts[0].keyframe
    # libtiff compresses swapped bytes and tifffile does not, and GDAL cannot read back its own floats.
    if first.parent.byteorder == ">" and first.bitspersample != 8 and "tifffile" not in first.software:
        raise InputError(
            "is big-endian with LERC compression, on which writers disagree; save it with DEFLATE"
        )
    samples = np.full((len(pages), *first.shaped), first.nodata, first.dtype)
    invalid = np.zeros(samples.shape, bool)
    for page, own_samples, own_invalid in zip(pages, samples, invalid, strict=True):
        if page is not None:
            _fill(page, first, own_samples, own_invalid)
    return samples, invalid


def _fill(
    page: TiffPage | TiffFrame, first: TiffPage, samples: np.ndarray, invalid: NDArray[np.bool_]
) -> None:
    for blob, index in page.parent.filehandle.read_segments(page.dataoffsets, page.databytecounts, flat=True):
        if blob is None:  # A sparse file leaves out tiles of nothing but no data.
            continue
        _, (plane, layer, top, left, _), (_, rows, columns, channels) = first.decode(None, index)
        values, valid = _tile(cast(bytes, blob), channels)
        values = TIFF.UNPREDICTORS[first.predictor](values, axis=-2)
        place = np.s_[plane, layer, top : top + rows, left : left + columns]
        height, width, _ = samples[place].shape  # The last tiles overhang.
        samples[place], invalid[place] = values[:height, :width], ~valid[:height, :width]


def _tile(blob: bytes, channels: int) -> tuple[np.ndarray, NDArray[np.bool_]]:
    """The (rows, columns, channels) values of a tile or strip, and a mask that broadcasts to them."""
    values, masks = lerc_decode(blob, masks=True)
    if lerc_info(blob)["planar"]:  # As libtiff stores bands whose gaps differ.
        values = np.moveaxis(values, 0, -1)
    values = np.atleast_3d(values)
    if masks is None:
        masks = np.ones(values.shape[:2], bool)
    valid = masks[..., None] if masks.ndim == 2 else np.moveaxis(masks, 0, -1)
    if values.shape[2] == channels - 1:  # libtiff keeps an alpha of 0 and 255 as the mask alone.
        values = np.dstack([values, valid * np.uint8(255)])
    return values, valid
