"""Turns the channels of a picture file into one number a pixel."""

from dataclasses import dataclass

import numpy as np

from superbench.files.label_content import is_photograph
from superbench.files.raster import Raster


@dataclass(frozen=True)
class Numbers:
    """(H, W) values or (H, W, 3) colours. With `uses_alpha`, transparency told segments apart."""

    pixels: np.ndarray
    uses_alpha: bool = False

    def packed(self) -> np.ndarray:
        """A colour is 65536·R + 256·G + B, or likewise with 16 bits."""
        if not self._has_colours:
            return self.pixels
        bits = 8 * self.pixels.itemsize
        packed: np.ndarray = self.pixels[..., 0].astype(np.int32 if bits == 8 else np.int64)
        for channel in (1, 2):
            packed <<= bits
            packed |= self.pixels[..., channel]
        return packed

    def as_annotation(self) -> np.ndarray:
        """A grey colour is its level, so that 255 means the same in any file. Other colours lie beyond."""
        if not self._has_colours:
            return self.pixels
        red, green, blue = np.moveaxis(self.pixels[..., :3], 2, 0)
        grey = (red == green) & (green == blue)
        return red if grey.all() else np.where(grey, red, self.packed() + 256 ** (3 * self.pixels.itemsize))

    def brightness(self) -> np.ndarray:
        """The highest channel."""
        return self.pixels[..., :3].max(axis=2) if self._has_colours else self.pixels

    @property
    def _has_colours(self) -> bool:
        return self.pixels.shape[2:] in ((3,), (4,)) and self.pixels.dtype in (np.uint8, np.uint16)


def colour_number(colour: str) -> int:
    """What `#rrggbb` is in an annotation."""
    return int(Numbers(np.array([[list(bytes.fromhex(colour[1:]))]], np.uint8)).as_annotation()[0, 0])


def picture_numbers(raster: Raster, *, colours: bool = False) -> Numbers:
    """The stored numbers or, with `colours`, what a palette makes of them. Alpha counts if it says more."""
    pixels = np.ma.getdata(raster.upright(colours=colours and raster.palette))
    if pixels.shape[2:] not in ((2,), (4,)) or not (raster.alphas or pixels.shape[2] == 4):
        return Numbers(pixels)
    alpha, shown = pixels[..., -1], Numbers(pixels[..., 0] if pixels.shape[2] == 2 else pixels[..., :3])
    if alpha.min() == alpha.max():
        return shown
    values = shown.as_annotation()
    if values.ndim > 2:
        return Numbers(pixels)
    visible = values[alpha > 0]
    if is_photograph(values) or is_photograph(values[np.ix_(alpha.any(axis=1), alpha.any(axis=0))]):
        return Numbers(alpha, uses_alpha=True)  # An object cut out of its photograph.
    lines = ((values, alpha), (values.T, alpha.T))
    if not any(((own[1:] == own[:-1]) & (clear[1:] != clear[:-1])).any() for own, clear in lines):
        return shown
    if visible.min() == visible.max():
        return Numbers(alpha, uses_alpha=True)
    # Painted classes on a transparent ground, which is one segment whatever colours it hides.
    clearness = (alpha.max() - alpha).astype(np.int64) * (int(values.max()) + 1)
    return Numbers(np.where(alpha > 0, values, 0) + clearness, uses_alpha=True)
