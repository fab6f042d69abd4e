"""`superbench table`."""

import os
import sys
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from superbench.cli.options import with_options
from superbench.cli.sources import (
    Sources,
    is_reference,
    load,
    output_file,
    read_filters,
    read_presentation,
    save_text,
    variants,
)
from superbench.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from superbench.analysis.presentation import Presentation
    from superbench.analysis.selection import Filters, Run
    from superbench.report.tables.building import Table


class Format(StrEnum):
    RICH = "rich"
    MD = "md"
    CSV = "csv"
    LATEX = "latex"


_SUFFIXES = {Format.MD: ".md", Format.CSV: ".csv", Format.LATEX: ".tex"}


@with_options(filters=read_filters, presentation=read_presentation)
def table(
    sources: Sources,
    filters: Filters,
    presentation: Presentation,
    form: Annotated[
        Format | None,
        typer.Option(
            "--format", case_sensitive=False, help="Default: what the suffix of --out says, or rich."
        ),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(help="A file or folder, or - for none. Default: the results folder.")
    ] = None,
    equal: Annotated[
        str | None,
        typer.Option(
            metavar="n|BR|CO|GR[=LIST]", help="Interpolate to an equal obtained count, BR, CO or GR."
        ),
    ] = None,
    intervals: Annotated[bool, typer.Option("--intervals", help="Add 95 % intervals.")] = False,
    against: Annotated[
        str | None, typer.Option(metavar="METHOD", help="Add paired differences from this method.")
    ] = None,
    published: Annotated[bool, typer.Option("--published", help="Add the papers' figures.")] = False,
    digits: Annotated[int, typer.Option(min=1, max=8, help="Decimal places.")] = 3,
) -> None:
    """Print the mean scores, a block for each K. Markdown, CSV and LaTeX are also saved."""
    from superbench.analysis.blocks import Equal
    from superbench.analysis.reference import EVERY_RIVAL
    from superbench.report.tables.building import TableOptions, build_tables
    from superbench.report.tables.formats import WRITERS

    suffix = _suffix(form, out)
    reference = ",".join(variants(against)) if against else None
    options = TableOptions(Equal.parse(equal) if equal else None, intervals, reference, published, digits)
    # On its own, `reference` lists every method, and in CSV every setting too.
    alone = all(map(is_reference, sources))
    if alone and not filters.rivals and suffix != ".csv":
        filters = replace(filters, rivals=[EVERY_RIVAL])
    tables = build_tables(load(sources, filters, whole=alone)[0], options, presentation)
    if suffix is None:
        _print(tables)
        return
    text = WRITERS[suffix](tables)
    if out != Path("-"):
        save_text(output_file(out, sources, f"table{suffix}"), text)
    typer.echo(text.encode(), nl=False)


def show_table(frame: pd.DataFrame, runs: list[Run]) -> None:
    """Print the default table of these rows, noting what the runs' plans have and the rows lack."""
    from superbench.analysis.selection import with_run_notes
    from superbench.report.tables.building import TableOptions, build_tables

    _print(build_tables(with_run_notes(frame, runs), TableOptions()))


def _print(tables: list[Table]) -> None:
    from rich.console import Console

    from superbench.report.tables.terminal import print_tables

    console = Console()
    # A pipe or a file has no width, so each row stays on one line there.
    print_tables(
        tables, console, console.width if console.is_terminal or "COLUMNS" in os.environ else sys.maxsize
    )


def _suffix(form: Format | None, out: Path | None) -> str | None:
    """The suffix of the format to write, or None for the terminal."""
    if form in _SUFFIXES:
        return _SUFFIXES[form]
    if out is None or out == Path("-"):
        return None
    if form is None and out.suffix.lower() in _SUFFIXES.values():
        return out.suffix.lower()
    raise InputError(f"--out {out} needs --format md, csv or latex, or a name that ends in .md, .csv or .tex")
