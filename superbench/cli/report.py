"""`superbench report`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from superbench.cli.sources import Sources, folders, load, output_file, save_text, with_filters

if TYPE_CHECKING:
    from superbench.analysis.selection import Filters


@with_filters
def report(
    sources: Sources,
    filters: Filters,
    out: Annotated[
        Path | None, typer.Option(help="A file or folder. Default: report.html in the results folder.")
    ] = None,
    pictures: Annotated[
        bool, typer.Option(help="Show overlays. Most data sets' terms forbid publishing their images.")
    ] = True,
) -> None:
    """Write one HTML file that opens offline: tables, curves, overlays, provenance and BibTeX."""
    from superbench.experiment.replay import StoredOriginals
    from superbench.report.html.page import render_report

    frame, runs = load(sources, filters)
    path = output_file(out, sources, "report.html")
    save_text(path, render_report(frame, runs, StoredOriginals(folders(sources), runs) if pictures else None))
