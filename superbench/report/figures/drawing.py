"""Draws figures with matplotlib, at the size at which a paper prints them."""

import math
import textwrap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib
import matplotlib.figure
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, StrMethodFormatter

from superbench.analysis.estimates import Floats
from superbench.analysis.marks import marked
from superbench.analysis.scores import Point
from superbench.files.atomic import writing
from superbench.report.escaping import printable, spreadsheet_csv
from superbench.report.figures.figure import AxisPair, Figure
from superbench.report.figures.styles import Style

# Inches: the text width and column width of a two-column page.
FULL_WIDTH, _COLUMN_WIDTH = 7.2, 3.5
NOTE_LINE = 0.11
SUFFIXES = (".pdf", ".png")
_PNG_DPI = 250
_NOTE_COLOUR = "#444444"
_LOOK = {
    "font.size": 7.5,
    "axes.labelsize": 7.5,
    "xtick.labelsize": 7,
    "ytick.labelsize": 7,
    "legend.fontsize": 7,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#e6e6e6",
    "grid.linewidth": 0.5,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "text.parse_math": False,  # A dollar sign in a name is text.
    "text.usetex": False,
    "pdf.fonttype": 42,  # Publishers refuse Type 3 fonts.
    "svg.fonttype": "none",
}


@dataclass(frozen=True)
class Finish:
    """`width` is in inches; without it, one panel is a column wide and several span the page."""

    title: bool = True
    notes: bool = True
    width: float | None = None


@contextmanager
def house_style() -> Iterator[None]:
    with matplotlib.rc_context(_LOOK), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


def save_drawing(drawing: matplotlib.figure.Figure, path: Path, title: str, dpi: int = _PNG_DPI) -> None:
    """Write a PDF or PNG, as the suffix says. The same drawing gives the same bytes."""
    form = path.suffix.lower()[1:]
    metadata = {"Title": printable(title)} | ({"CreationDate": None} if form == "pdf" else {})
    with writing(path) as temporary:
        drawing.savefig(temporary, format=form, dpi=dpi, metadata=metadata)


def save_figure(figure: Figure, paths: list[Path], look: Finish) -> None:
    """Write the figure to each path, and its numbers to one that ends in .csv."""
    with house_style():
        drawing = draw(figure, look)
        for path in paths:
            if path.suffix == ".csv":
                with writing(path) as temporary:
                    temporary.write_text(spreadsheet_csv(figure.numbers()), encoding="utf-8")
            else:
                save_drawing(drawing, path, figure.title)
                drawing.set_layout_engine("none")


def draw(figure: Figure, look: Finish) -> matplotlib.figure.Figure:
    """The panels in a grid, above a shared legend and the notes."""
    count = len(figure.panels)
    width = look.width or (_COLUMN_WIDTH if count == 1 else FULL_WIDTH)
    down = math.ceil(count / max(1, int(width / 1.75)))
    across = math.ceil(count / down)
    labels = [textwrap.fill(printable(curve.label), min(48, int(width * 13))) for curve in figure.curves]
    longest = max(len(line) for label in labels for line in label.split("\n"))
    legend_down = math.ceil(len(labels) / max(1, int(width / (0.5 + 0.06 * longest))))
    notes = wrapped_notes(figure.notes * look.notes, width)
    title = _wrapped_title(printable(figure.title), int(width * 16)) * look.title
    legend_lines = legend_down + sum(label.count("\n") for label in labels)
    footer = 0.12 + 0.15 * legend_lines + NOTE_LINE * len(notes.splitlines())
    panel_height = min(0.85 * width / across + 0.15, 0.72 * width)
    height = down * panel_height + 0.15 * len(title.splitlines()) + footer

    drawing = matplotlib.figure.Figure(figsize=(width, height))
    drawing.set_layout_engine("constrained", rect=(0, footer / height, 0.99, 1 - footer / height))
    for index, panel in enumerate(figure.panels, 1):
        axes = drawing.add_subplot(down, across, index)
        lines = draw_panel(axes, figure, panel, ticks=3 if width / across < 2 else 5)
    if title:
        drawing.suptitle(title, fontsize=8)
    legend = drawing.legend(
        lines,
        labels,
        loc="upper center",
        bbox_to_anchor=(0.5, footer / height),
        ncols=math.ceil(len(labels) / legend_down),
        frameon=False,
        handlelength=2.6,
        handletextpad=0.5,
        columnspacing=1.2,
        borderaxespad=0,
    )
    for text, curve in zip(legend.get_texts(), figure.curves, strict=True):
        text.set_fontweight("bold" if curve.style.highlighted else "normal")
    add_notes(drawing, notes)
    return drawing


