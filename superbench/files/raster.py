"""What every decoder gives: a picture file whose header has been read."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from superbench.errors import InputError
from superbench.files.georeference import Georeference
from superbench.files.pixels import check_size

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
    """`decode(False)` gives the stored numbers, as label maps need them.

    `decode(True)` gives what they stand for: palettes are looked up, and missing pixels are masked.
    """

    stored_shape: tuple[int, int]
    decode: Callable[[bool], np.ndarray]
    orientation: int = 1
    lossy: bool = False
    palette: bool = False
    alphas: tuple[int, ...] = ()  # The channels of `decode(True)` marked as alpha, counted from the end.
    nodata: float | None = None
    georeference: Georeference = ()
    stack: str = ""  # Why its planes are not known to be bands, if they are not.

    def __post_init__(self) -> None:
        check_size(*self.stored_shape)

    @property
    def shape(self) -> tuple[int, int]:
        """Height and width as shown."""
        height, width = self.stored_shape
        return (width, height) if self._turn[0] else (height, width)

    @property
    def applied_orientation(self) -> int:
        """The EXIF orientation, or 1 if its number means nothing."""
        return self.orientation if self.orientation in _TURNS else 1

    @property
    def alpha(self) -> bool:
        """Whether the last stored channel is alpha."""
        return -1 in self.alphas and not self.palette

    @property
    def _turn(self) -> tuple[bool, int, int]:
        return _TURNS.get(self.orientation, (False, 1, 1))

    def upright(self, *, colours: bool) -> np.ndarray:
        """The pixels as shown: (H, W) or (H, W, channels)."""
        if self.stack:
            raise InputError(self.stack)
        transposed, row_step, column_step = self._turn
        pixels = self.decode(colours)
        return (pixels.swapaxes(0, 1) if transposed else pixels)[::row_step, ::column_step]


def band_axis(shape: tuple[int, ...], given: int | None, otherwise: int | None = None) -> int:
    """Which axis of a 3-D array without axis names holds the bands."""
    if given is not None:
        if not -3 <= given < 3:
            raise InputError(f"an array of shape {shape} has no axis {given}")
        return given % 3
    first, middle, last = shape
    if 2 * last <= min(first, middle) or first == middle != last:
        return 2
    if 2 * first <= min(middle, last) or first != middle == last:
        return 0
    if otherwise is not None:
        return otherwise
    raise InputError(
        f"holds an array of shape {shape}, whose bands may come first or last; give --channel-axis 0 or -1"
    )
