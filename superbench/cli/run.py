"""`superbench run`."""

from typing import Annotated

import typer

from superbench.cli import sweeping


def run(
    context: typer.Context,
    dataset: sweeping.Datasets = None,
    split: sweeping.Split = None,
    limit: sweeping.Limit = None,
    method: sweeping.Methods = None,
    k: sweeping.Ks = None,
    m: sweeping.Ms = None,
    protocol: sweeping.Protocols = None,
    degrade: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KIND=LIST",
            help="Also sweep gaussian, salt-pepper or blur at these levels, as in blur=1,2. Repeatable.",
        ),
    ] = None,
    seeds: sweeping.Seeds = None,
    metric: sweeping.Metrics = None,
    connect: sweeping.Connect = False,
    preset: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="A shipped experiment: avfs-paper, pfs-paper or reference."),
    ] = None,
    config: sweeping.Config = None,
    ignore: sweeping.Ignore = None,
    value_range: sweeping.ValueRange = None,
    bands: sweeping.Bands = None,
    channel_axis: sweeping.ChannelAxis = None,
    mask: sweeping.Mask = None,
    exif: sweeping.Exif = None,
    out: sweeping.Out = None,
    save_labels: Annotated[
        bool,
        typer.Option("--save-labels", help="Keep the label maps, so that other protocols need only score."),
    ] = False,
    recompute: Annotated[bool, typer.Option("--recompute", help="Compute finished rows again.")] = False,
    jobs: sweeping.Jobs = None,
    timeout: sweeping.Timeout = None,
    scheduler: sweeping.Scheduler = None,
) -> None:
    """Sweep methods over K, M and their parameters, score them, and print the table.

    With no options, it runs avfs, pfs, slic and skimage-slic on the embedded sample at K = 100, 200, 400
    and M = 0.1, 1, 10. Methods that you name run at M = 1 unless you give --m.

    Rows are saved as they finish. Repeat a command to resume it: only missing, failed and outdated rows are
    computed. Exits with 0, with 1 if a row failed, or with 2 if the run could not start or save.

    \b
    superbench run --dataset bsds500 --method avfs --method slic --k 400,1200
    superbench run --method mine.py:segment:sigma=1,2 --m 0.1,1,10
    superbench run --preset avfs-paper --limit 10
    """
    options = sweeping.given(locals(), "context")
    sweeping.start_workers(context, jobs, scheduler)
    from superbench.api.running import described, perform

    experiment = described(**options)
    with sweeping.keeping_rows(experiment.execution.out):
        rows = perform(experiment, sweeping.TABLES)
    sweeping.show_results(rows, experiment.execution.out)
