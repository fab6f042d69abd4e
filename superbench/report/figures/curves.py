"""Drafts figures from scores: the standard ones, or one with the axes that a user chose."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Literal

import numpy as np
import pandas as pd

from superbench.analysis.marks import explain_marks, marked
from superbench.analysis.scores import Point, Scores, at_one_m, by_contender, by_k, curves_along_k, marks_of
from superbench.analysis.selection import Condition, conditions, file_stem
from superbench.errors import InputError
from superbench.report.figures.figure import SETTING_AXES, AxisPair, Curve, Figure, column_of
from superbench.report.figures.styles import Style, assign_styles, is_known

type Varied = Literal["k", "m", "level"]

_SWEEPS: tuple[Varied, ...] = "level", "m", "k"
_REGULARITY = ("CO", "CD", "SRC")
# What papers on deep superpixels show.
_PAPER = [AxisPair("n", "ASA"), AxisPair("BR", "BP"), AxisPair("n", "CO")]


@dataclass(frozen=True)
class Drafts:
    """The figures that some rows can fill. `scored` holds their conditions."""

    frame: pd.DataFrame
    scored: dict[Condition, Scores]
    colours: Mapping[str, str] = field(default_factory=dict)

    def standard(self, for_paper: bool = True) -> list[Figure]:
        """A degradation with several levels is drawn over its level only.

        Unless they are `for_paper`, the figures hold no panel twice.
        """
        over_level = list(self._over_level())
        families = {drafter.condition for drafter in over_level}
        plain = [one for one in self._each_condition() if one.condition._replace(level=0.0) not in families]
        return _finished(
            chain(
                *(drafter.standard(for_paper) for drafter in plain),
                *(
                    one.along("level", [AxisPair("level", y) for y in (*one.shown, "n")])
                    for one in over_level
                ),
            )
        )

    def chosen(self, panels: list[AxisPair], along: str | None = None) -> list[Figure]:
        """These panels, for each condition that has their columns. Without `along`, the x axes may say."""
        across = {along} if along else {"k" if panel.x == "n" else panel.x for panel in panels}
        sweep = next((name for name in _SWEEPS if name in across), None)
        drafters = list(self._over_level() if sweep == "level" else self._each_condition())
        if not drafters:
            raise InputError("curves along the level need results at several levels of a degradation")
        figures = _finished(figure for drafter in drafters for figure in drafter.chosen(panels, sweep))
        if not figures:
            wanted = ", ".join(f"{panel.y} against {panel.x}" for panel in panels)
            raise InputError(f"there is nothing to plot: no setting has values for {wanted}")
        return figures

    def _each_condition(self) -> Iterator[_Drafter]:
        styles = self._styles()
        return (_Drafter(condition, scores, styles) for condition, scores in self.scored.items())

    def _over_level(self) -> Iterator[_Drafter]:
        """Each degradation with its levels together, and level 0 where the same cases were run undegraded."""
        if not any(condition.degradation for condition in self.scored):
            return
        groups, other = dict(conditions(self.frame)), next(iter(self.scored.values()))
        for family in dict.fromkeys(one._replace(level=0.0) for one in groups if one.degradation):
            rows = pd.concat([rows for one, rows in groups.items() if one._replace(level=0.0) == family])
            clean = groups.get(family._replace(degradation=""))
            if clean is not None and family not in groups:
                settings = rows[["method", "params", "k", "m"]].drop_duplicates()
                rows = pd.concat([clean[clean["image"].isin(rows["image"].unique())].merge(settings), rows])
            if rows["level"].nunique() > 1:
                rows.attrs = self.frame.attrs
                yield _Drafter(family, Scores(rows, other.presentation, other.lineup), self._styles())

    def _styles(self) -> dict[str, Style]:
        contenders = {point.contender for scores in self.scored.values() for point in scores.points}
        # A curve through several choices of parameters takes the style of the method's defaults.
        defaults = {
            one.method: one._replace(params="") for one in sorted(contenders, key=lambda one: one.highlighted)
        }
        return assign_styles(
            {one.spec: one for one in (*defaults.values(), *contenders)}.values(), self.colours
        )


def along_k(points: list[Point]) -> list[list[Point]]:
    """Curves with one point at each K, which `tune` may have given other parameters and M at each.

    Where M was swept, a curve keeps to the M that has the most K, and takes the M nearest to 1 at any other.
    """
    kept = {point.index: point for own in by_contender(points).values() for point in _one_at_each_k(own)}
    return [[kept[point.index] for point in curve] for curve in curves_along_k(kept.values())]


def _one_at_each_k(points: list[Point]) -> list[Point]:
    usual = set(at_one_m(points))
    return [
        min(choices, key=lambda point: (point not in usual, point.distance_from_default))
        for choices in by_k(points).values()
    ]


def own_points(points: list[Point]) -> list[Point]:
    """The points that a figure is about: highlighted ones, or else those of users' methods, or else all."""
    highlighted = [point for point in points if point.contender.highlighted]
    return highlighted or [point for point in points if not is_known(point.contender.method)] or points


def _finished(figures: Iterator[Figure]) -> list[Figure]:
    """Those that show anything, under names that differ even where letter case does not count."""
    uses: Counter[str] = Counter()
    finished = []
    for figure in filter(lambda figure: figure.curves, figures):
        uses[figure.name.lower()] += 1
        number = uses[figure.name.lower()]
        finished.append(replace(figure, name=figure.name + f"-{number}" * (number > 1)))
    return finished


