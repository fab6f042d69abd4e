"""`superbench segment`."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from superbench.errors import InputError
from superbench.files.listing import bullets

if TYPE_CHECKING:
    from superbench.api.choosing import ChosenMethod


class LabelFormat(StrEnum):
    PNG = "png"
    TIF = "tif"
    NPY = "npy"
    MAT = "mat"
    CSV = "csv"


def segment(
    inputs: Annotated[list[Path], typer.Argument(metavar="IMAGES...", help="Image files or folders.")],
    method: Annotated[
        str,
        typer.Option(
            metavar="NAME[:PARAM=VALUE]", help="One from `superbench methods`, or FILE.py:FUNCTION."
        ),
    ] = "avfs",
    k: Annotated[int, typer.Option(help="The number of superpixels to aim for.")] = 400,
    m: Annotated[
        float | None, typer.Option(help="Higher is more regular; try 0.1 to 10. Default: 1.")
    ] = None,
    mask: Annotated[
        Path | None,
        typer.Option(help="Segment only where this picture is not black. A folder holds one for each image."),
    ] = None,
    bands: Annotated[
        str | None,
        typer.Option(metavar="4,3,2", help="The bands to use, from 1. Three are red, green, blue."),
    ] = None,
    channel_axis: Annotated[
        int | None, typer.Option(min=-3, max=2, help="The axis of the bands, in an NPY file or a TIFF stack.")
    ] = None,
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
        bool, typer.Option("--skip-existing", help="Leave out images whose output is whole and current.")
    ] = False,
) -> None:
    """Divide images into superpixels, and save label maps and overlays. Exits with 1 if an image failed."""
    from superbench.api.batch import Batch
    from superbench.api.jobs import find_images, find_masks, plan
    from superbench.files.pixels import parse_bands
    from superbench.files.scales import check_value_range
    from superbench.kernels.threads import usable_cores
    from superbench.methods.parameters import check_k

    check_k(k)
    value_range = value_range and check_value_range(value_range)
    numbers = None if bands is None else parse_bands(bands)
    images, passed_over = find_images(inputs, mask)
    planned = plan(images, find_masks(images, mask), out, f".{form}", overlays=overlays)
    batch = Batch(_chosen(method, m), k, value_range, numbers, channel_axis, overwrite)
    jobs, unstamped = batch.still_to_do(planned, skip_existing)
    if passed_over:
        typer.echo(f"Passed over, as annotations, masks or earlier output:{bullets(passed_over)}", err=True)
    if unstamped:
        kept = bullets(job.labels for job in unstamped)
        typer.echo(f"Kept, although they do not say which settings made them:{kept}", err=True)
    out.mkdir(parents=True, exist_ok=True)
    done = 0
    for job, outcome in batch.perform(jobs, threads or usable_cores()):
        if isinstance(outcome, str):
            typer.echo(f"error: {outcome}", err=True)
        else:
            done += 1
            typer.echo(
                "; ".join([f"{job.image}: {outcome.count} superpixels in {job.labels}", *outcome.remarks])
            )
    if len(images) > 1 or not jobs:
        typer.echo(f"{done} segmented, {len(jobs) - done} failed, {len(images) - len(jobs)} done before.")
    raise typer.Exit(int(done < len(jobs)))


def _chosen(text: str, m: float | None) -> ChosenMethod:
    from superbench.api.choosing import choose
    from superbench.experiment.shorthand import parse_method

    name, listed = parse_method(text)
    if several := [parameter for parameter, values in listed.items() if len(values) > 1]:
        raise InputError(f"give one value for {several[0]}; `superbench run` sweeps several")
    return choose(name, m, {parameter: values[0] for parameter, values in listed.items()})
