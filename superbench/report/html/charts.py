"""The geometry of a figure's panels, for the report to draw as SVG."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from matplotlib.markers import MarkerStyle
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Affine2D

from superbench.report.figures.curves import Curve, Figure, log_ticks

# The size of a panel, and the edges of the area inside its axes.
FRAME = {"width": 380, "height": 300, "left": 62, "right": 368, "top": 10, "bottom": 256}
_MARKER_SIZE = 7.5


class Dot(NamedTuple):
    x: float
    y: float
    hint: str


class Axis(NamedTuple):
    label: str
    ticks: list[tuple[float, str]]
    place: Callable[[float], float]


@dataclass(frozen=True)
class Chart:
    """One panel, in pixels. `dots` has a list for each of the figure's curves."""

    x: Axis
    y: Axis
    dots: list[list[Dot]]


def charts(figure: Figure) -> list[Chart]:
    return [chart for column in figure.ys if (chart := _chart(figure, column))]


@cache
def marker_outline(marker: str) -> str:
    """A matplotlib marker as the points of an SVG polygon about the origin."""
    style = MarkerStyle(marker)
    size = _MARKER_SIZE * (1.5 if marker == "*" else 1)
    # Curves are flattened to the nearest unit, so the marker is first made large.
    corners = (
        np.asarray(style.get_path().to_polygons(style.get_transform() + Affine2D().scale(40))[0]) * size / 40
    )
    return " ".join(f"{x:.1f},{-y:.1f}" for x, y in corners)


def _chart(figure: Figure, column: str) -> Chart | None:
    known = [[p for p in curve.points if math.isfinite(p[figure.x] + p[column])] for curve in figure.curves]
    everything = [point for points in known for point in points]
    if not everything:
        return None
    x = _axis(figure, figure.x, [point[figure.x] for point in everything], FRAME["left"], FRAME["right"])
    y = _axis(figure, column, [point[column] for point in everything], FRAME["bottom"], FRAME["top"])
    dots = [
        [Dot(x.place(p[figure.x]), y.place(p[column]), _hint(curve, p, figure.x, column)) for p in points]
        for curve, points in zip(figure.curves, known, strict=True)
    ]
    return Chart(x, y, dots)


def _axis(figure: Figure, column: str, values: list[float], start: float, end: float) -> Axis:
    logarithmic = figure.is_logarithmic(column)
    scale = math.log10 if logarithmic else float
    low, high = scale(min(values)), scale(max(values))
    room = (high - low) * 0.05 or abs(high) * 0.05 or 0.05
    low, high = low - room, high + room

    def place(value: float) -> float:
        return round(start + (scale(value) - low) / (high - low) * (end - start), 1)

    if logarithmic:
        ticks = log_ticks(10**low, 10**high)
    else:
        steps = MaxNLocator(6, steps=[1, 2, 5, 10], min_n_ticks=1).tick_values(low, high)
        ticks = [round(step, 12) + 0.0 for step in steps if low <= step <= high]
    return Axis(figure.axis_label(column), [(place(tick), f"{tick:g}") for tick in ticks], place)


def _hint(curve: Curve, point: dict[str, float], x: str, y: str) -> str:
    setting = f"K = {point['k']}" + f", M = {point['m']:g}" * math.isfinite(point["m"])
    values = (
        f"{column} = {point[column]:{'.1f' if column == 'n' else '.4g'}}"
        for column in dict.fromkeys((x, y, "n"))
    )
    return "\n".join([curve.label, setting, *values])
