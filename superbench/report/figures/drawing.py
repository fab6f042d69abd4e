"""Draws figures with matplotlib, at the size at which a paper prints them."""

import math
import textwrap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
import matplotlib.figure
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from superbench.files.atomic import writing
from superbench.report.escaping import printable, spreadsheet_csv
from superbench.report.figures.curves import Figure
from superbench.report.figures.styles import Style

# Inches: the text width and column width of a two-column page.
_FULL_WIDTH, _COLUMN_WIDTH = 7.2, 3.5
_PNG_DPI = 250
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


@contextmanager
def house_style() -> Iterator[None]:
    with matplotlib.rc_context(_LOOK), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


def save_figure(figure: Figure, folder: Path, titled: bool = True) -> None:
    """Write the figure as PDF and PNG, and its numbers as CSV."""
    with house_style():
        drawing = draw(figure, titled)
        with writing(folder / f"{figure.name}.png") as path:
            drawing.savefig(path, format="png", dpi=_PNG_DPI)
        drawing.set_layout_engine("none")
        with writing(folder / f"{figure.name}.pdf") as path:
            drawing.savefig(path, format="pdf", metadata={"CreationDate": None, "Title": figure.title})
    with writing(folder / f"{figure.name}.csv") as path:
        path.write_text(spreadsheet_csv(figure.numbers()), encoding="utf-8")


def draw(figure: Figure, titled: bool = True) -> matplotlib.figure.Figure:
    """The panels in a grid, above a shared legend and the notes."""
    across = len(figure.ys) if len(figure.ys) <= 3 else 4 if len(figure.ys) > 6 else 3
    down = math.ceil(len(figure.ys) / across)
    width = _COLUMN_WIDTH if across == 1 else _FULL_WIDTH
    labels = [textwrap.fill(printable(curve.label), 48) for curve in figure.curves]
    longest = max(len(line) for label in labels for line in label.split("\n"))
    legend_across = max(1, min(len(labels), int(width / (0.58 + 0.056 * longest))))
    legend_lines = math.ceil(len(labels) / legend_across) + sum(label.count("\n") for label in labels)
    notes = "\n".join(textwrap.fill(printable(note), int(width * 19)) for note in figure.notes)
    title = textwrap.fill(printable(figure.title), int(width * 16)) * titled
    footer = 0.1 + 0.15 * legend_lines + 0.11 * len(notes.splitlines())
    height = down * (2.5 if across < 4 else 2.05) + 0.15 * len(title.splitlines()) + footer

    drawing = matplotlib.figure.Figure(figsize=(width, height))
    drawing.set_layout_engine("constrained", rect=(0, footer / height, 0.99, 1 - footer / height))
    for index, y in enumerate(figure.ys, 1):
        lines = draw_panel(drawing.add_subplot(down, across, index), figure, y)
    if title:
        drawing.suptitle(title, fontsize=8)
    drawing.legend(
        lines,
        labels,
        loc="upper center",
        bbox_to_anchor=(0.5, footer / height),
        ncols=legend_across,
        frameon=False,
        handlelength=3,
        columnspacing=1.4,
        borderaxespad=0,
    )
    drawing.text(0.5, 0.04 / height, notes, ha="center", va="bottom", fontsize=6, color="#444444")
    return drawing


def draw_panel(axes: Axes, figure: Figure, y: str) -> list[Line2D]:
    axes.set(xlabel=figure.axis_label(figure.x), ylabel=figure.axis_label(y), axisbelow=True)
    axes.locator_params(axis="x", nbins=3 if len(figure.ys) > 6 else 5, steps=[1, 2, 4, 5, 10])
    # The first curves are the user's own and the leading methods, so they go on top.
    lines = [
        axes.plot(
            [point[figure.x] for point in curve.points],
            [point[y] for point in curve.points],
            zorder=3 - index / 1000,
            **line_options(curve.style, len(curve.points)),
        )[0]
        for index, curve in enumerate(figure.curves)
    ]
    if figure.is_logarithmic(y):
        axes.set_yscale("log")
        low, high = axes.get_ylim()
        # A short axis may hold only one power of ten, so it gets more labels.
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 1000 * low else (1,), numticks=12))
        axes.yaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
        axes.yaxis.set_minor_formatter(NullFormatter())
    return lines


def line_options(style: Style, points: int) -> dict[str, Any]:
    """Matplotlib's keywords for a curve of so many points."""
    size = 5.0 if points == 1 else 3.4 if points < 9 else 2.8
    return {
        "color": style.colour,
        "linestyle": "none" if points == 1 else (0, style.dashes) if style.dashes else "-",
        "linewidth": 0.9,
        "marker": style.marker,
        "markersize": size * (1.5 if style.marker == "*" else 1),
        "markeredgewidth": 0.7 if style.hollow else 0.3,
        "markerfacecolor": "white" if style.hollow else style.colour,
    }
