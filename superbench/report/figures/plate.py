"""The qualitative figure of a paper: a column for each method, and a row for each image."""

import math
import textwrap
from dataclasses import dataclass, replace
from itertools import batched
from typing import NamedTuple

import matplotlib.figure
import numpy as np
from matplotlib.artist import Artist
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.patheffects import withStroke

from superbench.analysis.marks import explain_marks
from superbench.analysis.scores import Point, marks_of
from superbench.errors import InputError
from superbench.report.escaping import printable
from superbench.report.figures.drawing import FULL_WIDTH, NOTE_LINE, add_notes, wrapped_notes
from superbench.report.figures.exhibit import Exhibit, Specimen
from superbench.report.figures.painting import KEY, Layers, Pixels, Window

DPI = 400
_MOST_ACROSS = 7
# Inches.
_GAP, _HEADING_LINE, _SCORE_LINE, _KEY_LINE = 0.035, 0.125, 0.105, 0.17
_TALLEST = 1.5  # A whole image's height, in column widths.
_CORNER_SHARE = 0.55  # The side of an inset in a corner, as a share of the picture's shorter side.


@dataclass(frozen=True)
class PlateOptions:
    """`scores` names the metrics under each picture, or is None for no line of scores."""

    scores: list[str] | None = None
    across: int | None = None
    width: float = FULL_WIDTH
    in_corner: bool = False
    true_lines: bool = True
    tint: bool = True
    notes: bool = True


class Tile(NamedTuple):
    """A picture with its scores. Without `layers` the place is blank."""

    layers: Layers | None
    scores: list[str]


class Column(NamedTuple):
    heading: str
    tiles: list[Tile]
    highlighted: bool = False


@dataclass(frozen=True)
class Plate:
    """`windows` has one for each image, and `left_out` says which pictures could not be made, and why."""

    columns: list[Column]
    windows: list[Window]
    notes: list[str]
    left_out: list[str]


def build_plate(
    exhibit: Exhibit, subjects: list[Specimen], zooms: list[Window], options: PlateOptions
) -> Plate:
    """`zooms` holds no window, one for all images, or one for each."""
    windows = _windows(subjects, zooms, exhibit.k)
    plain = [subject.plain if options.true_lines else Layers(subject.plain.image) for subject in subjects]
    heading = "Ground truth" if any(layers.truth is not None for layers in plain) else "Image"
    names = [[subject.image] * (options.scores is not None) for subject in subjects]
    columns, drawn, left_out = [Column(heading, list(map(Tile, plain, names, strict=True)))], [], []
    for point in exhibit.points:
        tiles = []
        for subject in subjects:
            try:
                tiles.append(_tile(subject, point, options))
            except InputError as error:
                tiles.append(Tile(None, []))
                left_out.append(str(error))
        if any(tile.layers for tile in tiles):
            columns.append(Column(exhibit.name(point), tiles, point.contender.highlighted))
            drawn.append(point)
    left_out = list(dict.fromkeys(left_out))
    if not drawn:
        raise InputError("\n".join(["no method's label maps are at hand:", *left_out]))
    return Plate(columns, windows, explain_marks(marks_of(drawn)), left_out)


def _tile(subject: Specimen, point: Point, options: PlateOptions) -> Tile:
    layers = subject.segmented(point)
    layers = replace(
        layers,
        truth=layers.truth if options.true_lines else None,
        wrong=layers.wrong if options.tint else None,
    )
    return Tile(layers, [] if options.scores is None else subject.scores_of(point, options.scores))


