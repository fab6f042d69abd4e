"""`superbench evaluate`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from superbench.cli import sweeping
from superbench.errors import InputError

_FOR_RESULTS = {"protocol", "metric", "out", "jobs", "scheduler"}


def evaluate(
    context: typer.Context,
    labels: Annotated[
        Path,
        typer.Argument(metavar="FOLDER", help="Label maps, or results that were run with --save-labels."),
    ],
    dataset: Annotated[
        str | None, typer.Option(metavar="NAME|DIR", help="The data set that the label maps are for.")
    ] = None,
    split: sweeping.Split = None,
    limit: sweeping.Limit = None,
    name: Annotated[str | None, typer.Option(help="The method's name. Default: the folder's.")] = None,
    k: Annotated[
        list[str] | None,
        typer.Option(
            "--k", metavar="LIST", help="The sub-folders to score, or the K of a folder without any."
        ),
    ] = None,
    m: Annotated[
        str | None, typer.Option("--m", metavar="M", help="An M to record, for curves over it.")
    ] = None,
    protocol: sweeping.Protocols = None,
    metric: sweeping.Metrics = None,
    connect: sweeping.Connect = False,
    ignore: sweeping.Ignore = None,
    value_range: sweeping.ValueRange = None,
    bands: sweeping.Bands = None,
    channel_axis: sweeping.ChannelAxis = None,
    mask: sweeping.Mask = None,
    exif: sweeping.Exif = None,
    out: sweeping.Out = None,
    jobs: sweeping.Jobs = None,
    scheduler: sweeping.Scheduler = None,
) -> None:
    """Score finished label maps, such as those of a deep or a MATLAB method.

    FOLDER has a sub-folder per K, and in each a PNG, TIFF, NPY, MAT or CSV file per image, with the image's
    id in its name. Without sub-folders or --k, K is the mean count. Missing and misshapen maps are listed
    before any work.

    \b
    superbench evaluate theirs --dataset bsds500 --out results/theirs
    superbench evaluate results/mine --protocol stutz
    """
    options = sweeping.given(locals(), "context", "labels", "name")
    sweeping.start_workers(context, jobs, scheduler)
    from superbench.experiment.importing import plan_import, plan_rescoring
    from superbench.experiment.running import compute
    from superbench.experiment.specification import load_experiment
    from superbench.store.schema import is_results_folder

    rescoring = is_results_folder(labels)
    if rescoring and (name or {key for key in options if options[key] is not None} - _FOR_RESULTS):
        raise InputError(
            f"{labels} holds results, which are scored whole; give only --protocol, --metric and --out"
        )
    if not rescoring and dataset is None:
        raise InputError("say with --dataset which images the label maps are for")
    experiment = load_experiment(
        None, options | {"out": out or labels} if rescoring else options, {"m": None}
    )
    (sweep,), execution = experiment.sweeps, experiment.execution
    planner = (
        partial(plan_rescoring, labels, sweep) if rescoring else partial(plan_import, labels, sweep, name)
    )
    with sweeping.keeping_rows(execution.out):
        rows = compute(planner, execution, {}, sweeping.TABLES)
    sweeping.show_results(rows, execution.out)
