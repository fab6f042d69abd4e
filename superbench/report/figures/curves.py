"""What each figure shows, as numbers. `drawing` draws them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import pandas as pd

from superbench.analysis.marks import INCOMPLETE, explain_marks, marked
from superbench.analysis.scores import Contender, Point, Scores, at_one_m, by_contender, by_k, marks_of
from superbench.analysis.selection import Condition, conditions, file_stem
from superbench.metrics import METRICS
from superbench.report.figures.styles import Style, assign_styles

_REGULARITY = ("CO", "CD", "SRC")
_LEVELS = {
    "gaussian": "Noise σ, on 0–1",
    "salt-pepper": "Share of salt and pepper",
    "blur": "Blur σ, in pixels",
}
_AXES = {"n": "Superpixels obtained", "seconds": "Seconds per image"}


@dataclass(frozen=True)
class Curve:
    """A variant's points, in the order of their line. Each maps k, m, level and the columns to numbers."""

    contender: Contender
    label: str
    style: Style
    points: list[dict[str, float]]


@dataclass(frozen=True)
class Figure:
    """Panels that share their curves and the column `x`, one for each of `ys`."""

    name: str
    condition: Condition
    title: str
    x: str
    ys: list[str]
    curves: list[Curve]
    notes: list[str]

    def axis_label(self, column: str) -> str:
        if column in METRICS:
            # An arrow would point sideways on a vertical axis.
            return f"{column} ({'higher' if METRICS[column].higher_is_better else 'lower'} is better)"
        degradation = self.condition.degradation
        return _LEVELS.get(degradation, degradation) if column == "level" else _AXES[column]

    def is_logarithmic(self, column: str) -> bool:
        """Times are, when they span more than a factor of ten."""
        values = [
            point[column] for curve in self.curves for point in curve.points if not math.isnan(point[column])
        ]
        return column == "seconds" and max(values, default=0) > 10 * min(values, default=0) > 0

    def panels(self) -> list[Figure]:
        """Each panel as a figure of its own."""
        return [replace(self, name=f"{self.name}-{y.lower()}", ys=[y]) for y in self.ys]

    def numbers(self) -> pd.DataFrame:
        where = self.condition._asdict()
        return pd.DataFrame(
            [
                where | dict(zip(("method", "params", "title"), curve.contender, strict=False)) | point
                for curve in self.curves
                for point in curve.points
            ]
        )


def build_figures(frame: pd.DataFrame) -> list[Figure]:
    """Every figure that the rows can fill. A degradation with several levels is drawn over its level only."""
    groups = dict(conditions(frame))
    scored = {condition: Scores(rows) for condition, rows in groups.items()}
    styles = assign_styles(entry.contender for scores in scored.values() for entry in scores.points)
    figures: list[Figure] = []
    for family in dict.fromkeys(condition._replace(level=0.0) for condition in groups):
        members = [condition for condition in groups if condition._replace(level=0.0) == family]
        rows = _with_undegraded(pd.concat([groups[member] for member in members]), groups.get(_clean(family)))
        if family.degradation and rows["level"].nunique() > 1:
            figures += _Drafter(family, Scores(rows), styles).over_level()
        else:
            drafter = _Drafter(members[0], scored[members[0]], styles)
            figures += [*drafter.over_m(), *drafter.over_count()]
    return [figure for figure in figures if figure.curves and figure.ys]


def _clean(condition: Condition) -> Condition:
    return condition._replace(degradation="", level=0.0)


def _with_undegraded(rows: pd.DataFrame, clean: pd.DataFrame | None) -> pd.DataFrame:
    """Add level 0 for the same settings and images, where it was run."""
    if clean is None or (rows["level"] == 0).any():
        return rows
    settings = rows[["method", "params", "k", "m"]].drop_duplicates()
    return pd.concat([clean[clean["image"].isin(rows["image"].unique())].merge(settings), rows])


@dataclass(frozen=True)
class _Drafter:
    condition: Condition
    scores: Scores
    styles: dict[Contender, Style]

    def over_m(self) -> Iterator[Figure]:
        """Regularity against recall, for each K at which M was swept (or each K, if it never was)."""
        x = "BR" if "BR" in self.scores.metrics else "EV"
        if x not in self.scores.metrics:
            return
        at_k = {k: list(by_contender(entries).values()) for k, entries in by_k(self._entries()).items()}
        swept = {k: curves for k, curves in at_k.items() if max(map(len, curves)) > 1}
        for k, curves in (swept or at_k).items():
            yield self._figure(f"k{k}-{x.lower()}", f"K = {k}, along M", x, list(_REGULARITY), curves)

    def over_count(self) -> Iterator[Figure]:
        curves = [at_one_m(entries) for entries in by_contender(self._entries()).values()]
        ys = [*self.scores.metrics, *["seconds"] * bool(self.scores.images_with("seconds"))]
        yield self._figure("count", "along K", "n", ys, curves)

    def over_level(self) -> Iterator[Figure]:
        for k, entries in by_k(self._entries()).items():
            curves = [at_one_m(own) for own in by_contender(entries).values()]
            yield self._figure(f"k{k}-level", f"K = {k}", "level", [*self.scores.metrics, "n"], curves)

    def _entries(self) -> list[Point]:
        return [entry for entry in self.scores.points if entry.images]

    def _figure(self, name: str, subject: str, x: str, ys: list[str], curves: list[list[Point]]) -> Figure:
        condition = self.condition
        level = f"{condition.level:g}" if condition.level else ""
        data = condition.dataset if x == "level" else condition.data
        variants = by_contender(self.scores.points)
        failed = [
            variant.label for variant, own in variants.items() if not any(entry.images for entry in own)
        ]
        return Figure(
            name=file_stem(
                condition.dataset, condition.protocol, condition.degradation, level, *name.split("-")
            ),
            condition=condition,
            title=f"{data}, {subject} ({self.scores.extent}, {condition.scoring})",
            x=x,
            ys=ys,
            curves=[self._curve(entries, name_m=x not in METRICS) for entries in curves],
            notes=explain_marks(marks_of(entry for curve in curves for entry in curve))
            + [f"Failed on every image: {', '.join(failed)}."] * bool(failed),
        )

    def _curve(self, entries: list[Point], name_m: bool) -> Curve:
        first = entries[0]
        label = first.contender.label + f", M = {first.m:g}" * (name_m and first.distance_from_default > 0)
        points = [
            {
                "k": entry.k,
                "m": entry.m,
                "level": entry.level,
                **{column: self.scores.mean(entry, column) for column in self.scores.columns},
                "images": entry.images,
                "complete": INCOMPLETE not in entry.marks,
            }
            for entry in entries
        ]
        return Curve(first.contender, marked(label, marks_of(entries)), self.styles[first.contender], points)
