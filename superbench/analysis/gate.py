"""The regression gate: a pure function from results and a baseline to verdicts."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import pandas as pd

from superbench.analysis.selection import Condition, conditions, metrics_of, spec
from superbench.errors import InputError
from superbench.metrics import METRICS, Metric

_COUNT_TOLERANCE = 0.02  # A share of the baseline's count, either way. A metric's tolerance is absolute.
# Every row of every format has these. Other scores may be undefined, or newer than the baseline.
_ALWAYS_DEFINED = ("n", "CO", "CD", "SRC")
_ROUNDING = 1e-12


class _Key(NamedTuple):
    """What one verdict is about. NaN differs from itself, so a method without M has 0 here."""

    condition: Condition
    method: str
    params: str
    k: int
    m: float

    def __str__(self) -> str:
        setting = f"{spec(self.method, self.params)}, K = {self.k}{f', M = {self.m:g}' * bool(self.m)}"
        return f"{setting} ({self.condition.data}, {self.condition.scoring})"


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
    is_regression: bool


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


def parse_tolerances(texts: list[str], metrics: Mapping[str, Metric] = METRICS) -> dict[str, float]:
    """The tolerances given as `BR=0.005` or `n=0.05`, by column."""
    tolerances = {}
    names = {name.lower(): name for name in ("n", *metrics)}
    for text in (part for listed in texts for part in listed.split(",")):
        name, _, value = text.partition("=")
        number = pd.to_numeric(value, errors="coerce")
        if name.strip().lower() not in names or not 0 <= number < 1:
            raise InputError(
                f"--tolerance takes NAME=VALUE, with one of {', '.join(names.values())} and a value "
                f"from 0 to below 1 (for n, a share of the count), not {text!r}"
            )
        tolerances[names[name.strip().lower()]] = float(number)
    return tolerances


def compare(
    results: pd.DataFrame, baseline: pd.DataFrame, tolerances: Mapping[str, float] | None = None
) -> list[Verdict]:
    """A verdict on each setting of the baseline, over the baseline's images, whatever code made the rows.

    Settings that only the results have are not judged, unless they failed.
    """
    if baseline.empty:
        return [Verdict("the baseline", problem="it holds no rows")]
    metrics = metrics_of(baseline)
    allowed = {
        "n": _COUNT_TOLERANCE,
        **{name: metric.tolerance for name, metric in metrics.items()},
        **(tolerances or {}),
    }
    results = results.reindex(columns=results.columns.union(baseline.columns))
    current, expected = _by_setting(results), _by_setting(baseline)
    verdicts = []
    for key, before in expected.items():
        after = current.get(key)
        columns = ["n", *(name for name in metrics if name in _ALWAYS_DEFINED or before[name].notna().any())]
        if after is None or (problem := next(_problems(after, before, columns), "")):
            verdicts.append(
                Verdict(str(key), problem=_why_absent(key, results) if after is None else problem)
            )
        else:
            verdicts.append(
                Verdict(
                    str(key),
                    tuple(_changes(after, before, {name: allowed[name] for name in columns}, metrics)),
                )
            )
    failures = {key: failure(rows) for key, rows in current.items() if key not in expected}
    return verdicts + [Verdict(str(key), problem=problem) for key, problem in failures.items() if problem]


def overall(verdicts: list[Verdict]) -> Outcome:
    return max(verdict.outcome for verdict in verdicts)


def failure(rows: pd.DataFrame) -> str:
    """A description of the error rows, if there are any."""
    failed = rows[rows["status"] != "ok"]
    if failed.empty:
        return ""
    first = failed.iloc[0]
    return f"{len(failed)} error row(s), such as {first['method']} on {first['image']}: {first['error']}"


def _by_setting(frame: pd.DataFrame) -> dict[_Key, pd.DataFrame]:
    rows = frame.assign(m=frame["m"].fillna(0)).set_index("image", drop=False).rename_axis(None)
    return {
        _Key._make((condition, *key)): own
        for condition, alike in conditions(rows)
        for key, own in alike.groupby(["method", "params", "k", "m"])
    }


def _why_absent(key: _Key, results: pd.DataFrame) -> str:
    dataset, protocol, version = key.condition[:3]
    same_data = results[results["dataset"] == dataset]
    if same_data.empty:
        return (
            f"the results are not of this data set, but of {', '.join(results['dataset'].unique()) or 'none'}"
        )
    protocols = set(zip(same_data["protocol"], same_data["protocol_version"], strict=True))
    if (protocol, version) not in protocols:
        others = ", ".join(sorted("{} v{}".format(*other) for other in protocols))
        return f"the results are under another protocol: {others}"
    return "the results have no rows of this setting"


def _problems(after: pd.DataFrame, before: pd.DataFrame, columns: list[str]) -> Iterator[str]:
    """Reasons why two sets of rows cannot be compared. Each test relies on those before it having passed."""
    for side, rows in (("results have", after), ("baseline has", before)):
        if text := failure(rows):
            yield f"the {side} {text}"
    if len(missing := before.index.difference(after.index)):
        yield f"{len(missing)} of {len(before)} images are missing, such as {missing[0]}"
    after = after.loc[before.index]
    if len(changed := before.index[after["image_digest"] != before["image_digest"]]):
        yield f"the content of {len(changed)} image(s) or their annotations differs, such as {changed[0]}"
    for column in columns:
        old, new = np.isfinite(before[column].to_numpy()), np.isfinite(after[column].to_numpy())
        # A metric that the image itself leaves undefined is so on both sides.
        unusable = ~(old & new) if column in _ALWAYS_DEFINED else old != new
        if unusable.any():
            side = "baseline" if new[unusable][0] else "results"
            yield f"{column} is not a number in the {side}, on image {before.index[unusable][0]}"


def _changes(
    after: pd.DataFrame, before: pd.DataFrame, tolerances: Mapping[str, float], metrics: Mapping[str, Metric]
) -> Iterator[Change]:
    after = after.loc[before.index]
    for column, tolerance in tolerances.items():
        old, new = float(before[column].mean()), float(after[column].mean())
        allowed = tolerance * old if column == "n" else tolerance
        if abs(new - old) > allowed + _ROUNDING:
            yield Change(
                column, old, new, allowed, column == "n" or (new < old) == metrics[column].higher_is_better
            )
