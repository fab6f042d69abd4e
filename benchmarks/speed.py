"""Times the methods, metrics and commands: `python -m benchmarks.speed > speed.md`, on an idle machine."""

import os
from enum import StrEnum
from typing import Annotated

import typer

from superbench.errors import InputError


class Section(StrEnum):
    METHODS = "methods"
    METRICS = "metrics"
    FAST_SLIC = "fast-slic"
    COUNTS = "counts"
    SIZES = "sizes"
    THREADS = "threads"
    COMMANDS = "commands"
    SWEEP = "sweep"


def main(
    section: Annotated[list[Section] | None, typer.Option(help="Repeatable. Default: all.")] = None,
    method: Annotated[
        list[str] | None,
        typer.Option(
            help="Repeatable. Default: all in `methods`, the main ones in counts, sizes and threads."
        ),
    ] = None,
    dataset: Annotated[str, typer.Option(help="The targets are for BSDS500's test split.")] = "bsds500",
    images: Annotated[int, typer.Option(min=1, help="Images behind each median.")] = 20,
    sweep_images: Annotated[int, typer.Option(min=3, help="Images in the timed sweep.")] = 50,
    megapixels: Annotated[float, typer.Option(min=0.2, help="The size of the largest image.")] = 12,
) -> None:
    """Print Markdown tables of times, as ratios to Y = skimage.segmentation.slic(image, 400).

    Kernels are compiled before they are timed, which adds a few minutes to the first run. Peers that are
    not installed are skipped; docs/speed.md says how to add them.
    """
    # The libraries read these when they are first imported.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
    from benchmarks import speed_calls, speed_commands, speed_scaling
    from benchmarks.timing import Bench

    reports = {
        Section.METHODS: speed_calls.methods,
        Section.METRICS: speed_calls.metrics,
        Section.FAST_SLIC: speed_calls.against_fast_slic,
        Section.COUNTS: speed_scaling.counts,
        Section.SIZES: speed_scaling.sizes,
        Section.THREADS: speed_scaling.threads,
        Section.COMMANDS: speed_commands.commands,
        Section.SWEEP: speed_commands.sweep,
    }
    try:
        bench = Bench(dataset, images, method or [], sweep_images, megapixels)
    except InputError as error:
        raise typer.BadParameter(str(error)) from error
    print(bench.heading(), flush=True)
    for name in section or Section:
        print(f"\n{reports[name](bench)}", flush=True)


if __name__ == "__main__":
    typer.run(main)
