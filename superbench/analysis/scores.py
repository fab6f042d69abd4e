"""Rows rearranged as images × settings × columns, which every table and figure starts from."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from superbench.analysis.estimates import Estimate, Floats, estimate_means, mean_over_images
from superbench.analysis.marks import IMPORTED, INCOMPLETE, INVALID, ORACLE, PARTIAL, SEEN, Mark
from superbench.analysis.presentation import Contender, Lineup, Presentation, chosen_columns
from superbench.analysis.rules import EXCESS, PlainGrid, broken_rules
from superbench.analysis.selection import (
    Condition,
    conditions,
    group_numbers,
    image_weights,
    metrics_of,
    numbers,
    with_one_kind_of_seed,
)
from superbench.metrics import Metric
from superbench.store.grid import GRID_COLUMNS

_SETTING = ["method", "params", "k", "m", "level"]
# Stutz's summary scores, each a mean along the count of a metric's distance from perfect.
SUMMARIES = {"AMR": "BR", "AUE": "UE", "AUV": "EV"}


@dataclass(frozen=True)
class Point:
    """One contender at one K, M and level of degradation. `index` is its place in `Scores.values`.

    A `shipped` point is from `reference`. A `background` one is there to complete a curve, and is no row of a
    table by itself.
    """

    index: int
    contender: Contender
    k: int
    m: float
    level: float
    images: int
    errors: int
    marks: frozenset[Mark]
    partial: frozenset[str] = frozenset()  # The metrics that it lacks on images where a rival has them.
    seeds: int = 1
    random: bool = False
    shipped: bool = False
    background: bool = False

    @property
    def distance_from_default(self) -> float:
        """How far M is from 1, on a logarithmic scale."""
        return 0.0 if math.isnan(self.m) else abs(math.log(self.m))

    @property
    def competes(self) -> bool:
        """Whether it may win."""
        return not self.marks & (INVALID | {INCOMPLETE, ORACLE})


class Scores:
    """The rows of one data set under one protocol. Failed and missing rows hold NaN.

    `values` are means over seeds, and `deviations` how `means` vary from seed to seed. `metrics` are those
    with any value, `undefined` the rest, and `shown` the columns that a table has.
    """

    def __init__(
        self,
        rows: pd.DataFrame,
        presentation: Presentation | None = None,
        lineup: Lineup | None = None,
        excess: float = EXCESS,
    ) -> None:
        self.presentation = presentation or Presentation()
        self.notes: list[str] = rows.attrs.get("notes", [])
        self.provenance: dict[str, str] = rows.attrs.get("provenance", {})
        self.condition = Condition(*rows.iloc[0][list(Condition._fields)])
        metrics = metrics_of(rows)
        self.columns = ["n", "pieces", *metrics, "seconds"]
        rows = with_one_kind_of_seed(rows, _SETTING)
        image, names = pd.factorize(rows["image"], sort=True)
        setting, firsts = group_numbers(rows, _SETTING)
        first, ok = rows.iloc[firsts], (rows["status"] == "ok").to_numpy()
        self.lineup = lineup or line_up(first, self.presentation)
        self.images: list[str] = names.tolist()
        self.splits: list[str] = sorted(rows["split"].unique())
        self.annotators = np.zeros(len(names))
        np.fmax.at(self.annotators, image, numbers(rows, "annotators"))
        self.weights = image_weights(self.condition.protocol, self.annotators)

        repeat, starts = group_numbers(rows, ["seed"] * ("seed" in rows), within=setting)
        owner, seeds = setting[starts], np.bincount(setting[starts])
        places = np.where(ok, image * len(owner) + repeat, -1)  # Error rows land in a spare place.

        def arranged(columns: list[str]) -> Floats:
            """Images × (setting and seed) × columns."""
            values = np.full((len(columns), len(names) * len(owner) + 1), np.nan)
            for own, column in zip(values, columns, strict=True):
                own[places] = numbers(rows, column)
            return np.moveaxis(values[:, :-1].reshape(-1, len(names), len(owner)), 0, -1)

        by_seed = arranged(self.columns)
        self.values = _over_seeds(by_seed, seeds)
        self.means = mean_over_images(self.values, self.weights)
        self.deviations = np.zeros_like(self.means)
        if seeds.max() > 1:
            spread = pd.DataFrame(mean_over_images(by_seed, self.weights)).groupby(owner).std().to_numpy()
            self.deviations = np.where(spread > 1e-12, spread, 0.0)
        self._defined = np.isfinite(self.values).any(axis=1).sum(axis=0)
        self.metrics = {name: metric for name, metric in metrics.items() if self.images_with(name)}
        self.undefined = {name: metric for name, metric in metrics.items() if name not in self.metrics}

        plain = _over_seeds(arranged([*GRID_COLUMNS.values()]), seeds)
        self.specks = np.nan_to_num(_over_seeds(arranged(["specks"]), seeds)[..., 0])
        self.grid, broken = self._judged(first, plain, excess)
        scored = np.minimum.reduceat(np.bincount(repeat, ok).astype(int), np.cumsum(seeds) - seeds)
        gaps = np.logical_or.reduceat(_gaps(by_seed[..., 2:-1]), np.cumsum(seeds) - seeds)
        gaps[scored < len(names)] = False  # Those are incomplete altogether.
        partial = [frozenset(compress(metrics, own)) for own in gaps.tolist()]
        self.points = sorted(
            self._points(rows, first, setting, scored, seeds, partial, broken),
            key=lambda p: (self.lineup.places[p.contender[:2]], p.k, p.m if p.m > 0 else 0, p.level),
        )

    @property
    def extent(self) -> str:
        """Which images the means are over, such as "200 test images"."""
        splits = "" if self.splits == ["all"] else " + ".join(self.splits) + " "
        return f"{len(self.images)} {splits}image{'s' * (len(self.images) != 1)}"

    @property
    def annotated(self) -> bool:
        return bool(self.annotators.any() or self.images_with("ASA"))

    @property
    def chosen(self) -> list[str]:
        """The columns that the user asked for, if any."""
        return chosen_columns(self.presentation.columns, [*self.columns, *SUMMARIES])

    @property
    def shown(self) -> list[str]:
        """The count and any extra pieces are always shown, since every score depends on them."""
        # A metric that annotated images leave undefined keeps its column. Older rows record no annotators.
        usual = [
            c for c in self.columns[2:] if self.images_with(c) or (c != "seconds" and self.annotators.any())
        ]
        chosen = [name for name in self.chosen if name in self.columns] if self.chosen else usual
        counts = ["n", *["pieces"] * any(self.mean(p, "pieces") > 0 for p in self.points)]
        return [*(name for name in counts if name not in chosen), *chosen]

    def images_with(self, column: str) -> int:
        return int(self._defined[self.columns.index(column)]) if column in self.columns else 0

    def mean(self, point: Point, column: str) -> float:
        return float(self.means[point.index, self.columns.index(column)])

    def per_image(self, point: Point, column: str) -> Floats:
        return self.column(column)[:, point.index]

    def column(self, name: str) -> Floats:
        """Images × settings."""
        if name not in self.columns:
            return np.full(self.values.shape[:2], np.nan)
        return self.values[..., self.columns.index(name)]

    def estimate(self, points: Sequence[Point]) -> Estimate:
        """The means of these points, as points × columns."""
        indices = [point.index for point in points]
        scatter = self.deviations[indices] ** 2 / np.array([[point.seeds] for point in points])
        estimate = estimate_means(self.values[:, indices], self.weights)
        return replace(estimate, values=self.means[indices], scatter=scatter)

    def _judged(
        self, first: pd.DataFrame, plain: Floats, excess: float
    ) -> tuple[PlainGrid, list[frozenset[Mark]]]:
        """Rows that lack the grid's scores take them from other rows, or from the method `grid` itself."""
        ks, is_grid = first["k"].to_numpy(), (first["method"] == "grid").to_numpy()
        own = {name: self.column(name) for name in GRID_COLUMNS}
        known = dict(zip(GRID_COLUMNS, np.moveaxis(plain, -1, 0), strict=True))
        grid = PlainGrid(
            ks, {name: np.where(is_grid & np.isnan(v), own[name], v) for name, v in known.items()}
        )
        distinct, places = np.unique(ks, return_inverse=True)
        for name, values in known.items():
            lent = np.stack([grid.at(name, k) for k in distinct], axis=1)[:, places]
            known[name] = np.where(np.isnan(values), lent, values)
        return grid, broken_rules(
            (self.column("n") + self.column("pieces")) / ks,
            self.specks / ks,
            own,
            known,
            self.weights,
            excess,
        )

    def _points(
        self,
        rows: pd.DataFrame,
        first: pd.DataFrame,
        setting: NDArray[np.intp],
        scored: NDArray[np.int_],
        seeds: NDArray[np.intp],
        partial: list[frozenset[str]],
        broken: list[frozenset[Mark]],
    ) -> Iterator[Point]:
        def count(flags: ArrayLike) -> NDArray[np.int_]:
            return np.bincount(setting, np.asarray(flags, float)).astype(int)

        def share(column: str) -> Floats:
            return count(numbers(rows, column) > 0) / sizes

        sizes, errors = np.bincount(setting), count(rows["status"] != "ok")
        flagged = {
            INCOMPLETE: scored < len(self.images),
            PARTIAL: np.array(list(map(bool, partial))),
            ORACLE: share("oracle") > 0,
            SEEN: share("seen_in_training") > 0,
            IMPORTED: (
                (first["identity"] == "imported") & first["method"].isin(list(self.provenance))
            ).to_numpy(),
        }
        traits = {
            "random": share("random") > 0,
            **{name: share(name) == 1 for name in ("shipped", "background")},
        }
        for index, (method, params, k, m, level) in enumerate(first[_SETTING].itertuples(index=False)):
            yield Point(
                index,
                self.lineup.contenders[method, params],
                k,
                m,
                level,
                int(scored[index]),
                int(errors[index]),
                broken[index].union(mark for mark, flags in flagged.items() if flags[index]),
                partial[index],
                int(seeds[index]),
                **{name: bool(flags[index]) for name, flags in traits.items()},
            )


