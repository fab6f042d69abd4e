"""`superbench tune`."""

from pathlib import Path
from typing import Annotated

import typer

from superbench.cli import sweeping


def tune(
    context: typer.Context,
    objective: Annotated[
        str,
        typer.Option(metavar="TEXT", help="A metric, such as ASA, or one at a value of another: CO@BR=0.8."),
    ],
    dataset: Annotated[
        str | None, typer.Option(metavar="NAME|DIR", help="A data set with a validation split.")
    ] = None,
    split: Annotated[str, typer.Option(metavar="NAME", help="val or train.")] = "val",
    limit: sweeping.Limit = None,
    method: sweeping.Methods = None,
    k: sweeping.Ks = None,
    m: sweeping.Ms = None,
    protocol: Annotated[str | None, typer.Option(metavar="NAME", help="A protocol of scoring.")] = None,
    excess: Annotated[
        float,
        typer.Option(min=0, metavar="SHARE", help="How far a setting's connected pieces may outnumber K."),
    ] = 0.1,
    seeds: sweeping.Seeds = None,
    connect: sweeping.Connect = False,
    config: sweeping.Config = None,
    ignore: sweeping.Ignore = None,
    value_range: sweeping.ValueRange = None,
    bands: sweeping.Bands = None,
    channel_axis: sweeping.ChannelAxis = None,
    mask: sweeping.Mask = None,
    exif: sweeping.Exif = None,
    out: sweeping.Out = None,
    write: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The file to write. Default: tuned.toml in --out.")
    ] = None,
    jobs: sweeping.Jobs = None,
    timeout: sweeping.Timeout = None,
    scheduler: sweeping.Scheduler = None,
) -> None:
    """Choose parameters and M on the validation split, and write the experiment file for the test run.

    Each method is tuned for each K. By default K is 400, and M runs from 0.01 to 100 in nine steps. A method
    with no admissible setting is left out, and the status is then 1.

    \b
    superbench tune --dataset bsds500 --method avfs:edges=se,canny --objective CO@BR=0.8
    """
    options = sweeping.given(locals(), "context", "objective", "excess", "config", "write")
    sweeping.start_workers(context, jobs, scheduler)
    from superbench.api.running import perform
    from superbench.execution.progress import say
    from superbench.experiment.specification import load_experiment
    from superbench.experiment.tuning import DEFAULTS, Objective, check_tunable, choose, write_experiment

    goal = Objective.parse(objective)
    experiment = load_experiment(config, options, DEFAULTS, suffix="-tuning")
    file = write or experiment.execution.out / "tuned.toml"
    sweep = check_tunable(experiment.sweeps, goal, file)
    with sweeping.keeping_rows(experiment.execution.out):
        rows = perform(experiment)
    choices, failures = choose(sweep, rows, goal, excess, experiment.execution.out)
    if choices:
        write_experiment(file, sweep, choices, goal)
        typer.echo("\n".join(choice.summary(goal) for choice in choices))
        say(f"For the test run: superbench run --config {file}")
    for failure in failures:
        say(f"Not tuned: {failure}")
    sweeping.exit_on_errors(rows)
    raise typer.Exit(1 if failures else 0)
