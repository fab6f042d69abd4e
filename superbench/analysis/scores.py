"""Rows rearranged as images × settings × columns, which every table and figure starts from."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from superbench.analysis.bootstrap import Floats, mean_over_images
from superbench.analysis.selection import Condition, conditions, metrics_of, spec
from superbench.methods import METHODS
from superbench.metrics import Metric

_SETTING = ["method", "params", "k", "m", "level"]
_RANK = {name: rank for rank, name in enumerate(METHODS)}


class Contender(NamedTuple):
    """A method with one choice of parameters: one curve in a figure."""

    method: str
    params: str
    title: str

    @property
    def spec(self) -> str:
        return spec(self.method, self.params)

    @property
    def label(self) -> str:
        return f"{self.title} ({self.params.replace(':', ', ')})" if self.params else self.title


class Mark(NamedTuple):
    symbol: str
    meaning: str


INCOMPLETE = Mark(
    "!", "Incomplete: over fewer images than the rest, so not comparable (see --common-images)."
)
ORACLE = Mark("†", "Oracle: it was given the ground truth, so it is never counted as best.")
SEEN = Mark("‡", "A learned part was trained on some of these images.")
MARKS = (INCOMPLETE, ORACLE, SEEN)


@dataclass(frozen=True)
class Point:
    """One contender at one K, M and level of degradation. `index` is its place in `Scores.values`."""

    index: int
    contender: Contender
    k: int
    m: float
    level: float
    images: int
    errors: int
    marks: frozenset[Mark]

    @property
    def distance_from_default(self) -> float:
        """How far M is from 1, on a logarithmic scale."""
        return 0.0 if math.isnan(self.m) else abs(math.log(self.m))


class Scores:
    """The rows of one data set under one protocol. Failed and missing rows hold NaN."""

    def __init__(self, rows: pd.DataFrame) -> None:
        image, names = pd.factorize(rows["image"], sort=True)
        setting = rows.groupby(_SETTING, dropna=False).ngroup().to_numpy()
        ok = (rows["status"] == "ok").to_numpy()
        metrics = metrics_of(rows)
        self.condition = Condition(*rows.iloc[0][list(Condition._fields)])
        self.notes: list[str] = rows.attrs.get("notes", [])
        self.columns = ["n", *metrics, "seconds"]
        self.images: list[str] = list(names)
        self.splits: list[str] = sorted(rows["split"].unique())
        self.values = np.full((len(names), setting.max() + 1, len(self.columns)), np.nan)
        self.values[image[ok], setting[ok]] = rows[self.columns].to_numpy(float)[ok]
        self.means = mean_over_images(self.values)
        self.metrics = {name: metric for name, metric in metrics.items() if self.images_with(name)}
        self.points = sorted(self._points(rows, setting, ok), key=_table_order)

    @property
    def extent(self) -> str:
        """Which images the means are over, such as "200 test images"."""
        splits = "" if self.splits == ["all"] else " + ".join(self.splits) + " "
        return f"{len(self.images)} {splits}image{'s' * (len(self.images) != 1)}"

    def images_with(self, column: str) -> int:
        return int(np.isfinite(self.values[..., self.columns.index(column)]).any(axis=1).sum())

    def mean(self, point: Point, column: str) -> float:
        return float(self.means[point.index, self.columns.index(column)])

    def per_image(self, point: Point, column: str) -> Floats:
        return self.values[:, point.index, self.columns.index(column)]

    def _points(
        self, rows: pd.DataFrame, setting: NDArray[np.integer], ok: NDArray[np.bool_]
    ) -> Iterable[Point]:
        def count(flags: ArrayLike) -> NDArray[np.int_]:
            return np.bincount(setting, np.asarray(flags, float)).astype(int)

        scored, errors = count(ok), count(~ok)
        flagged = {
            INCOMPLETE: (scored < len(self.images)) | self._has_gaps(),
            ORACLE: count(rows["oracle"]) > 0,
            SEEN: count(rows["seen_in_training"]) > 0,
        }
        first = rows.iloc[np.unique(setting, return_index=True)[1]]
        titles = _distinct_titles(dict(zip(first["method"], first["title"], strict=True)))
        for index, (method, params, k, m, level) in enumerate(first[_SETTING].itertuples(index=False)):
            marks = frozenset(mark for mark in MARKS if flagged[mark][index])
            contender = Contender(method, params, titles[method])
            yield Point(index, contender, k, m, level, int(scored[index]), int(errors[index]), marks)

    def _has_gaps(self) -> NDArray[np.bool_]:
        """Which settings have a metric on some images, but lack it on one where another setting has it."""
        defined = np.isfinite(self.values[..., : self.columns.index("seconds")])
        lacking = defined.any(axis=1, keepdims=True) & ~defined
        return (lacking.any(axis=0) & defined.any(axis=0)).sum(axis=-1) > 0


def score_conditions(frame: pd.DataFrame) -> dict[Condition, Scores]:
    return {condition: Scores(rows) for condition, rows in conditions(frame)}


def grouped[Key: Hashable](points: Iterable[Point], key: Callable[[Point], Key]) -> dict[Key, list[Point]]:
    """The points by a key, in their order."""
    groups = defaultdict(list)
    for point in points:
        groups[key(point)].append(point)
    return dict(groups)


def by_k(points: Iterable[Point]) -> dict[int, list[Point]]:
    return dict(sorted(grouped(points, lambda point: point.k).items()))


def by_contender(points: Iterable[Point]) -> dict[Contender, list[Point]]:
    return grouped(points, lambda point: point.contender)


def at_one_m(points: list[Point]) -> list[Point]:
    """A contender's points at the M that has the most of them; among equals, the M nearest to 1."""
    groups = grouped(points, lambda point: repr(point.m)).values()
    return min(groups, key=lambda group: (-len(group), group[0].distance_from_default))


def marks_of(points: Iterable[Point]) -> frozenset[Mark]:
    return frozenset(mark for point in points for mark in point.marks)


def marked(label: str, marks: frozenset[Mark]) -> str:
    return f"{label} {''.join(mark.symbol for mark in MARKS if mark in marks)}".rstrip()


def explain_marks(marks: frozenset[Mark]) -> list[str]:
    return [f"{mark.symbol} {mark.meaning}" for mark in MARKS if mark in marks]


def heading(name: str, metric: Metric) -> str:
    """A metric's name, with an arrow toward better."""
    return name + "↓↑"[metric.higher_is_better]


def _distinct_titles(titles: dict[str, str]) -> dict[str, str]:
    """Methods that share a title go by their names."""
    uses = Counter(titles.values())
    return {method: title if title and uses[title] == 1 else method for method, title in titles.items()}


def _table_order(point: Point) -> tuple[object, ...]:
    """Users' methods, then ours as the registry lists them; numbers in parameters sort by value."""
    method, params, _ = point.contender
    values = [
        (name, _as_number(value), value) for name, _, value in (p.partition("=") for p in params.split(":"))
    ]
    return _RANK.get(method, -1), method, values, point.k, point.m, point.level


def _as_number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.inf
