"""Times the methods, metrics and commands: `python -m benchmarks.speed`, on an idle machine."""

import compileall
import os
import pkgutil
import re
import time
import traceback
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from enum import StrEnum
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from benchmarks.options import CHECKOUT, QUICK, Options
from superbench.errors import InputError
from superbench.methods import method_module

# Each names a function that takes a `Bench` and returns Markdown. The quickest come first.
SECTIONS = {
    "machine": "speed_calls:machine",
    "metrics": "speed_calls:metrics",
    "counts": "speed_scaling:counts",
    "masks": "speed_scaling:masks",
    "segment": "speed_commands:segmenting",
    "bands": "speed_scaling:bands",
    "fast-slic": "speed_calls:against_fast_slic",
    "growth": "speed_scaling:growth",
    "folders": "speed_results:folders",
    "first-run": "speed_commands:first_run",
    "results": "speed_results:results",
    "large": "speed_scaling:large",
    "methods": "speed_calls:methods",
    "sweep": "speed_commands:sweep",
}
Section = StrEnum("Section", {name: name for name in SECTIONS})  # type: ignore[misc]


def _measure(section: str, options: Options) -> tuple[str, list[str]]:
    from benchmarks.timing import Bench

    with TemporaryDirectory() as folder:
        bench = Bench(options, Path(folder))
        return pkgutil.resolve_name(f"benchmarks.{SECTIONS[section]}")(bench), bench.verdicts


def with_figures(page: str, section: str, figures: str) -> str:
    """The page, with other text between a section's two markers."""
    markers = re.compile(f"(?<=<!-- {section} -->).*?(?=<!-- /{section} -->)", re.DOTALL)
    if not markers.search(page):
        raise typer.BadParameter(f"the page lacks <!-- {section} --> and <!-- /{section} -->")
    return markers.sub(lambda _: f"\n\n{figures}\n\n", page)


def main(
    section: Annotated[list[Section] | None, typer.Option(help="Repeatable. Default: all.")] = None,
    method: Annotated[list[str] | None, typer.Option(help="Repeatable. Default: all.")] = None,
    dataset: Annotated[str, typer.Option(help="The targets are for BSDS500's test split.")] = "bsds500",
    images: Annotated[int | None, typer.Option(min=1, help="Images behind each median. Default: 20.")] = None,
    rounds: Annotated[int | None, typer.Option(min=1, help="Tries of each long timing. Default: 2.")] = None,
    quick: Annotated[bool, typer.Option("--quick", help="Try it out on tiny inputs.")] = False,
    earlier: Annotated[
        Path | None,
        typer.Option(exists=True, file_okay=False, help="A checkout whose first run is the time to beat."),
    ] = None,
    write: Annotated[
        Path | None, typer.Option(exists=True, dir_okay=False, help="Renew the tables in docs/speed.md.")
    ] = None,
) -> None:
    """Print the tables of docs/speed.md, and whether each target is met. Exits with 1 if a section failed.

    Kernels are compiled before they are timed, which adds a few minutes to the first run. Peers that are
    not installed are skipped; docs/speed.md says how to add them.
    """
    options = replace(QUICK if quick else Options(), dataset=dataset, methods=tuple(method or ()))
    options = replace(
        options, images=images or options.images, rounds=rounds or options.rounds, earlier=earlier
    )
    sections, failed = [str(name) for name in section or SECTIONS], []
    try:
        for name in options.methods:
            method_module(name)
    except InputError as error:
        raise typer.BadParameter(str(error)) from error
    if write:
        for name in sections:  # A missing marker is refused before any work.
            with_figures(write.read_text("utf-8"), name, "")
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
    compileall.compile_dir(CHECKOUT / "superbench", quiet=1)  # As installing it would.
    for name in sections:
        start = time.perf_counter()
        try:
            # In its own process, a section can neither end the others nor leave them its memory.
            with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                figures, verdicts = pool.submit(_measure, name, options).result()
        except Exception:
            traceback.print_exc()
            failed.append(name)
            continue
        took = time.perf_counter() - start
        print(f"## {name} ({took:.0f} s)\n\n{figures}\n", *verdicts, "", sep="\n", flush=True)
        if write:
            write.write_text(with_figures(write.read_text("utf-8"), name, figures), "utf-8", newline="\n")
    if failed:
        typer.echo(f"These sections failed: {', '.join(failed)}", err=True)
        raise typer.Exit(1)


if __name__ == "__main__":
    typer.run(main)
