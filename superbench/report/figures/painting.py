"""Paints what a label map got right and wrong on its image."""

from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple, Self

import numpy as np
import PIL.Image
import PIL.ImageColor
import PIL.ImageDraw
from numpy.typing import NDArray
from PIL.ImageFilter import FIND_EDGES
from scipy.ndimage import uniform_filter
from scipy.sparse import csr_array

from superbench.errors import InputError

type Pixels = NDArray[np.uint8]
type Labels = NDArray[np.integer]
type Flags = NDArray[np.bool_]

# They differ in lightness too, so that colour-blind readers and grey prints keep them apart.
_SUPERPIXEL_LINE, _TRUE_LINE, _WRONG, _LEFT_OUT = "#ffeb00", "#006eff", "#ff0046", "#bebebe"
# What each colour means, and whether it is a line.
KEY = {
    "Superpixel boundary": (_SUPERPIXEL_LINE, True),
    "True boundary": (_TRUE_LINE, True),
    "Wrongly assigned pixels": (_WRONG, False),
    "Masked or not annotated": (_LEFT_OUT, False),
}
_TINT, _SHADE = 0.6, 0.3
_BAND = 5  # Unknown pixels this near to a known one take its label.
_SUPERPIXELS_ACROSS = 5  # In a window that is not given.
_SEARCHED_SIDE = 512  # A window is sought on a grid of at most about so many points a side.


