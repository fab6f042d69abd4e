"""The regression gate: a pure function from results and a baseline to verdicts."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np
import pandas as pd

from superbench.analysis.selection import Condition, spec
from superbench.errors import InputError
from superbench.metrics import METRICS

# A metric's tolerance is absolute. The count's is a share of the baseline's, and applies both ways.
TOLERANCES = {"n": 0.02, **{name: metric.tolerance for name, metric in METRICS.items()}}
_SETTING = [*Condition._fields, "method", "params", "k", "m"]
_MAY_BE_UNDEFINED = {name for name, metric in METRICS.items() if metric.needs_truth or metric.needs_image}
_ROUNDING = 1e-12


class Outcome(IntEnum):
    """The values are the exit statuses, and the highest prevails."""

    HOLDS = 0
    REGRESSED = 1
    INCOMPARABLE = 2


@dataclass(frozen=True)
class Change:
    """A mean that moved by more than it may, for better or worse."""

    column: str
    before: float
    after: float
    allowed: float

    @property
    def is_regression(self) -> bool:
        return self.column == "n" or (self.after < self.before) == METRICS[self.column].higher_is_better


@dataclass(frozen=True)
class Verdict:
    """The finding on one setting. `problem` says why it could not be compared."""

    setting: str
    changes: tuple[Change, ...] = ()
    problem: str = ""

    @property
    def outcome(self) -> Outcome:
        if self.problem:
            return Outcome.INCOMPARABLE
        return Outcome.REGRESSED if any(change.is_regression for change in self.changes) else Outcome.HOLDS


def parse_tolerances(texts: list[str]) -> dict[str, float]:
    """The default tolerances, with those given as `BR=0.005` or `n=0.05` in their place."""
    tolerances = dict(TOLERANCES)
    names = {name.lower(): name for name in TOLERANCES}
    for text in (part for listed in texts for part in listed.split(",")):
        name, _, value = text.partition("=")
        number = pd.to_numeric(value, errors="coerce")
        if name.strip().lower() not in names or not 0 <= number < 1:
            raise InputError(
                f"--tolerance takes NAME=VALUE, with one of {', '.join(TOLERANCES)} and a value from 0 to "
                f"below 1 (for n, a share of the count), not {text!r}"
            )
        tolerances[names[name.strip().lower()]] = float(number)
    return tolerances


def compare(
    results: pd.DataFrame, baseline: pd.DataFrame, tolerances: Mapping[str, float] = TOLERANCES
) -> list[Verdict]:
    """A verdict on each setting of the baseline, over the baseline's images, whatever code made the rows.

    Settings that only the results have are not judged, unless they failed.
    """
    if baseline.empty:
        return [Verdict("the baseline", problem="it holds no rows")]
    current, expected = _by_setting(results), _by_setting(baseline)
    verdicts = []
    for key, before in expected.items():
        after = current.get(key)
        problem = _why_absent(key, results) if after is None else next(_problems(after, before), "")
        changes = () if after is None or problem else tuple(_changes(after, before, tolerances))
        verdicts.append(Verdict(_name(key), changes, problem))
    failures = {key: failure(rows) for key, rows in current.items() if key not in expected}
    return verdicts + [Verdict(_name(key), problem=problem) for key, problem in failures.items() if problem]


def overall(verdicts: list[Verdict]) -> Outcome:
    return max(verdict.outcome for verdict in verdicts)


def failure(rows: pd.DataFrame) -> str:
    """A description of the error rows, if there are any."""
    failed = rows[rows["status"] != "ok"]
    if failed.empty:
        return ""
    first = failed.iloc[0]
    return f"{len(failed)} error row(s), such as {first['method']} on {first['image']}: {first['error']}"


def _by_setting(frame: pd.DataFrame) -> dict[Any, pd.DataFrame]:
    # NaN differs from itself, so it cannot be part of a key. No real M is 0.
    rows = frame.assign(m=frame["m"].fillna(0)).set_index("image", drop=False).rename_axis(None)
    return dict(iter(rows.groupby(_SETTING)))


def _name(key: tuple[Any, ...]) -> str:
    *fields, method, params, k, m = key
    condition = Condition(*fields)
    return (
        f"{spec(method, params)}, K = {k}{f', M = {m:g}' * bool(m)} ({condition.data}, {condition.scoring})"
    )


def _why_absent(key: tuple[Any, ...], results: pd.DataFrame) -> str:
    dataset, protocol, version = key[:3]
    same_data = results[results["dataset"] == dataset]
    if same_data.empty:
        return (
            f"the results are not of this data set, but of {', '.join(results['dataset'].unique()) or 'none'}"
        )
    protocols = set(same_data.groupby(["protocol", "protocol_version"]).indices)
    if (protocol, version) not in protocols:
        others = ", ".join(sorted("{} v{}".format(*other) for other in protocols))
        return f"the results are under another protocol: {others}"
    return "the results have no rows of this setting"


def _problems(after: pd.DataFrame, before: pd.DataFrame) -> Iterator[str]:
    """Reasons why two sets of rows cannot be compared. Each test relies on those before it having passed."""
    for side, rows in (("results have", after), ("baseline has", before)):
        if text := failure(rows):
            yield f"the {side} {text}"
    if len(missing := before.index.difference(after.index)):
        yield f"{len(missing)} of {len(before)} images are missing, such as {missing[0]}"
    after = after.loc[before.index]
    if len(changed := before.index[after["image_digest"] != before["image_digest"]]):
        yield f"the content of {len(changed)} image(s) or their annotations differs, such as {changed[0]}"
    for column in TOLERANCES:
        old, new = np.isfinite(before[column].to_numpy()), np.isfinite(after[column].to_numpy())
        # A metric that the image itself leaves undefined is so on both sides.
        unusable = old != new if column in _MAY_BE_UNDEFINED else ~(old & new)
        if unusable.any():
            side = "baseline" if new[unusable][0] else "results"
            yield f"{column} is not a number in the {side}, on image {before.index[unusable][0]}"


def _changes(after: pd.DataFrame, before: pd.DataFrame, tolerances: Mapping[str, float]) -> Iterator[Change]:
    after = after.loc[before.index]
    for column, tolerance in tolerances.items():
        old, new = float(before[column].mean()), float(after[column].mean())
        allowed = tolerance * old if column == "n" else tolerance
        if not math.isnan(old) and abs(new - old) > allowed + _ROUNDING:
            yield Change(column, old, new, allowed)
