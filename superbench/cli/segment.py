"""`superbench segment`."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from superbench.errors import InputError
from superbench.files.listing import bullets

if TYPE_CHECKING:
    from superbench.api.batch import Job, Segment


class LabelFormat(StrEnum):
    PNG = "png"
    TIF = "tif"
    NPY = "npy"
    MAT = "mat"
    CSV = "csv"


def segment(
    inputs: Annotated[list[Path], typer.Argument(metavar="IMAGES...", help="Image files or folders.")],
    method: Annotated[
        str, typer.Option(metavar="NAME[:PARAM=VALUE]", help="One from `superbench methods`.")
    ] = "avfs",
    k: Annotated[int, typer.Option(help="The number of superpixels to aim for.")] = 400,
    m: Annotated[float, typer.Option(help="Higher is more regular; try 0.1 to 10.")] = 1.0,
    out: Annotated[Path, typer.Option(help="The folder to write to.")] = Path("superpixels"),
    form: Annotated[
        LabelFormat, typer.Option("--format", case_sensitive=False, help="The label maps' format.")
    ] = LabelFormat.PNG,
    overlays: Annotated[bool, typer.Option(help="Also draw the boundaries and mean colours.")] = True,
    value_range: Annotated[
        tuple[float, float] | None, typer.Option(metavar="LOW HIGH", help="The values of black and white.")
    ] = None,
    threads: Annotated[int | None, typer.Option(min=1, max=1024, help="Default: all cores.")] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace earlier output.")] = False,
    skip_existing: Annotated[
        bool, typer.Option("--skip-existing", help="Leave out images that have all their output.")
    ] = False,
) -> None:
    """Divide images into superpixels, and save label maps and overlays. Exits with 1 if an image failed."""
    from superbench.api.batch import find_images, perform, plan
    from superbench.files.pixels import check_value_range
    from superbench.kernels.threads import usable_cores

    segmenter = _segmenter(method, k, m)
    value_range = value_range and check_value_range(value_range)
    images, passed_over = find_images(inputs)
    jobs = _still_to_do(plan(images, out, f".{form}", overlays=overlays), overwrite, skip_existing)
    if passed_over:
        typer.echo(f"Passed over, as annotations or earlier output:{bullets(passed_over)}", err=True)
    out.mkdir(parents=True, exist_ok=True)
    done = 0
    for job, outcome in perform(jobs, segmenter, threads or usable_cores(), value_range):
        if isinstance(outcome, str):
            typer.echo(f"error: {outcome}", err=True)
        else:
            done += 1
            typer.echo(f"{job.image}: {outcome} superpixels in {job.labels}")
    if len(images) > 1 or not jobs:
        typer.echo(f"{done} segmented, {len(jobs) - done} failed, {len(images) - len(jobs)} done before.")
    raise typer.Exit(int(done < len(jobs)))


def _segmenter(text: str, k: int, m: float) -> Segment:
    """Check the method and its arguments once, before any file is read."""
    from superbench.api import segmenting
    from superbench.edges import SUPPLIED, get_detector
    from superbench.experiment.shorthand import parse_method
    from superbench.methods import get_method
    from superbench.methods.parameters import check_k

    name, listed = parse_method(text)
    if several := [parameter for parameter, values in listed.items() if len(values) > 1]:
        raise InputError(f"give one value for {several[0]}; `superbench run` sweeps several")
    parameters = {parameter: values[0] for parameter, values in listed.items()}
    check_k(k)
    if (edges := get_method(name).configure(m, **parameters).shared.get("edges")) in SUPPLIED:
        get_detector(edges)  # Explains why these cannot be had here.
    return lambda image, threads: segmenting.segment(image, name, k, m, threads=threads, **parameters)


def _still_to_do(jobs: list[Job], overwrite: bool, skip_existing: bool) -> list[Job]:
    if skip_existing:
        jobs = [job for job in jobs if not all(path.exists() for path in job.outputs)]
    if not overwrite and (existing := [path for job in jobs for path in job.outputs if path.exists()]):
        raise InputError(
            f"these files exist; choose another --out, or add --overwrite"
            f"{'' if skip_existing else ' or --skip-existing'}:{bullets(existing)}"
        )
    return jobs
