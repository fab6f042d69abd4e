"""What a figure of curves shows. `curves` drafts it from scores, and `drawing` draws it."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from superbench.analysis.estimates import Floats
from superbench.analysis.marks import INCOMPLETE, in_order
from superbench.analysis.scores import Point, Scores
from superbench.analysis.selection import Condition, file_stem
from superbench.report.figures.styles import Style

type Range = tuple[float, float]

SETTING_AXES = ("k", "m", "level")
_AXES = {
    "n": "Superpixels obtained",
    "k": "Superpixels requested",
    "m": "M",
    "seconds": "Seconds per image",
    "pieces": "Extra pieces per image",
}
_LEVELS = {
    "gaussian": "Noise σ, on 0–1",
    "salt-pepper": "Share of salt and pepper",
    "blur": "Blur σ, in pixels",
}
# An axis is logarithmic when its largest value is over so many times its smallest.
_LOGARITHMIC_FROM = {"seconds": 10, "m": 5, "n": 40, "k": 40}


class AxisPair(NamedTuple):
    """The columns on a pair of axes, and their ranges if these are not to fit the curves."""

    x: str
    y: str
    x_range: Range | None = None
    y_range: Range | None = None


@dataclass(frozen=True)
class Curve:
    """Points in the order of their line. `name` is the same in every figure, whatever the label."""

    name: str
    label: str
    style: Style
    points: list[Point]


@dataclass(frozen=True)
class Figure:
    """Panels that share their curves."""

    name: str
    condition: Condition
    title: str
    scores: Scores
    panels: list[AxisPair]
    curves: list[Curve]
    notes: list[str]

    def values(self, curve: Curve, column: str) -> Floats:
        return column_of(self.scores, curve.points, column)

    def axis_label(self, column: str) -> str:
        if metric := self.scores.metrics.get(column):
            # An arrow would point sideways on a vertical axis.
            return f"{column} ({'higher' if metric.higher_is_better else 'lower'} is better)"
        degradation = self.condition.degradation
        return _LEVELS.get(degradation, degradation) if column == "level" else _AXES[column]

    def is_logarithmic(self, column: str) -> bool:
        if column not in _LOGARITHMIC_FROM:
            return False
        values = np.concatenate([self.values(curve, column) for curve in self.curves])
        return bool(np.nanmax(values) > _LOGARITHMIC_FROM[column] * np.nanmin(values) > 0)

    def separated(self) -> list[Figure]:
        """Each panel as a figure of its own."""
        if len(self.panels) == 1:
            return [self]
        return [
            replace(self, name=file_stem(*self.name.split("-"), panel.y.lower()), panels=[panel])
            for panel in self.panels
        ]

    def numbers(self) -> pd.DataFrame:
        return pd.DataFrame(
            self.condition._asdict()
            | {
                "method": point.contender.method,
                "params": point.contender.params,
                "title": point.contender.title,
            }
            | {column: getattr(point, column) for column in SETTING_AXES}
            | {column: self.scores.mean(point, column) for column in self.scores.columns}
            | {"images": point.images, "seeds": point.seeds, "complete": INCOMPLETE not in point.marks}
            | {"competes": point.competes, "marks": "; ".join(mark.name for mark in in_order(point.marks))}
            for curve in self.curves
            for point in curve.points
        )


def column_of(scores: Scores, points: list[Point], column: str) -> Floats:
    """A part of the points' settings, or their means."""
    if column in SETTING_AXES:
        return np.array([getattr(point, column) for point in points], float)
    return scores.means[[point.index for point in points], scores.columns.index(column)]