def _over_seeds(values: Floats, seeds: NDArray[np.intp]) -> Floats:
    """The mean of each setting's seeds, which lie side by side."""
    if seeds.max() == 1:
        return values
    defined, starts = np.isfinite(values), np.cumsum(seeds) - seeds
    with np.errstate(invalid="ignore"):
        return np.add.reduceat(np.where(defined, values, 0), starts, 1) / np.add.reduceat(
            defined * 1.0, starts, 1
        )


def _gaps(values: Floats) -> NDArray[np.bool_]:
    """Settings × metrics: it has the metric on some images, but not on one where another setting has it."""
    defined = np.isfinite(values)
    lacking = defined.any(axis=1, keepdims=True) & ~defined
    return lacking.any(axis=0) & defined.any(axis=0)


def line_up(rows: pd.DataFrame, presentation: Presentation) -> Lineup:
    first = rows.iloc[group_numbers(rows, ["method", "params"])[1]]
    found = first.reindex(columns=["method", "params", "title", "source"], fill_value="")
    return Lineup(found.itertuples(index=False, name=None), presentation, metrics_of(rows))


def score_conditions(
    frame: pd.DataFrame, presentation: Presentation | None = None
) -> dict[Condition, Scores]:
    """The scores under each condition. A contender has the same name and place in all of them."""
    lineup = line_up(frame, presentation or Presentation())
    return {condition: Scores(rows, presentation, lineup) for condition, rows in conditions(frame)}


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


