"""The command line. Command modules import their work inside the command, which keeps `--help` quick."""

import atexit
import gc
import io
import sys

import typer

from superbench import __version__
from superbench.cli.baseline import baseline
from superbench.cli.check import check
from superbench.cli.compare import compare
from superbench.cli.data import data
from superbench.cli.evaluate import evaluate
from superbench.cli.methods import methods
from superbench.cli.plot import plot
from superbench.cli.report import report
from superbench.cli.run import run
from superbench.cli.segment import segment
from superbench.cli.table import table
from superbench.cli.tune import tune
from superbench.errors import InputError

app = typer.Typer(
    help="Benchmark superpixel methods: sweep, score, tabulate, plot and gate.",
    no_args_is_help=True,
    context_settings={"help_option_names": ["-h", "--help"]},
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(run)
app.command()(evaluate)
app.command()(tune)
app.command()(table)
app.command()(plot)
app.command()(compare)
app.command()(report)
app.command()(check)
app.command()(baseline)
app.command()(segment)
app.command()(methods)
app.add_typer(data, name="data")


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"superbench {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: bool = typer.Option(False, "--version", callback=_show_version, help="Show the version."),
) -> None:
    pass


def main() -> None:
    """Run the command line. Expected errors are one line and exit with status 2."""
    atexit.register(gc.freeze)  # Collecting numba's objects one by one would delay the exit by 0.4 s.
    gc.set_threshold(100_000)  # A long table has many cells and no cycles. The default costs it 0.5 s.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # A Windows pipe's own encoding lacks the tables' marks.
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        app()
    except (InputError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
