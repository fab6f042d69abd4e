"""`superbench baseline`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from superbench.cli.sources import Sources, load, with_filters
from superbench.errors import InputError

if TYPE_CHECKING:
    from superbench.analysis.selection import Filters


@with_filters
def baseline(
    sources: Sources,
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="The file to write, such as baseline.parquet.")
    ],
    filters: Filters,
    force: Annotated[bool, typer.Option("--force", help="Replace the file if it exists.")] = False,
) -> None:
    """Save results as one small file, for `check --baseline` or for sharing."""
    from superbench.analysis.gate import failure
    from superbench.store import save_snapshot

    if file.is_dir():
        raise InputError(f"{file} is a folder; the last argument names the file to write")
    if file.exists() and not force:
        raise InputError(f"{file} exists; --force replaces it")
    frame, runs = load(sources, filters, whole=True)
    if problem := failure(frame):
        raise InputError(f"no check could pass against these results, which have {problem}")
    save_snapshot(frame, runs, file)
    for note in frame.attrs["notes"]:
        typer.echo(note)
    typer.echo(f"Saved {len(frame)} rows in {file} ({file.stat().st_size / 1000:.0f} kB).")
