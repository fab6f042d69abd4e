"""Chooses each method's parameters and M from validation rows, and writes the experiment that tests them."""

import math
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import tomlkit

from superbench.analysis.interpolation import value_at
from superbench.analysis.scores import Scores
from superbench.analysis.validity import objections
from superbench.datasets import open_dataset
from superbench.errors import InputError
from superbench.experiment.entries import Entry
from superbench.experiment.naming import Names
from superbench.experiment.planning import listings
from superbench.experiment.specification import Sweep
from superbench.files.atomic import writing
from superbench.methods.notation import format_parameters
from superbench.metrics import METRICS
from superbench.store.reading import read_records

DEFAULTS = {"k": [400], "m": [0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0]}

_MARK = "Written by superbench tune."
_OBJECTIVE = re.compile(r"\s*([A-Z]+)\s*(?:(?:@|\sAT\s)\s*([A-Z]+)\s*[<>]?=\s*(\d*\.?\d+)\s*)?")


@dataclass(frozen=True)
class Objective:
    """The best `metric`, among settings whose `bound` metric is `target` or better."""

    metric: str
    bound: str | None = None
    target: float = math.nan

    @classmethod
    def parse(cls, text: str) -> Objective:
        """From `ASA` or `CO@BR=0.8`."""
        match = _OBJECTIVE.fullmatch(text.upper())
        if not match or not {match[1], match[2] or match[1]} <= METRICS.keys() or match[1] == match[2]:
            raise InputError(
                f"write the objective as one metric, or as one at a value of another, such as CO@BR=0.8, not "
                f"{text!r}; the metrics: {', '.join(METRICS)}"
            )
        if match[2] and float(match[3]) > 1:
            raise InputError(f"{match[2]} is on a scale of 0 to 1, so {match[3]} is no target for it")
        return cls(match[1], match[2], float(match[3] or "nan"))

    @property
    def metrics(self) -> list[str]:
        """Those that it looks at."""
        return [self.metric, self.bound] if self.bound else [self.metric]

    def __str__(self) -> str:
        return f"best {self.metric}" + (f" at {self.bound} = {self.target:g} or better" if self.bound else "")


@dataclass(frozen=True)
class Choice:
    """The winner for one method and K. `point` has its mean scores and `m`, interpolated if need be."""

    entry: Entry
    name: str
    k: int
    parameters: dict[str, Any]
    point: dict[str, float]

    def summary(self, objective: Objective) -> str:
        """One line for the user."""
        method = ":".join(filter(None, (self.name, format_parameters(self.parameters))))
        m = "" if math.isnan(self.point["m"]) else f", M = {self.point['m']:.4g}"
        scores = ", ".join(f"{name} {self.point[name]:.4f}" for name in objective.metrics)
        return f"{method}, K = {self.k}{m}: {scores}, n {self.point['n']:.0f}"


def choose(
    sweep: Sweep, rows: pd.DataFrame, objective: Objective, excess: float, out: Path
) -> tuple[list[Choice], list[str]]:
    """The best valid setting per method and K, and for each that has none, why.

    More superpixels flatter, so their connected pieces may outnumber K by `excess` at most.
    """
    names = Names(out, read_records(out))
    listed = {(one.variant.segmenter.name, one.variant.params): one for one in listings(sweep, names)}
    choices, failures = [], []
    for name, own in rows.groupby("method"):
        for k, at_k in own.groupby("k"):
            candidates, reasons = [], []
            for params, curve in at_k.groupby("params"):
                means, found = _valid_means(curve, objective, excess)
                reasons += found
                if listing := listed.get((str(name), str(params))):
                    candidates += [
                        Choice(listing.entry, str(name), int(str(k)), listing.given, point)
                        for point in _points(means, objective)
                    ]
            try:
                choices.append(_best(candidates, objective, reasons))
            except InputError as error:
                failures.append(f"{name} at K = {k} {error}")
    return choices, failures


def _valid_means(curve: pd.DataFrame, objective: Objective, excess: float) -> tuple[pd.DataFrame, list[str]]:
    """The means at each M whose setting may win, and the objections to the others."""
    reasons, means = [], []
    for m, rows in curve.groupby("m", dropna=False):
        if found := objections(rows, excess):
            reasons += found
        else:
            scores = Scores(rows)
            means.append([m, *(scores.mean(scores.points[0], name) for name in ("n", *objective.metrics))])
    return pd.DataFrame(means, columns=["m", "n", *objective.metrics]), reasons