def curves_along_k(points: Iterable[Point]) -> list[list[Point]]:
    """A curve for each contender and M.

    `tune` picks other parameters and another M at each K. So where a method, or else a contender, has one
    point at each K, those points are one curve, and share one contender.
    """

    def is_one_curve(own: list[Point]) -> bool:
        return len(by_k(own)) == len(own)

    curves = []
    for method in grouped(points, lambda point: point.contender.method).values():
        contenders = by_contender(method)
        if len(contenders) > 1 and is_one_curve(method):
            tuned = method[0].contender._replace(params="tuned per K", alias="")
            curves.append([replace(point, contender=tuned) for point in sorted(method, key=lambda p: p.k)])
            continue
        for own in contenders.values():
            curves += [own] if is_one_curve(own) else grouped(own, lambda point: repr(point.m)).values()
    return curves


def at_one_m(points: list[Point]) -> list[Point]:
    """A contender's points at the M that has the most of them; among equals, the M nearest to 1."""
    groups = grouped(points, lambda point: repr(point.m)).values()
    return min(groups, key=lambda group: (-len(group), group[0].distance_from_default))


def marks_of(points: Iterable[Point]) -> frozenset[Mark]:
    return frozenset(mark for point in points for mark in point.marks)


def heading(name: str, metric: Metric) -> str:
    """A metric's name, with an arrow toward better."""
    return name + "↓↑"[metric.higher_is_better]
