"""`superbench report`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from superbench.cli.options import with_options
from superbench.cli.plot import Colours
from superbench.cli.sources import (
    Sources,
    folders,
    load,
    output_file,
    read_filters,
    read_presentation,
    save_text,
)

if TYPE_CHECKING:
    from superbench.analysis.presentation import Presentation
    from superbench.analysis.selection import Filters


@with_options(filters=read_filters, presentation=read_presentation)
def report(
    sources: Sources,
    filters: Filters,
    presentation: Presentation,
    out: Annotated[
        Path | None, typer.Option(help="A file or folder. Default: report.html in the results folder.")
    ] = None,
    pictures: Annotated[
        bool, typer.Option(help="Show overlays. Most data sets' terms forbid publishing their images.")
    ] = True,
    rerun: Annotated[
        bool,
        typer.Option(
            "--rerun", help="Run your own functions again for pictures whose label maps were not saved."
        ),
    ] = False,
    colour: Colours = None,
) -> None:
    """Write one HTML file that opens offline: tables, curves, overlays, provenance and BibTeX."""
    from superbench.analysis.scores import score_conditions
    from superbench.report.figures.choices import choose_colours
    from superbench.report.figures.curves import Drafts
    from superbench.report.html.page import render_report

    frame, runs = load(sources, filters)
    path = output_file(out, sources, "report.html")
    scored = score_conditions(frame, presentation)
    drafts = Drafts(frame, scored, choose_colours(colour or [], [*scored.values()]))
    originals = None
    if pictures:
        from superbench.experiment.replay import StoredOriginals

        originals = StoredOriginals(folders(sources), runs, run_user_code=rerun)
    save_text(path, render_report(drafts, runs, originals))