def _points(curve: pd.DataFrame, objective: Objective) -> Iterator[dict[str, float]]:
    """Those that were measured, and the one between two values of M that meets the bound exactly."""
    columns = ["n", *objective.metrics]
    yield from (
        dict(zip(["m", *columns], values, strict=True)) for values in curve[["m", *columns]].to_numpy()
    )
    if objective.bound and len(curve) > 1:
        along, target = curve[objective.bound], objective.target
        if not math.isnan(log_m := value_at(along, np.log(curve["m"]), target)):
            scores = {name: value_at(along, curve[name], target) for name in columns}
            yield scores | {"m": math.exp(log_m), objective.bound: target}


def _goodness(metric: str, value: float) -> float:
    return value if METRICS[metric].higher_is_better else -value


def _best(allowed: list[Choice], objective: Objective, reasons: list[str]) -> Choice:
    if not allowed:
        raise InputError(f"has no setting that may win: {'; '.join(dict.fromkeys(reasons))}")
    if any(math.isnan(allowed[0].point[name]) for name in objective.metrics):
        raise InputError(f"leaves {' or '.join(objective.metrics)} undefined on these images")
    if bound := objective.bound:
        nearest = max((choice.point[bound] for choice in allowed), key=lambda value: _goodness(bound, value))
        allowed = [one for one in allowed if _goodness(bound, one.point[bound] - objective.target) >= 0]
        if not allowed:
            raise InputError(f"reaches {bound} = {nearest:.4f} at best; widen --m or ease the target")
    return max(allowed, key=lambda choice: _goodness(objective.metric, choice.point[objective.metric]))


def check_tunable(sweeps: list[Sweep], objective: Objective, file: Path) -> Sweep:
    """The one sweep to tune on, if the choice can be tested on other images and written to the file."""
    sweep = sweeps[0]
    if max(len(sweeps), len(sweep.dataset), len(sweep.protocol), len(sweep.degrade)) > 1:
        raise InputError("tune takes one sweep, with one data set and protocol and no degradation")
    if sweep.split not in ("val", "train"):
        raise InputError("tune uses the split val or train, so that the test images stay unseen")
    if file.exists() and _MARK.encode() not in file.read_bytes():
        raise InputError(f"{file} exists, and tune did not write it; give another --write")
    dataset = open_dataset(sweep.dataset[0], check=False, **sweep.reading)
    ids = dataset.ids(sweep.split)[: sweep.limit]
    if dataset.split_of(ids[0]) != sweep.split:
        raise InputError(
            f"{dataset.name} has no splits, so the test run would see the images it was tuned on; use "
            "--dataset bsds500, or a folder with val and test sub-folders"
        )
    if any(METRICS[name].needs_truth for name in objective.metrics) and not any(map(dataset.annotators, ids)):
        raise InputError(f"the {objective} needs annotations, and {dataset.name} has none")
    return sweep


def write_experiment(file: Path, sweep: Sweep, choices: list[Choice], objective: Objective) -> None:
    """Save the test run as an experiment file."""
    (dataset,) = sweep.dataset
    mask = {"mask": _relative(sweep.mask, file.parent)} if sweep.mask else {}
    document = tomlkit.document().add(tomlkit.comment(_MARK))
    document["description"] = f"The {objective}, chosen on the {sweep.split} split."
    document["dataset"] = _relative(dataset, file.parent) if isinstance(dataset, Path) else dataset
    document["split"] = "test"
    document["protocol"] = sweep.protocol[0]
    document.update(
        sweep.reading
        | {key: getattr(sweep, key) for key in ("seeds", "connect") if getattr(sweep, key)}
        | mask
    )
    document["methods"] = [_method_table(choice, file.parent) for choice in choices]
    with writing(file) as temporary:
        temporary.write_text(tomlkit.dumps(document), encoding="utf-8")


def _method_table(choice: Choice, folder: Path) -> dict[str, Any]:
    entry, m = choice.entry, choice.point["m"]
    table = entry.model_dump(mode="json", exclude_unset=True, exclude={"folder", "k", "m", "parameters"})
    # What is no parameter is a key of the method, and has one value.
    table |= {name: values[0] for name, values in entry.parameters.items() if name not in choice.parameters}
    table |= {"k": choice.k} | ({} if math.isnan(m) else {"m": float(f"{m:.4g}")})
    if not entry.is_built_in:
        table["folder"] = _relative(entry.folder, folder)
    return table | choice.parameters


def _relative(path: Path, folder: Path) -> str:
    """Always with a leading dot, so that a folder is not taken for a data set's name."""
    path, folder = path.resolve(), folder.resolve()
    if path.drive != folder.drive:
        return path.as_posix()
    text = Path(os.path.relpath(path, folder)).as_posix()
    return text if text.startswith(".") else f"./{text}"
