"""`superbench plot`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from superbench.cli.sources import Sources, home, load, with_filters
from superbench.errors import InputError

if TYPE_CHECKING:
    from superbench.analysis.selection import Filters


@with_filters
def plot(
    sources: Sources,
    filters: Filters,
    out: Annotated[
        Path | None, typer.Option(help="A folder. Default: figures/ in the results folder.")
    ] = None,
    separate: Annotated[
        bool, typer.Option("--separate", help="A column-wide figure for each panel.")
    ] = False,
    title: Annotated[bool, typer.Option(help="Name the data set and protocol above each figure.")] = True,
) -> None:
    """Draw BR against CO, CD and SRC, and every metric against the count and the level of noise or blur."""
    from superbench.report.figures.curves import build_figures
    from superbench.report.figures.drawing import save_figure

    frame, _ = load(sources, filters)
    figures = build_figures(frame)
    if not figures:
        raise InputError("there is nothing to plot: every row is an error row")
    if separate:
        figures = [panel for figure in figures for panel in figure.panels()]
    folder = out or home(sources) / "figures"
    for figure in figures:
        save_figure(figure, folder, title)
        typer.echo(f"Wrote {folder / figure.name}.pdf, .png and .csv")
    for note in dict.fromkeys(
        [*frame.attrs["notes"], *(note for figure in figures for note in figure.notes)]
    ):
        typer.echo(note)
