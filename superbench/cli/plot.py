"""`superbench plot`."""

import math
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from superbench.cli.options import with_options
from superbench.cli.sources import Sources, home, load, read_filters, read_presentation
from superbench.errors import InputError

if TYPE_CHECKING:
    from superbench.analysis.presentation import Presentation
    from superbench.analysis.selection import Filters

Width = Annotated[float | None, typer.Option(min=2, max=20, help="In inches. A page's text is 7.2 wide.")]
Notes = Annotated[bool, typer.Option(help="Explain the marks under the figure. They are printed either way.")]
Colours = Annotated[
    list[str] | None,
    typer.Option("--colour", "--color", metavar="METHOD=COLOUR", help="A method's colour: mine=crimson."),
]


class Along(StrEnum):
    K = "k"
    M = "m"
    LEVEL = "level"


@with_options(filters=read_filters, presentation=read_presentation)
def plot(
    sources: Sources,
    filters: Filters,
    presentation: Presentation,
    x: Annotated[
        list[str] | None,
        typer.Option(
            "--x",
            metavar="LIST",
            help="A metric, n, K, M, level or seconds: one, or one for each --y. Default: n.",
        ),
    ] = None,
    y: Annotated[
        list[str] | None, typer.Option("--y", metavar="LIST", help="A panel for each. Default: every metric.")
    ] = None,
    along: Annotated[
        Along | None, typer.Option(case_sensitive=False, help="What varies along a curve of --x and --y.")
    ] = None,
    xlim: Annotated[str | None, typer.Option(metavar="LOW,HIGH", help="The range of --x.")] = None,
    ylim: Annotated[str | None, typer.Option(metavar="LOW,HIGH", help="The range of --y.")] = None,
    out: Annotated[
        Path | None,
        typer.Option(help="A folder, or one figure's .pdf or .png. Default: figures/ in the results folder."),
    ] = None,
    separate: Annotated[
        bool, typer.Option("--separate", help="A column-wide figure for each panel.")
    ] = False,
    title: Annotated[bool, typer.Option(help="Name the data set and protocol above each figure.")] = True,
    notes: Notes = True,
    width: Width = None,
    colour: Colours = None,
) -> None:
    """Draw curves: the standard figures, or with --x and --y the panels that you choose."""
    from superbench.analysis.scores import score_conditions
    from superbench.report.figures.choices import choose_colours, choose_panels
    from superbench.report.figures.curves import Drafts
    from superbench.report.figures.drawing import SUFFIXES, Finish, save_figure

    if not (x or y) and (along or xlim or ylim):
        raise InputError("--along, --xlim and --ylim need --x or --y")
    ranges = _range(xlim, "--xlim"), _range(ylim, "--ylim")
    frame, _ = load(sources, filters)
    scored = score_conditions(frame, presentation)
    drafts = Drafts(frame, scored, choose_colours(colour or [], [*scored.values()]))
    if not (frame["status"] == "ok").any():
        raise InputError("there is nothing to plot: every row is an error row")
    if x or y:
        figures = drafts.chosen(choose_panels(x or [], y or [], ranges, [*scored.values()]), along)
    else:
        figures = drafts.standard()
    if separate:
        figures = [panel for figure in figures for panel in figure.separated()]

    target, look = out or home(sources) / "figures", Finish(title, notes, width)
    if target.suffix.lower() in SUFFIXES and not target.is_dir():
        if len(figures) > 1:
            raise InputError(
                f"--out {out} holds one figure, and there are {len(figures)}: "
                f"{', '.join(figure.name for figure in figures)}. Give a folder, or choose with --x, --y, "
                "--dataset, --protocol or --k"
            )
        save_figure(figures[0], [target], look)
        typer.echo(f"Wrote {target}")
    elif target.is_file() or (target.suffix.lower() in (".svg", ".eps", ".jpg") and not target.is_dir()):
        raise InputError(f"--out {target} must be a folder, or end in {' or '.join(SUFFIXES)}")
    else:
        for figure in figures:
            save_figure(figure, [target / f"{figure.name}{end}" for end in (".png", ".pdf", ".csv")], look)
            typer.echo(f"Wrote {target / figure.name}.pdf, .png and .csv")
    for note in dict.fromkeys([*frame.attrs["notes"], *(note for one in figures for note in one.notes)]):
        typer.echo(note)


def _range(text: str | None, option: str) -> tuple[float, float] | None:
    if text is None:
        return None
    try:
        low, high = map(float, text.split(","))
    except ValueError:
        low = high = math.nan
    if not -math.inf < low < high < math.inf:
        raise InputError(f"{option} takes LOW,HIGH, such as 0.9,0.98, not {text!r}")
    return low, high