class Window(NamedTuple):
    """A part of an image, in pixels from its top left corner."""

    left: int
    top: int
    width: int
    height: int

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read `X,Y,SIZE`."""
        try:
            left, top, side = map(int, text.split(","))
        except ValueError:
            left = top = side = -1
        if min(left, top) < 0 or side < 2:
            raise InputError(
                f"--zoom takes X,Y,SIZE: a square's left edge, top edge and side of 2 or more, in whole "
                f"pixels, such as 120,80,96; not {text!r}"
            )
        return cls(left, top, side, side)

    @classmethod
    def densest(cls, weights: NDArray[np.number | np.bool_], k: int) -> Self:
        """The square, a few of `k` superpixels wide, that holds the most weight."""
        height, width = weights.shape
        shorter = min(height, width)
        side = max(1, int(min(_SUPERPIXELS_ACROSS * np.sqrt(height * width / k), shorter / 2)))
        step = max(1, min(side, max(height, width) // _SEARCHED_SIDE))
        coarse = np.asarray(PIL.Image.fromarray(weights.astype(np.float32)).reduce(step))
        reach = side // step
        # Filtering twice favours weight near the middle of the square.
        density = uniform_filter(uniform_filter(coarse, (reach + 1) // 2), (reach + 1) // 2)
        y, x = (int(place) * step for place in np.unravel_index(density.argmax(), density.shape))
        left, top = min(max(x - side // 2, 0), width - side), min(max(y - side // 2, 0), height - side)
        return cls(left, top, side, side)

    def __str__(self) -> str:
        return f"{self.left},{self.top},{self.width}"


def wrongly_assigned(labels: Labels, truth: Labels) -> Flags:
    """The pixels outside their superpixel's main segment, which are those that ASA counts as lost.

    Negative values, which are outside the mask or unknown, are never wrong and have no vote.
    """
    counted = (labels >= 0) & (truth >= 0)
    wrong = np.zeros(labels.shape, bool)
    if counted.any():
        superpixels, segments = (_small_numbers(values[counted]) for values in (labels, truth))
        overlaps = csr_array((np.ones(len(segments), np.int32), (superpixels, segments)))
        wrong[counted] = overlaps.argmax(axis=1)[superpixels] != segments
    return wrong


def _small_numbers(values: Labels) -> Labels:
    return values if values.max() < values.size else np.unique(values, return_inverse=True)[1]


def boundaries(labels: Labels, width: int = 1) -> Flags:
    """Lines of this width between different labels. Where one is negative, there is no line."""
    lines = np.zeros(labels.shape, bool)
    for own, drawn in ((labels, lines), (labels.T, lines.T)):
        changes = (own[:-1] != own[1:]) & (own[:-1] >= 0) & (own[1:] >= 0)
        rows, columns = np.nonzero(changes)
        for offset in range(1 - (width + 1) // 2, 1 + width // 2):
            # Each stroke is as much longer as it is wide, which fills the corners.
            for along in {0, -(width // 2), (width - 1) // 2}:
                drawn[(rows + offset).clip(0, len(own) - 1), (columns + along).clip(0, own.shape[1] - 1)] = 1
    return lines


@dataclass(frozen=True)
class Layers:
    """An image, and what is painted over it."""

    image: Pixels
    labels: Labels | None = None
    truth: Labels | None = None
    wrong: Flags | None = None

    @property
    def key(self) -> list[str]:
        """The entries of `KEY` that apply."""
        left_out = any(layer is not None and layer.min() < 0 for layer in (self.labels, self.truth))
        present = [*(layer is not None for layer in (self.labels, self.truth, self.wrong)), left_out]
        return list(compress(KEY, present))

    def busiest(self, k: int) -> Window:
        """Where the most pixels are wrong; or else the most true boundary, or the most contrast, is."""
        if self.wrong is not None and self.wrong.any():
            return Window.densest(self.wrong, k)
        if self.truth is not None:
            return Window.densest(boundaries(self.truth) | boundaries((self.truth < 0).view(np.uint8)), k)
        return Window.densest(np.asarray(PIL.Image.fromarray(self.image).convert("L").filter(FIND_EDGES)), k)

    def whole(self, width: int, window: Window) -> Pixels:
        """The image at this width, with the window framed. True boundaries would hide a method's here."""
        line = max(1, round(width / 450))
        shape = self.image.shape
        painted = self._paint(Window(0, 0, shape[1], shape[0]), width, line, self.labels is None)
        left, top, across, down = (round(value * width / shape[1]) for value in window)
        framed = PIL.Image.fromarray(painted)
        for outside, thickness, colour in ((4, 5, "black"), (3, 3, "white")):
            gap = outside * line
            box = left - gap, top - gap, left + across + gap, top + down + gap
            PIL.ImageDraw.Draw(framed).rectangle(box, outline=colour, width=thickness * line)
        return np.asarray(framed)

    def zoomed(self, width: int, window: Window) -> Pixels:
        return self._paint(window, width, max(1, round(width / 165)), true_lines=True)

    def _paint(self, window: Window, width: int, line: int, true_lines: bool) -> Pixels:
        """Lines are drawn after resizing, so that their width is the same at any size of image."""
        height = max(1, round(window.height * width / window.width))
        sampled = np.ix_(
            window.top + ((np.arange(height) + 0.5) * window.height / height).astype(int),
            window.left + ((np.arange(width) + 0.5) * window.width / width).astype(int),
        )
        part = self.image[window.top :, window.left :][: window.height, : window.width]
        # Enlarged pixels stay squares, which the lines follow and a PDF stores compactly.
        resampling = (
            PIL.Image.Resampling.NEAREST if width > 1.4 * window.width else PIL.Image.Resampling.BICUBIC
        )
        painted = np.array(PIL.Image.fromarray(part).resize((width, height), resampling))
        labels, truth = (None if layer is None else layer[sampled] for layer in (self.labels, self.truth))
        left_out = [layer < 0 for layer in (labels, truth) if layer is not None]
        if left_out:
            _tint(painted, np.logical_or.reduce(left_out), _LEFT_OUT)
        if self.wrong is not None:
            _tint(painted, self.wrong[sampled], _WRONG)
        if truth is not None and true_lines:
            if truth.min() < 0:
                from skimage.segmentation import expand_labels

                # As for BR, a band of unknown pixels hides no boundary.
                truth = expand_labels(truth.astype(np.int64).clip(-1) + 1, _BAND * width / window.width) - 1
            # Wider, so that it shows on both sides of a superpixel boundary that follows it.
            painted[boundaries(truth, line + 2 * ((line + 1) // 2))] = PIL.ImageColor.getrgb(_TRUE_LINE)
        if labels is not None:
            lines = boundaries(labels, line)
            # A shadow keeps the lines clear on snow and sky.
            _tint(painted[1:, 1:], lines[:-1, :-1], "black", _SHADE)
            painted[lines] = PIL.ImageColor.getrgb(_SUPERPIXEL_LINE)
        return painted


def _tint(painted: Pixels, where: Flags, colour: str, share: float = _TINT) -> None:
    painted[where] = (1 - share) * painted[where] + share * np.array(PIL.ImageColor.getrgb(colour))
