"""A table's numbers as lines of text cells, ready for any format."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from superbench.analysis.papers import Published
from superbench.analysis.scores import COLUMNS, heading, marked
from superbench.analysis.verdicts import TIE
from superbench.metrics import METRICS
from superbench.report.tables.building import Result, Section, Table

MISSING = "–"


class Cell(NamedTuple):
    text: str = ""
    bold: bool = False
    tied: bool = False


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
    has_m = any(not math.isnan(result.row.m) for section in table.sections for result in section.results)
    headers = ["M"] * has_m + ["ms" if column == "seconds" else heading(column) for column in table.columns]
    return [
        Panel([section.heading, *headers], list(_lines(table, section, has_m))) for section in table.sections
    ]


def _lines(table: Table, section: Section, has_m: bool) -> Iterator[Line]:
    for result in section.results:
        m = [Cell(_m_text(result.row.m, table.interpolated_m))] * has_m
        yield Line(marked(result.row.variant.label, result.row.marks), m + _means(table, result))
        for label, cells in _details(table, result):
            if any(cell.text for cell in cells):
                yield Line(label, [Cell()] * has_m + cells, detail=True)
    for figure in section.only_published:
        yield Line(f"{figure.name}, published {figure.table}", [Cell()] * has_m + _printed(table, figure))


def _means(table: Table, result: Result) -> list[Cell]:
    cells = []
    for column in table.columns:
        index = COLUMNS.index(column)
        standing = result.ranks[index] if column in METRICS else ""
        text = _number(result.means[index], column, table.digits) or MISSING
        cells.append(Cell(text, bold=bool(standing), tied=bool(standing == TIE)))
    return cells


def _details(table: Table, result: Result) -> Iterator[tuple[str, list[Cell]]]:
    if result.margins is not None:
        yield "95 %", _small(table, result.margins, "±")
    if result.gaps is not None and result.gap_margins is not None:
        yield "Δ", _small(table, result.gaps, inside=~(np.abs(result.gaps) > result.gap_margins + 1e-12))
        yield "95 % of Δ", _small(table, result.gap_margins, "±")
    for figure in result.published:
        yield f"published {figure.table}", _printed(table, figure)
        yield "difference", _small(table, figure.difference(result.means))


def _printed(table: Table, figure: Published) -> list[Cell]:
    """A paper's figures, with no more digits than most of them have."""
    return [Cell(_number(figure.values[COLUMNS.index(c)], c, min(table.digits, 3))) for c in table.columns]


def _small(table: Table, values: np.ndarray, sign: str = "", inside: np.ndarray | None = None) -> list[Cell]:
    """Differences or margins of the metrics, without the leading zero, so that they fit under a mean."""
    cells = []
    for column in table.columns:
        index = COLUMNS.index(column)
        value = values[index]
        if column not in METRICS or math.isnan(value):
            cells.append(Cell())
            continue
        size = f"{abs(value):.{table.digits}f}".removeprefix("0")
        cells.append(
            Cell(
                (sign or ("−" if value < 0 else "+")) + size, tied=inside is not None and bool(inside[index])
            )
        )
    return cells


def _number(value: float, column: str, digits: int) -> str:
    if math.isnan(value):
        return ""
    if column == "seconds":
        return f"{value * 1000:.{int(value < 0.1)}f}"
    return f"{value:.{0 if column == 'n' else digits}f}"


def _m_text(m: float, interpolated: bool) -> str:
    return MISSING if math.isnan(m) else f"{float(f'{m:.2g}'):g}" if interpolated else f"{m:.5g}"
