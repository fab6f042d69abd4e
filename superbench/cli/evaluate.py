"""`superbench evaluate`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from superbench.cli import sweeping
from superbench.errors import InputError


def evaluate(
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
    from superbench.store.layout import is_results_folder
    from superbench.sweep.experiment import load_experiment
    from superbench.sweep.importing import plan_import, plan_rescoring

    selection = {"dataset": dataset, "split": split, "limit": limit, "k": k, "m": m}
    options = selection | {"protocol": protocol, "out": out, "jobs": jobs, "scheduler": scheduler}
    experiment = load_experiment(None, options)
    (sweep,), execution = experiment.sweeps, experiment.execution
    if is_results_folder(labels):
        if name or any(value is not None for value in selection.values()):
            raise InputError(
                f"{labels} holds results, which are scored whole; give only --protocol and --out"
            )
        tasks = plan_rescoring(labels, sweep.protocol)
        execution = execution if out else replace(execution, out=labels)
    elif dataset is None:
        raise InputError("say with --dataset which images the label maps are for")
    else:
        tasks = plan_import(labels, sweep, name, ks=sweep.k if k else None, m=sweep.m if m else None)
    sweeping.show_results(sweeping.compute(tasks, execution, {}), execution.out)
