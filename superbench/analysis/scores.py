"""Rows rearranged as images × settings × columns, which every table and figure starts from."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from superbench.analysis.bootstrap import mean_over_images
from superbench.analysis.selection import spec
from superbench.methods import METHODS
from superbench.metrics import METRICS

COLUMNS = ("n", *METRICS, "seconds")
_SETTING = ["method", "params", "k", "m", "level"]
_RANK = {name: rank for rank, name in enumerate(METHODS)}

Key = TypeVar("Key", bound=Hashable)


class Variant(NamedTuple):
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
class Entry:
    """One variant at one K, M and level of degradation. `index` is its place in `Scores.values`."""

    index: int
    variant: Variant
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
        self.images: list[str] = list(names)
        self.splits: list[str] = sorted(rows["split"].unique())
        self.values = np.full((len(names), setting.max() + 1, len(COLUMNS)), np.nan)
        self.values[image[ok], setting[ok]] = rows[list(COLUMNS)].to_numpy(float)[ok]
        self.means = mean_over_images(self.values)
        self.entries = sorted(self._entries(rows, setting, ok), key=_table_order)

    @property
    def extent(self) -> str:
        """Which images the means are over, such as "200 test images"."""
        splits = "" if self.splits == ["all"] else " + ".join(self.splits) + " "
        return f"{len(self.images)} {splits}image{'s' * (len(self.images) != 1)}"

    @property
    def metrics(self) -> list[str]:
        """The metrics that have any value."""
        return [name for name in METRICS if self.images_with(name)]

    def images_with(self, column: str) -> int:
        return int(np.isfinite(self.values[..., COLUMNS.index(column)]).any(axis=1).sum())

    def mean(self, entry: Entry, column: str) -> float:
        return float(self.means[entry.index, COLUMNS.index(column)])

    def _entries(self, rows: pd.DataFrame, setting: np.ndarray, ok: np.ndarray) -> Iterable[Entry]:
        def count(flags: Any) -> np.ndarray:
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
            variant = Variant(method, params, titles[method])
            yield Entry(index, variant, k, m, level, int(scored[index]), int(errors[index]), marks)

    def _has_gaps(self) -> np.ndarray:
        """Which settings have a metric on some images, but lack it on one where another setting has it."""
        defined = np.isfinite(self.values[..., : COLUMNS.index("seconds")])
        lacking = defined.any(axis=1, keepdims=True) & ~defined
        return (lacking.any(axis=0) & defined.any(axis=0)).sum(axis=-1) > 0


def grouped[Key: Hashable](entries: Iterable[Entry], key: Callable[[Entry], Key]) -> dict[Key, list[Entry]]:
    """The entries by a key, in their order."""
    groups = defaultdict(list)
    for entry in entries:
        groups[key(entry)].append(entry)
    return dict(groups)


def by_k(entries: Iterable[Entry]) -> dict[int, list[Entry]]:
    return dict(sorted(grouped(entries, lambda entry: entry.k).items()))


def by_variant(entries: Iterable[Entry]) -> dict[Variant, list[Entry]]:
    return grouped(entries, lambda entry: entry.variant)


def at_one_m(entries: list[Entry]) -> list[Entry]:
    """A variant's entries at the M that has the most of them; among equals, the M nearest to 1."""
    groups = grouped(entries, lambda entry: repr(entry.m)).values()
    return min(groups, key=lambda group: (-len(group), group[0].distance_from_default))


def marks_of(entries: Iterable[Entry]) -> frozenset[Mark]:
    return frozenset(mark for entry in entries for mark in entry.marks)


def marked(label: str, marks: frozenset[Mark]) -> str:
    return f"{label} {''.join(mark.symbol for mark in MARKS if mark in marks)}".rstrip()


def explain_marks(marks: frozenset[Mark]) -> list[str]:
    return [f"{mark.symbol} {mark.meaning}" for mark in MARKS if mark in marks]


def heading(column: str) -> str:
    """A column's name, with an arrow toward better if it is a metric."""
    return column + "↓↑"[METRICS[column].higher_is_better] if column in METRICS else column


def _distinct_titles(titles: dict[str, str]) -> dict[str, str]:
    """Methods that share a title go by their names."""
    uses = Counter(titles.values())
    return {method: title if title and uses[title] == 1 else method for method, title in titles.items()}


def _table_order(entry: Entry) -> tuple[Any, ...]:
    """Users' methods, then ours as the registry lists them; numbers in parameters sort by value."""
    method, params, _ = entry.variant
    values = [
        (name, _as_number(value), value) for name, _, value in (p.partition("=") for p in params.split(":"))
    ]
    return _RANK.get(method, -1), method, values, entry.k, entry.m, entry.level


def _as_number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.inf