def _windows(subjects: list[Specimen], zooms: list[Window], k: int) -> list[Window]:
    if not zooms:
        return [subject.plain.busiest(k) for subject in subjects]
    if len(zooms) not in (1, len(subjects)):
        raise InputError(f"give --zoom once, or once for each --image: {len(zooms)} for {len(subjects)}")
    windows = zooms * (len(subjects) // len(zooms))
    for subject, window in zip(subjects, windows, strict=True):
        height, width = subject.plain.image.shape[:2]
        if window.left + window.width > width or window.top + window.height > height:
            raise InputError(
                f"--zoom {window} reaches outside the image {subject.image}, which is {width} wide and "
                f"{height} high; X,Y is the square's top left corner"
            )
    return windows


def draw_plate(plate: Plate, options: PlateOptions) -> matplotlib.figure.Figure:
    """Columns that do not fit side by side continue below."""
    count = len(plate.columns)
    across = min(options.across or math.ceil(count / math.ceil(count / _MOST_ACROSS)), count)
    sheet = _Sheet(options, (options.width - _GAP * (across - 1)) / across)
    for columns in batched(plate.columns, across, strict=False):
        sheet.add_headings(columns)
        for index, window in enumerate(plate.windows):
            sheet.add_row([column.tiles[index] for column in columns], window)
    shown = {
        name for column in plate.columns for tile in column.tiles if tile.layers for name in tile.layers.key
    }
    return sheet.finish([name for name in KEY if name in shown], plate.notes * options.notes)


class _Sheet:
    """Lays things out from the top down, in inches. The page gets its height last."""

    def __init__(self, options: PlateOptions, cell: float) -> None:
        if cell < 0.3:
            raise InputError("the pictures would be under 0.3 inches wide; raise --width or lower --across")
        self._options, self._cell, self._y = options, cell, 0.0
        self._pictures: list[tuple[Pixels, float, float, float, float]] = []
        self._texts: list[tuple[str, float, float, float, bool]] = []

    def add_headings(self, columns: tuple[Column, ...]) -> None:
        headings = [textwrap.fill(printable(column.heading), int(self._cell * 15)) for column in columns]
        self._y += _HEADING_LINE * max(heading.count("\n") + 1 for heading in headings) + _GAP
        for index, (column, heading) in enumerate(zip(columns, headings, strict=True)):
            self._texts.append((heading, self._middle(index), self._y - _GAP / 2, 7.5, column.highlighted))

    def add_row(self, tiles: list[Tile], window: Window) -> None:
        heights = [
            self._add_pictures(tile.layers, window, index) for index, tile in enumerate(tiles) if tile.layers
        ]
        self._y += max(heights, default=0)
        per_line = max(1, int(self._cell / 0.48))
        for index, tile in enumerate(tiles):
            for line, scores in enumerate(batched(tile.scores, per_line, strict=False), 1):
                text = textwrap.shorten(printable(", ".join(scores)), int(self._cell * 24), placeholder="…")
                self._texts.append((text, self._middle(index), self._y + line * _SCORE_LINE + 0.01, 6, False))
        self._y += _SCORE_LINE * max(math.ceil(len(tile.scores) / per_line) for tile in tiles) + 2 * _GAP

    def _middle(self, index: int) -> float:
        return index * (self._cell + _GAP) + self._cell / 2

    def _add_pictures(self, layers: Layers, window: Window, index: int) -> float:
        """The whole image and its zoom. Returns the height that they take."""
        rows, columns = layers.image.shape[:2]
        width = min(self._cell, _TALLEST * self._cell * columns / rows)
        height, left = width * rows / columns, self._middle(index) - width / 2
        self._pictures.append((layers.whole(math.ceil(width * DPI), window), left, self._y, width, height))
        if not self._options.in_corner:
            zoomed = layers.zoomed(math.ceil(self._cell * DPI), window)
            left, top = self._middle(index) - self._cell / 2, self._y + height + _GAP / 2
            self._pictures.append((zoomed, left, top, self._cell, self._cell))
            return height + _GAP / 2 + self._cell
        # The corner that is farthest from the window.
        side = _CORNER_SHARE * min(width, height)
        left += (width - side) * (2 * window.left + window.width < columns)
        top = self._y + (height - side) * (2 * window.top + window.height < rows)
        zoomed = np.pad(
            layers.zoomed(math.ceil(side * DPI), window), ((4, 4), (4, 4), (0, 0)), constant_values=255
        )
        self._pictures.append((zoomed, left, top, side, side))
        return height

    def finish(self, key: list[str], notes: list[str]) -> matplotlib.figure.Figure:
        width = self._options.width
        key_across = max(1, min(len(key), int(width / 1.7)))
        text = wrapped_notes(notes, width)
        height = (
            self._y + _KEY_LINE * math.ceil(len(key) / key_across) + NOTE_LINE * len(text.splitlines()) + 0.05
        )
        drawing = matplotlib.figure.Figure(figsize=(width, height))
        for pixels, left, top, across, down in self._pictures:
            axes = drawing.add_axes((left / width, 1 - (top + down) / height, across / width, down / height))
            axes.imshow(pixels, interpolation="none", aspect="auto")
            axes.set_axis_off()
        for words, x, y, size, bold in self._texts:
            weight = "bold" if bold else "normal"
            drawing.text(x / width, 1 - y / height, words, ha="center", va="bottom", size=size, weight=weight)
        drawing.legend(
            list(map(_swatch, key)),
            key,
            loc="upper center",
            bbox_to_anchor=(0.5, 1 - self._y / height),
            ncols=key_across,
            frameon=False,
            borderaxespad=0,
        )
        add_notes(drawing, text)
        return drawing


def _swatch(name: str) -> Artist:
    colour, is_line = KEY[name]
    if is_line:
        return Line2D(
            [], [], color=colour, lw=1.6, path_effects=[withStroke(linewidth=2.4, foreground="#555555")]
        )
    return Patch(facecolor=colour, alpha=0.75)