def _wrapped_title(title: str, letters: int) -> str:
    """A long title breaks before its last bracket."""
    subject, _, extent = title.rpartition(" (")
    parts = [title] if len(title) <= letters else [subject, f"({extent}"]
    return "\n".join(textwrap.fill(part, letters) for part in parts)


def wrapped_notes(notes: list[str], width: float) -> str:
    return "\n".join(textwrap.fill(printable(note), int(width * 20)) for note in notes)


def add_notes(drawing: matplotlib.figure.Figure, text: str) -> None:
    drawing.text(
        0.5, 0.04 / drawing.get_figheight(), text, ha="center", va="bottom", size=6, color=_NOTE_COLOUR
    )


def draw_panel(axes: Axes, figure: Figure, panel: AxisPair, ticks: int = 5) -> list[Line2D]:
    """Returns each curve's line. The marks on its points have the line's `gid` with a suffix."""
    lines = []
    for index, curve in enumerate(figure.curves):
        xs, ys = figure.values(curve, panel.x), figure.values(curve, panel.y)
        # The first curves are the user's own and the leading methods, so they go on top.
        order = 3 + curve.style.highlighted - index / (len(figure.curves) + 1)
        lines += axes.plot(xs, ys, zorder=order, gid=f"curve{index}", **line_options(curve.style, len(xs)))
        _mark_points(axes, curve.points, xs, ys, f"curve{index}")
    axes.set(xlabel=printable(figure.axis_label(panel.x)), ylabel=printable(figure.axis_label(panel.y)))
    for axis, name, column, limits, bins in (
        (axes.xaxis, "x", panel.x, panel.x_range, ticks),
        (axes.yaxis, "y", panel.y, panel.y_range, 6),
    ):
        if figure.is_logarithmic(column) and (limits is None or min(limits) > 0):
            axes.set(**{f"{name}scale": "log"})
            low, high = limits or axis.get_data_interval()
            # A short axis may hold only one power of ten, so it gets more labels.
            steps = (1, 2, 5) if high < 10 ** (bins / 2.5) * low else (1,)
            axis.set_major_locator(LogLocator(subs=steps, numticks=12))
            axis.set_major_formatter(StrMethodFormatter("{x:g}"))
            axis.set_minor_formatter(NullFormatter())
        else:
            axis.set_major_locator(MaxNLocator(bins, steps=[1, 2, 4, 5, 10]))
        if limits:
            axes.set(**{f"{name}lim": limits})
    return lines


def _mark_points(axes: Axes, points: list[Point], xs: Floats, ys: Floats, gid: str) -> None:
    """Ring the points that have marks of their own. A mark of the whole curve stands in the legend alone."""
    shared = frozenset.intersection(*(point.marks for point in points))
    own = [index for index, point in enumerate(points) if point.marks != shared]
    if not own:
        return
    ring: dict[str, Any] = {"marker": "o", "markersize": 7, "markerfacecolor": "none", "markeredgewidth": 0.5}
    axes.plot(xs[own], ys[own], linestyle="none", color=_NOTE_COLOUR, zorder=5, gid=f"{gid}-rings", **ring)
    for index in own:
        symbols = marked("", points[index].marks - shared).strip()
        text = axes.annotate(symbols, (xs[index], ys[index]), (2.2, 2.2), textcoords="offset points")
        text.set(color=_NOTE_COLOUR, size=6, zorder=5, gid=f"{gid}-{index}", in_layout=False)


def line_options(style: Style, points: int) -> dict[str, Any]:
    """Matplotlib's keywords for a curve of so many points."""
    size = (5.0 if points == 1 else 3.4 if points < 9 else 2.8) * (1.25 if style.highlighted else 1)
    hollow = style.hollow and not style.highlighted
    return {
        "color": style.colour,
        "linestyle": "none" if points == 1 else (0, style.dashes) if style.dashes else "-",
        "linewidth": 1.8 if style.highlighted else 0.9,
        "marker": style.marker,
        "markersize": size * (1.5 if style.marker == "*" else 1),
        "markeredgewidth": 0.7 if hollow else 0.3,
        "markerfacecolor": "white" if hollow else style.colour,
    }
