"""Runs a sweep from Python. The work is imported late, so that the first workers can start before."""

from __future__ import annotations  # For `inspect.signature`, which would look up the names below.

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from superbench.errors import InputError
from superbench.execution.spares import started_ahead

if TYPE_CHECKING:
    import pandas as pd

    from superbench.experiment.specification import Experiment

type Many[Item] = Item | Sequence[Item] | None


def run(
    dataset: Many[str | Path] = None,
    methods: Many[str | Callable[..., Any] | Mapping[str, Any]] = None,
    k: Many[int | str] = None,
    m: Many[float | str] = None,
    out: str | Path | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Sweep methods over K, M and their parameters, and score them, as `superbench run` does.

    Rows are saved as they finish, and a second call computes only what is missing or outdated.

    Parameters
    ----------
    dataset : str, Path or list, optional
        Names of data sets, or folders of images. By default, the embedded sample.
    methods : list, optional
        Each is text such as ``"slic:compactness=5,10"``, a function ``segment(image, k)``, which may be a
        notebook's, or a dictionary such as ``{"method": function, "name": "Mine", "sigma": [1, 2]}``.
    k, m : number or list, optional
        The counts to request, and the factors on the weight of squared spatial distance.
    out : str or Path, optional
        The results folder. By default, one under ``results/local``.
    **options
        ``config``, ``preset``, and any other key of an experiment file, such as ``limit`` or ``jobs``.

    Returns
    -------
    pandas.DataFrame
        The rows that were asked for, as `load_results` gives them. A label map that failed has the
        ``status`` "error" and no scores.

    Raises
    ------
    ValueError
        If an argument, a method or a data set cannot be used.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as out:
    ...     rows = superbench.run(methods=["grid"], k=[100, 400], limit=2, out=out)
    >>> list(rows["k"])
    [100, 100, 400, 400]
    """
    with started_ahead(options.get("jobs"), options.get("scheduler")):
        return perform(described(dataset=dataset, methods=methods, k=k, m=m, out=out, **options))


def described(config: str | Path | None = None, preset: str | None = None, **options: Any) -> Experiment:
    """The experiment that the arguments of `run` describe."""
    from superbench.experiment.specification import load_experiment, preset_file

    if preset and config:
        raise InputError("give --preset or --config, not both")
    return load_experiment(preset_file(preset) if preset else Path(config) if config else None, options)


def perform(experiment: Experiment, *needed_next: str) -> pd.DataFrame:
    """The experiment's rows. The modules `needed_next` are imported meanwhile."""
    from superbench.experiment.planning import plan
    from superbench.experiment.running import compute

    return compute(partial(plan, experiment.sweeps), experiment.execution, experiment.document, *needed_next)