@dataclass(frozen=True)
class _Drafter:
    condition: Condition
    scores: Scores
    styles: dict[str, Style]

    @property
    def points(self) -> list[Point]:
        return [point for point in self.scores.points if point.images]

    @property
    def shown(self) -> list[str]:
        return sorted((name for name in self.scores.shown if name != "n"), key=lambda name: name == "pieces")

    def standard(self, for_paper: bool) -> Iterator[Figure]:
        shown = self.shown
        x = "BR" if "BR" in self.scores.metrics else "EV"
        over_count = [AxisPair("n", y) for y in shown]
        extra = _PAPER * ({"ASA", "BR", "BP", "CO"} <= set(shown))
        if for_paper:
            yield from self.along("k", over_count, "count")
            yield from self.along("k", extra, "paper")
        else:
            yield from self.along("k", list(dict.fromkeys(extra + over_count)), "count")
        yield from self.along("m", [AxisPair(x, y) for y in _REGULARITY if y in shown], x.lower())

    def chosen(self, panels: list[AxisPair], sweep: Varied | None) -> Iterator[Figure]:
        own = own_points(self.points)
        swept_m_only = len(by_k(own)) == 1 and len(own) > len(by_contender(own))
        columns = dict.fromkeys([*(panel.x for panel in panels), *(panel.y for panel in panels)])
        return self.along(sweep or ("m" if swept_m_only else "k"), panels, *map(str.lower, columns))

    def along(self, sweep: Varied, panels: list[AxisPair], *name: str) -> Iterator[Figure]:
        """One figure along K, or one for each K. Along M, a K at which M was swept is preferred."""
        if sweep == "k":
            yield self._figure(name, "along K", sweep, panels, along_k(self.points))
            return
        at_k = {
            k: list(by_contender(points).values())
            for k, points in by_k(self.points).items()
            if not all(point.background for point in points)
        }
        if sweep == "level":
            for k, curves in at_k.items():
                curves = list(map(at_one_m, curves))
                yield self._figure((f"k{k}", *(name or ["level"])), f"K = {k}", sweep, panels, curves)
            return
        swept = {k: curves for k, curves in at_k.items() if max(map(len, curves)) > 1}
        for k, curves in (swept or at_k).items():
            yield self._figure((f"k{k}", *name), f"K = {k}, along M", sweep, panels, curves)

    def _figure(
        self,
        name: tuple[str, ...],
        subject: str,
        sweep: Varied,
        panels: list[AxisPair],
        curves: list[list[Point]],
    ) -> Figure:
        condition, scores = self.condition, self.scores
        panels = [panel for panel in panels if any(self._has(points, panel) for points in curves)]
        drawn = [self._curve(points, sweep) for points in curves]
        lacking = [
            f"Without values for {panel.y} against {panel.x}: {'; '.join(dict.fromkeys(names))}."
            for panel in panels
            if (names := [one.points[0].contender.label for one in drawn if not self._has(one.points, panel)])
        ]
        drawn = [curve for curve in drawn if any(self._has(curve.points, panel) for panel in panels)]
        level = f"{condition.level:g}" if condition.level else ""
        data = condition.dataset if sweep == "level" else condition.data
        return Figure(
            name=file_stem(condition.dataset, condition.protocol, condition.degradation, level, *name),
            condition=condition,
            title=f"{data}, {subject} ({scores.extent}, {condition.scoring})",
            scores=scores,
            panels=panels,
            curves=drawn,
            notes=[*self._notes(drawn), *lacking],
        )

    def _has(self, points: list[Point], panel: AxisPair) -> bool:
        if not {panel.x, panel.y} <= {*SETTING_AXES, *self.scores.columns}:
            return False
        xs, ys = (column_of(self.scores, points, column) for column in (panel.x, panel.y))
        return bool(np.isfinite(xs + ys).any())

    def _notes(self, curves: list[Curve]) -> Iterator[str]:
        points = [point for curve in curves for point in curve.points]
        yield from explain_marks(marks_of(points))
        most = {
            curve.points[0].contender.label: column_of(self.scores, curve.points, "pieces").max()
            for curve in curves
        }
        if broken := [
            f"{label} {count:,.0f}" if count >= 10 else f"{label} {count:.2g}"
            for label, count in most.items()
            if count > 0
        ]:
            yield f"Extra pieces per image, at most: {'; '.join(broken)}."
        if seeded := [curve.label for curve in curves if any(point.seeds > 1 for point in curve.points)]:
            yield f"Means over seeds: {'; '.join(seeded)}."
        everyone = by_contender(self.scores.points)
        if failed := [one.label for one, own in everyone.items() if not any(point.images for point in own)]:
            yield f"Failed on every image: {', '.join(failed)}."

    def _curve(self, points: list[Point], sweep: Varied) -> Curve:
        first = points[0]
        contender, label = first.contender, first.contender.label
        if len(by_contender(points)) > 1:
            contender = contender._replace(params="")
            label = f"{contender.title}, tuned per K"
        elif sweep != "m" and len({repr(point.m) for point in points}) > 1:
            label += ", M per K"
        elif sweep != "m" and first.distance_from_default > 0:
            label += f", M = {first.m:g}"
        return Curve(contender.spec, marked(label, marks_of(points)), self.styles[contender.spec], points)
