"""A figure's panels as SVG for the report, with the values that its script shows on each marker."""

import io
import re
from functools import cache
from xml.etree import ElementTree

import matplotlib
import matplotlib.figure
import numpy as np
from matplotlib.lines import Line2D

from superbench.analysis.marks import marked
from superbench.report.figures.drawing import draw_panel, house_style, line_options
from superbench.report.figures.figure import AxisPair, Curve, Figure
from superbench.report.figures.styles import Style

_PANEL_INCHES = (3.0, 2.45)
_AXES_BOX = (0.19, 0.16, 0.76, 0.81)
_CURVE_ID = re.compile(r"curve(\d+)(-\w+)?")


def panel_svgs(figure: Figure) -> dict[AxisPair, str]:
    """A curve's groups have its number as `data-curve`, and each marker its values as `data-hint`."""
    svgs = {}
    with house_style():
        # Making axes and ticks is slow, so the panels take turns in one pair.
        drawing = matplotlib.figure.Figure(figsize=_PANEL_INCHES)
        axes = drawing.add_axes(_AXES_BOX)
        # Fixed places spare matplotlib from measuring every tick label again.
        axes.xaxis.set_label_coords(0.5, -0.125)
        axes.yaxis.set_label_coords(-0.185, 0.5)
        axes.set_title("", y=1)
        for panel in figure.panels:
            draw_panel(axes, figure, panel)
            drawn = [*axes.lines, *axes.texts]
            for artist in drawn:
                artist.set_clip_on(False)  # The axes fit the curves.
            svgs[panel] = _with_values(_svg(drawing, f"{figure.name} {panel}"), figure, panel)
            for artist in drawn:
                artist.remove()
            axes.set(xscale="linear", yscale="linear")
            axes.relim()
    return svgs


def _with_values(svg: ElementTree.Element, figure: Figure, panel: AxisPair) -> str:
    for group in svg.iter("g"):
        if own := _CURVE_ID.fullmatch(group.attrib.pop("id", "")):
            group.set("data-curve", own[1])
            if not own[2]:
                hints = _hints(figure, figure.curves[int(own[1])], panel)
                for marker, hint in zip(group.iter("use"), hints, strict=True):
                    marker.set("data-hint", hint)
    return ElementTree.tostring(svg, encoding="unicode")


@cache
def swatch_svg(style: Style) -> str:
    """A curve's line and marker, for the legend."""
    drawing = matplotlib.figure.Figure(figsize=(0.3, 0.14))
    line = Line2D([0, 0.5, 1], [0.5] * 3, markevery=[1], **line_options(style, 3))
    line.set_markersize(1.3 * line.get_markersize())
    drawing.add_artist(line)
    svg = _svg(drawing, str(style))
    for group in svg.iter("g"):
        group.attrib.pop("id", None)
    return ElementTree.tostring(svg, encoding="unicode")


def _svg(drawing: matplotlib.figure.Figure, salt: str) -> ElementTree.Element:
    """The drawing without XML namespaces, which SVG inside HTML does not take. `salt` sets its ids apart."""
    file = io.StringIO()
    with matplotlib.rc_context({"svg.hashsalt": salt}):
        drawing.savefig(file, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
    svg = ElementTree.fromstring(file.getvalue())
    for element in svg.iter():
        element.tag = element.tag.rpartition("}")[2]
        element.attrib = {name.rpartition("}")[2]: value for name, value in element.items()}
    svg.set("aria-hidden", "true")
    return svg


def _hints(figure: Figure, curve: Curve, panel: AxisPair) -> list[str]:
    """One for each point that is drawn."""
    values = {column: figure.values(curve, column) for column in (panel.x, panel.y, "n", "pieces")}
    hints = []
    for index in np.flatnonzero(np.isfinite(values[panel.x] + values[panel.y])).tolist():
        point = curve.points[index]
        setting = (
            f"K = {point.k}"
            + f", M = {point.m:g}" * (point.m > 0)
            + f", {point.seeds} seeds" * (point.seeds > 1)
        )
        scores = (
            f"{column} = {own[index]:{'.1f' if column == 'n' else '.4g'}}"
            for column, own in values.items()
            if column != "pieces" or own[index] > 0
        )
        hints.append("\n".join([marked(point.contender.label, point.marks), setting, *scores]))
    return hints
