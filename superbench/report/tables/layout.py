"""A table's numbers as lines of text cells, ready for any format."""

import math
from collections.abc import Container, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from superbench.analysis.marks import marked
from superbench.analysis.papers import Published
from superbench.analysis.scores import heading
from superbench.analysis.verdicts import TIE
from superbench.report.tables.building import Result, Section, Table
from superbench.report.tables.notes import on_dashes

MISSING = "–"
PLUS_MINUS = " ± "


class Cell(NamedTuple):
    text: str = ""
    bold: bool = False
    tied: bool = False
    value: float = math.nan  # Before rounding.


@dataclass(frozen=True)
class Line:
    """A row of the table, or with `detail` one of the lesser lines under a row."""

    label: str
    cells: list[Cell]
    detail: bool = False
    highlighted: bool = False


@dataclass(frozen=True)
class Panel:
    """A section as text. The first header, over the labels, is its heading. `note` goes right under it."""

    headers: list[str]
    lines: list[Line]
    note: str = ""


def panels(table: Table) -> list[Panel]:
    """The sections, without those that hold nothing but dashes."""
    sections = [section for section in table.sections if not section.is_blank]
    ms = {result.point.m for section in sections for result in section.results if result.point.m > 0}
    has_m = bool(ms - {1.0} if table.chosen else ms)
    names = {"seconds": "ms"} | {name: heading(name, metric) for name, metric in table.metrics.items()}
    headers = ["M"] * has_m + [names.get(column, column) for column in table.columns]
    return [
        Panel(
            [section.heading, *headers],
            list(_lines(table, section, has_m)),
            on_dashes(section.unreached) if section.unreached else "",
        )
        for section in sections
    ]


def _lines(table: Table, section: Section, has_m: bool) -> Iterator[Line]:
    for result in section.results:
        point = result.point
        varies = point.seeds > 1 and any(result.deviations[name] > 0 for name in table.metrics)
        cells = [Cell(_m_text(point.m, table.interpolated_m), value=point.m)] * has_m
        cells += [_mean(table, result, column, varies) for column in table.columns]
        yield Line(marked(point.contender.label, point.marks), cells, highlighted=point.contender.highlighted)
        for label, cells in _details(table, result):
            if any(cell.text for cell in cells):
                yield Line(label, [Cell()] * has_m + cells, detail=True)
    for figure in section.only_published:
        yield Line(f"{figure.name}, published {figure.table}", [Cell()] * has_m + _printed(table, figure))


def _mean(table: Table, result: Result, column: str, varies: bool) -> Cell:
    mean, standing = result.means[column], result.ranks[column]
    text = _number(mean, column, table.digits)
    if varies and text and column in table.metrics:
        text += PLUS_MINUS + _number(result.deviations[column], column, table.digits)
    return Cell(text or MISSING, bool(standing), standing == TIE, mean)


def _details(table: Table, result: Result) -> Iterator[tuple[str, list[Cell]]]:
    if not (result.margins or result.gaps or result.published):
        return
    clear = [name for name, gap in result.gaps.items() if abs(gap) > result.gap_margins[name] + 1e-12]
    yield "95 %", _small(table, result.margins, "±")
    yield "Δ", _small(table, result.gaps, tied=result.gaps.keys() - clear)
    yield "95 % of Δ", _small(table, result.gap_margins, "±")
    for figure in result.published:
        yield f"published {figure.table}", _printed(table, figure)
        yield "difference", _small(table, figure.difference(result.means))


def _printed(table: Table, figure: Published) -> list[Cell]:
    """A paper's figures, with no more digits than most of them have."""
    return [Cell(_number(figure.values.get(c, math.nan), c, min(table.digits, 3))) for c in table.columns]


def _small(table: Table, values: dict[str, float], sign: str = "", tied: Container[str] = ()) -> list[Cell]:
    """Differences or margins of the metrics, without the leading zero, so that they fit under a mean."""

    def cell(column: str, value: float) -> Cell:
        if column not in table.metrics or math.isnan(value):
            return Cell()
        size = f"{abs(value):.{table.digits}f}".removeprefix("0")
        return Cell((sign or ("−" if value < 0 else "+")) + size, tied=column in tied)

    return [cell(column, values.get(column, math.nan)) for column in table.columns]


def _number(value: float, column: str, digits: int) -> str:
    if math.isnan(value):
        return ""
    if column == "seconds":
        return f"{value * 1000:.{int(value < 0.1)}f}"
    if column == "pieces":
        return "<0.1" if 0 < value < 0.1 else f"{value:.{int(0 < value < 10)}f}"
    return f"{value:.{0 if column == 'n' else digits}f}"


def _m_text(m: float, interpolated: bool) -> str:
    return MISSING if math.isnan(m) else f"{float(f'{m:.2g}'):g}" if interpolated else f"{m:.5g}"
