"""A table's numbers as lines of text cells, ready for any format."""

import math
from collections.abc import Container, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from superbench.analysis.papers import Published
from superbench.analysis.scores import heading, marked
from superbench.analysis.verdicts import TIE
from superbench.report.tables.building import Result, Section, Table

MISSING = "–"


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


@dataclass(frozen=True)
class Panel:
    """A section as text. The first header, over the labels, is its heading."""

    headers: list[str]
    lines: list[Line]


def panels(table: Table) -> list[Panel]:
    has_m = any(not math.isnan(result.point.m) for section in table.sections for result in section.results)
    names = {"seconds": "ms"} | {name: heading(name, metric) for name, metric in table.metrics.items()}
    headers = ["M"] * has_m + [names.get(column, column) for column in table.columns]
    return [
        Panel([section.heading, *headers], list(_lines(table, section, has_m))) for section in table.sections
    ]


def _lines(table: Table, section: Section, has_m: bool) -> Iterator[Line]:
    for result in section.results:
        m = [Cell(_m_text(result.point.m, table.interpolated_m))] * has_m
        yield Line(marked(result.point.contender.label, result.point.marks), m + _means(table, result))
        for label, cells in _details(table, result):
            if any(cell.text for cell in cells):
                yield Line(label, [Cell()] * has_m + cells, detail=True)
    for figure in section.only_published:
        yield Line(f"{figure.name}, published {figure.table}", [Cell()] * has_m + _printed(table, figure))


def _means(table: Table, result: Result) -> list[Cell]:
    return [
        Cell(_number(mean, column, table.digits) or MISSING, bool(standing), standing == TIE, mean)
        for column in table.columns
        for mean, standing in [(result.means[column], result.ranks[column])]
    ]


def _details(table: Table, result: Result) -> Iterator[tuple[str, list[Cell]]]:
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
    return f"{value:.{0 if column == 'n' else digits}f}"


def _m_text(m: float, interpolated: bool) -> str:
    return MISSING if math.isnan(m) else f"{float(f'{m:.2g}'):g}" if interpolated else f"{m:.5g}"
