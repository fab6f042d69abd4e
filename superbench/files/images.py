"""Reads and writes images."""

from pathlib import Path

import numpy as np
from imagecodecs import PNG, png_encode
from numpy.typing import NDArray

from superbench.files.atomic import writing
from superbench.files.pixels import as_rgb8
from superbench.files.rasters import open_raster
from superbench.files.reading import reading

IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".tif", ".tiff", ".bmp", ".ppm", ".pgm", ".webp", ".gif")


def read_image(path: str | Path, value_range: tuple[float, float] | None = None) -> NDArray[np.uint8]:
    """The picture as viewers show it: a writable, C-ordered (H, W, 3) uint8 array."""
    with reading(path), open_raster(Path(path)) as raster:
        return as_rgb8(raster.upright(colours=True), value_range)


def image_shape(path: str | Path) -> tuple[int, int]:
    """The height and width of what `read_image` returns, from the header alone."""
    with reading(path), open_raster(Path(path)) as raster:
        return raster.shape


def write_png(path: str | Path, pixels: np.ndarray) -> None:
    """Save a grey or RGB array of 8 or 16 bits, with settings that favour speed."""
    encoded = png_encode(
        np.ascontiguousarray(pixels), level=1, strategy=PNG.STRATEGY.RLE, filter=PNG.FILTER.UP
    )
    with writing(path) as temporary:
        temporary.write_bytes(encoded)
