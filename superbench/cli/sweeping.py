"""The options and the ending that `run`, `evaluate` and `tune` share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from superbench.cli.table import show_table

if TYPE_CHECKING:
    import pandas as pd

TABLES = "superbench.report.tables.terminal"  # It imports all that `show_results` needs.


def _option(metavar: str, text: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=text)


Datasets = Annotated[
    list[str] | None, _option("NAME|DIR", "A name from `data list`, or a folder of images. Default: sample.")
]
Split = Annotated[str | None, _option("NAME", "train, val, test or all. Default: test.")]
Limit = Annotated[int | None, _option("N", "Use only the first N images.")]
Methods = Annotated[
    list[str] | None,
    _option(
        "SPEC",
        "A name from `methods`, FILE.py:FUNCTION or MODULE:FUNCTION, then any parameters to sweep, as in "
        "slic:compactness=5,10. Repeatable.",
    ),
]
Ks = Annotated[list[str] | None, _option("LIST", "Superpixel counts: 400,1200 or 100:1200:100.", "--k")]
Ms = Annotated[list[str] | None, _option("LIST", "Factors on the weight of regularity: 0.1,1,10.", "--m")]
Protocols = Annotated[
    list[str] | None, _option("LIST", "avfs, pfs, stutz, spixelfcn or seal. Default: avfs.")
]
Seeds = Annotated[
    list[str] | None, _option("LIST", "Repeat each random method with these seeds: 0:4 or 1,2,3.")
]
Metrics = Annotated[
    list[str] | None, _option("SPEC", "Also score your own metric: FILE.py:FUNCTION. Repeatable.")
]
Connect = Annotated[
    bool, typer.Option("--connect", help="Make each superpixel of your own methods connected before scoring.")
]
Ignore = Annotated[
    str | None,
    _option("LIST", "Annotation values that mean unknown, such as 255, or none if it is a segment."),
]
ValueRange = Annotated[tuple[float, float] | None, _option("LOW HIGH", "The values of black and white.")]
Bands = Annotated[str | None, _option("4,3,2", "The bands to use, from 1. Three are red, green and blue.")]
ChannelAxis = Annotated[int | None, _option("N", "The axis of the bands, in a TIFF stack.")]
Mask = Annotated[str | None, _option("FILE", "The pixels to segment: one file, or a path with {id}.")]
Exif = Annotated[str | None, _option("apply|ignore", "Whether the annotations follow EXIF orientation.")]
Config = Annotated[Path | None, _option("FILE", "An experiment file. Other options override its keys.")]
Out = Annotated[str | None, _option("DIR", "The results folder. Default: one under results/local.")]
Jobs = Annotated[int | None, _option("N", "Worker processes. Default: one per core.")]
Timeout = Annotated[float | None, _option("SECONDS", "The time limit for one label map. Default: 600.")]
Scheduler = Annotated[str | None, _option("ADDRESS", "Send the work to this Dask scheduler.")]


def given(options: dict[str, Any], *but: str) -> dict[str, Any]:
    """A command's arguments as keys of an experiment. A flag that is off leaves its key to the file."""
    return {name: None if value is False else value for name, value in options.items() if name not in but}


def start_workers(context: typer.Context, jobs: int | None, scheduler: str | None) -> None:
    """Let the first workers import their libraries while this process imports its own."""
    from superbench.execution.spares import started_ahead
    from superbench.execution.worker import import_quickly

    context.with_resource(started_ahead(jobs, scheduler))
    import_quickly("superbench.experiment.running")


@contextmanager
def keeping_rows(folder: Path) -> Iterator[None]:
    """Whatever stops a run, the user is told that finished rows are safe."""
    from superbench.execution.progress import say

    resume = f"Finished rows are kept in {folder}; repeat the command to go on."
    try:
        yield
    except KeyboardInterrupt:
        say(f"Interrupted. {resume}")
        raise typer.Exit(130) from None
    except OSError as error:
        raise OSError(f"{error}. {resume}") from error


def show_results(rows: pd.DataFrame, folder: Path) -> None:
    """Print the table, then any failures."""
    from superbench.store import load_runs

    if (rows["status"] == "ok").any():
        show_table(rows, load_runs(folder)[-1:])
    exit_on_errors(rows)


def exit_on_errors(rows: pd.DataFrame) -> None:
    """List the error rows by cause and exit with status 1, if there are any."""
    from superbench.execution.progress import say
    from superbench.files.listing import bullets

    failed = rows[rows["status"] != "ok"]
    if len(failed):
        causes = [
            f"{group['method'].iloc[0]}, {len(group)} rows, as for {group['image'].iloc[0]}: {error}"
            for (_, error), group in failed.groupby(["method", "error"])
        ]
        say(f"{len(failed)} of {len(rows)} rows failed, and the next run tries them again:{bullets(causes)}")
        raise typer.Exit(1)
