"""A figure's panels as SVG for the report, with the values that its script shows on each marker."""

import io
import math
from functools import cache
from xml.etree import ElementTree

import matplotlib.figure
from matplotlib.lines import Line2D

from superbench.report.figures.curves import Curve, Figure
from superbench.report.figures.drawing import draw_panel, house_style, line_options
from superbench.report.figures.styles import Style

_PANEL_INCHES = (3.2, 2.6)
_AXES_BOX = (0.18, 0.15, 0.78, 0.82)


def panel_svg(figure: Figure, y: str) -> str:
    """Each curve's group has its number as `data-curve`, and each marker its values as `data-hint`."""
    with house_style():
        drawing = matplotlib.figure.Figure(figsize=_PANEL_INCHES)
        for index, line in enumerate(draw_panel(drawing.add_axes(_AXES_BOX), figure, y)):
            line.set_gid(f"curve{index}")
        svg = _svg(drawing)
    groups = {group.attrib.pop("id", None): group for group in svg.iter("g")}
    for index, curve in enumerate(figure.curves):
        group = groups[f"curve{index}"]
        group.set("data-curve", str(index))
        drawn = [point for point in curve.points if math.isfinite(point[figure.x] + point[y])]
        for marker, point in zip(group.iter("use"), drawn, strict=True):
            marker.set("data-hint", _hint(curve, point, figure.x, y))
    return ElementTree.tostring(svg, encoding="unicode")


@cache
def swatch_svg(style: Style) -> str:
    """A curve's line and marker, for the legend."""
    drawing = matplotlib.figure.Figure(figsize=(0.32, 0.14))
    drawing.add_artist(Line2D([0, 0.5, 1], [0.5] * 3, markevery=[1], **line_options(style, 3)))
    svg = _svg(drawing)
    for group in svg.iter("g"):
        group.attrib.pop("id", None)
    return ElementTree.tostring(svg, encoding="unicode")


def _svg(drawing: matplotlib.figure.Figure) -> ElementTree.Element:
    """The drawing without XML namespaces, which SVG inside HTML does not take."""
    file = io.StringIO()
    drawing.savefig(
        file, format="svg", transparent=True, metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"])
    )
    svg = ElementTree.fromstring(file.getvalue())
    for element in svg.iter():
        element.tag = element.tag.rpartition("}")[2]
        element.attrib = {name.rpartition("}")[2]: value for name, value in element.items()}
    return svg


def _hint(curve: Curve, point: dict[str, float], x: str, y: str) -> str:
    setting = f"K = {point['k']}" + f", M = {point['m']:g}" * math.isfinite(point["m"])
    values = (
        f"{column} = {point[column]:{'.1f' if column == 'n' else '.4g'}}"
        for column in dict.fromkeys((x, y, "n"))
    )
    return "\n".join([curve.label, setting, *values])
