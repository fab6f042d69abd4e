"""The regression gate: a pure function from results and a baseline to verdicts."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from superbench.analysis.estimates import Floats, mean_over_images
from superbench.analysis.selection import Condition, conditions, image_weights, metrics_of, numbers, spec
from superbench.errors import InputError
from superbench.metrics import METRICS, Metric
from superbench.store.current import metric_versions

# These tolerances are shares of the baseline's count. A metric's is absolute.
_COUNTS = {"n": 0.02, "pieces": 0.02}
# Every row of every format has these. Other scores may be undefined, or newer than the baseline.
_ALWAYS_DEFINED = (*_COUNTS, "CO", "CD", "SRC")
# How many tolerances one image may lose, which a mean over hundreds would hide.
_ONE_IMAGE, _ONE_IMAGES_COUNT = 100, 25
# How often chance alone may fail one mean of a random method, and one of its images.
_MEAN_CHANCE, _IMAGE_CHANCE = 5e-5, 1e-6
# With fewer degrees of freedom, Student's t would excuse anything.
_LEAST_FREEDOM = 4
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


class Ruling(IntEnum):
    """The values are the exit statuses, and the highest prevails."""

    HOLDS = 0
    REGRESSED = 1
    INCOMPARABLE = 2


@dataclass(frozen=True)
class Change:
    """A mean that moved by more than it may, for better or worse; or one `image` that collapsed."""

    column: str
    before: float
    after: float
    allowed: float
    is_regression: bool
    image: str = ""


@dataclass(frozen=True)
class Verdict:
    """The finding on one setting. `problem` says why it could not be compared.

    `maybe_chance`: the method is random, and the baseline has no seeds to tell how much.
    """

    setting: str
    changes: tuple[Change, ...] = ()
    problem: str = ""
    maybe_chance: bool = False

    @property
    def outcome(self) -> Ruling:
        if self.problem:
            return Ruling.INCOMPARABLE
        return Ruling.REGRESSED if any(change.is_regression for change in self.changes) else Ruling.HOLDS


def parse_tolerances(texts: list[str], metrics: Mapping[str, Metric] = METRICS) -> dict[str, float]:
    """The tolerances given as `BR=0.005` or `n=0.05`, by column."""
    tolerances = {}
    names = {name.lower(): name for name in (*_COUNTS, *METRICS, *metrics)}
    for text in (part for listed in texts for part in listed.split(",")):
        typed, _, value = text.partition("=")
        name, number = names.get(typed.strip().lower()), pd.to_numeric(value, errors="coerce")
        # Only a user's metric can be on another scale than 0 to 1.
        if name is None or not 0 <= number < (1 if name in _COUNTS or name in METRICS else math.inf):
            raise InputError(
                f"--tolerance takes NAME=VALUE, with one of {', '.join(names.values())} and a value "
                f"from 0 to below 1 (for n and pieces, a share of the count), not {text!r}"
            )
        tolerances[name] = float(number)
    return tolerances


def compare(
    results: pd.DataFrame, baseline: pd.DataFrame, tolerances: Mapping[str, float] | None = None
) -> list[Verdict]:
    """A verdict on each setting of the baseline, over the baseline's images, whatever code made the rows.

    Settings that only the results have are not judged, unless they failed, and nor are such columns.
    """
    if baseline.empty:
        return [Verdict("the baseline", problem="it holds no rows")]
    metrics = metrics_of(baseline)
    current, expected = _by_setting(results), _by_setting(baseline)
    verdicts = [
        _verdict(key, current[key], before, metrics, tolerances or {})
        if key in current
        else Verdict(str(key), problem=_why_absent(key, results))
        for key, before in expected.items()
    ]
    failures = {key: failure(rows) for key, rows in current.items() if key not in expected}
    return verdicts + [Verdict(str(key), problem=problem) for key, problem in failures.items() if problem]


def overall(verdicts: list[Verdict]) -> Ruling:
    return max(verdict.outcome for verdict in verdicts)


def failure(rows: pd.DataFrame) -> str:
    """A description of the error rows, if there are any."""
    failed = rows["status"] != "ok"
    if not failed.any():
        return ""
    first = rows[failed].iloc[0]
    return f"{failed.sum()} error row(s), such as {first['method']} on {first['image']}: {first['error']}"


def _by_setting(frame: pd.DataFrame) -> dict[_Key, pd.DataFrame]:
    rows = frame.assign(m=frame["m"].fillna(0), seed=numbers(frame, "seed"))
    rows.attrs = {}  # pandas would copy them at every step.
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


class _Repeats:
    """One side's rows of one setting, on the baseline's images, as images × seeds."""

    def __init__(self, rows: pd.DataFrame, images: pd.Index, seeded: bool) -> None:
        """Of a setting that was run both with and without --seeds, `seeded` says which rows to take."""
        alike = rows["seed"].notna() == seeded
        rows = rows[(alike | (not alike.any())) & rows["image"].isin(images)]
        seed, seeds = pd.factorize(rows["seed"], use_na_sentinel=False)
        self.rows, self.images, self.seeds = rows, images, max(len(seeds), 1)
        self._places = images.get_indexer(pd.Index(rows["image"])), seed

    def __getitem__(self, column: str) -> Floats:
        values = np.full((len(self.images), self.seeds), np.nan)
        values[self._places] = numbers(self.rows, column)
        return values

    @property
    def lacking(self) -> pd.Index:
        """The images that have no row for some seed."""
        return self.images[np.bincount(self._places[0], minlength=len(self.images)) < self.seeds]


def _verdict(
    key: _Key, new: pd.DataFrame, old: pd.DataFrame, metrics: Mapping[str, Metric], given: Mapping[str, float]
) -> Verdict:
    for side, rows in (("results have", new), ("baseline has", old)):
        if text := failure(rows):
            return Verdict(str(key), problem=f"the {side} {text}")
    images, seeded = pd.Index(old["image"].unique()), bool(old["seed"].notna().any())
    after, before = _Repeats(new, images, seeded), _Repeats(old, images, seeded)
    usual = _COUNTS | {
        name: metric.tolerance
        for name, metric in metrics.items()
        if name in _ALWAYS_DEFINED or not np.isnan(before[name]).all()
    }
    if problem := next(_problems(after, before, list(usual)), ""):
        return Verdict(str(key), problem=problem)
    weights = image_weights(key.condition.protocol, after["annotators"][:, 0])
    changes = tuple(
        change
        for name, tolerance in usual.items()
        for change in _changes(
            name, after, before, weights, metrics.get(name), given.get(name, tolerance), tolerance
        )
    )
    random = any(side["random"].max() > 0 for side in (after, before)) or np.ptp(after["CD"], axis=1).any()
    return Verdict(str(key), changes, maybe_chance=bool(random) and before.seeds == 1)


def _problems(after: _Repeats, before: _Repeats, columns: list[str]) -> Iterator[str]:
    """Reasons why two sets of rows cannot be compared. Each test relies on those before it having passed."""
    images = before.images
    for where, side in (("", after), (" from some seeds of the baseline", before)):
        if len(side.lacking):
            yield f"{len(side.lacking)} of {len(images)} images are missing{where}, such as {side.lacking[0]}"
    if after.seeds < before.seeds:
        yield f"the baseline has {before.seeds} seeds, and the results {after.seeds}; give the same --seeds"
    digests = pd.concat([side.rows[["image", "image_digest"]] for side in (after, before)]).drop_duplicates()
    if len(changed := digests["image"][digests["image"].duplicated()].unique()):
        yield f"the content of {len(changed)} image(s) or their annotations differs, such as {changed[0]}"
    if ((after["unknown"][:, 0] > 0) & np.isnan(before["unknown"][:, 0])).any():
        yield "the baseline is from before unknown pixels were left out of the scores; renew it"
    versions = [
        metric_versions(text) for side in (after, before) for text in side.rows["scoring_digest"].unique()
    ]
    for column in columns:
        if len({own[column] for own in versions if column in own}) > 1:
            yield f"the metric {column} has changed since the baseline; renew the baseline"
        values = np.hstack([after[column], before[column]])
        unusable = ~np.isfinite(values)
        if column not in _ALWAYS_DEFINED:
            # A metric that the image itself leaves undefined is so on both sides.
            unusable[np.isnan(values).all(axis=1)] = False
        for image, seed in np.argwhere(unusable)[:1]:
            side_name = "results" if seed < after.seeds else "baseline"
            yield f"{column} is not a number in the {side_name}, on image {images[image]}"


def _changes(
    column: str,
    after: _Repeats,
    before: _Repeats,
    weights: Floats,
    metric: Metric | None,
    tolerance: float,
    usual: float,
) -> Iterator[Change]:
    """The change of the mean if it is too large, or else that of the image furthest over its limit."""
    new, old = after[column].mean(axis=1), before[column].mean(axis=1)
    unit = np.ones(len(old)) if metric else before["n"].mean(axis=1)
    new_mean, old_mean, unit_mean = mean_over_images(np.column_stack([new, old, unit]), weights)
    mean_noise, image_noise = _chance(before[column], weights, after.seeds)

    def worsening(step: Floats) -> Floats:
        return np.abs(step) if column == "n" else -step if metric and metric.higher_is_better else step

    allowed = tolerance * unit_mean + mean_noise
    if abs(new_mean - old_mean) > allowed + _ROUNDING:
        worse = bool(worsening(new_mean - old_mean) > 0)
        yield Change(column, old_mean, new_mean, allowed, worse)
        if worse:
            return
    # A stricter tolerance is for the mean alone. A metric with no tolerance sets no limit for one image.
    limits = max(tolerance, usual) * unit * (_ONE_IMAGE if metric else _ONE_IMAGES_COUNT) + image_noise
    excess = np.nan_to_num(worsening(new - old) - limits)
    if max(tolerance, usual) and excess[worst := int(excess.argmax())] > _ROUNDING:
        yield Change(column, old[worst], new[worst], limits[worst], True, before.images[worst])


def _chance(baseline: Floats, weights: Floats, new_seeds: int) -> tuple[float, Floats]:
    """How far chance alone may move the mean, and each image, going by the baseline's images × seeds.

    The results' own spread is left out, or a method would be excused for having become erratic.
    """
    seeds, defined = baseline.shape[1], np.isfinite(baseline[:, 0])
    if seeds == 1:
        return 0.0, np.zeros(len(baseline))
    variances, shares = baseline.var(axis=1, ddof=1), weights[defined] / weights[defined].sum()
    # Pooling the images gives many degrees of freedom, but misses what one seed does to all of them alike.
    pooled = shares**2 @ variances[defined]
    of_mean = max(pooled, (shares @ baseline[defined]).var(ddof=1))
    freedom = max(defined.sum() * (seeds - 1), _LEAST_FREEDOM)
    both = 1 / seeds + 1 / new_seeds
    return (
        -stdtrit(freedom, _MEAN_CHANCE) * math.sqrt(of_mean * both),
        -stdtrit(freedom, _IMAGE_CHANCE) * np.sqrt(np.maximum(variances, variances[defined].mean()) * both),
    )
