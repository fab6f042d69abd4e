"""Parses a grid of labels from text, as programs and spreadsheets save it."""

import re
from typing import NoReturn

import numpy as np

from superbench.errors import InputError
from superbench.pixels import check_size

_SEPARATORS = ";\t|,"  # The comma is last, as it is a decimal mark beside any of the others.
_PADDING = _SEPARATORS + ' "'
_THOUSANDS_OR_DECIMALS = re.compile(r"(?<![\d.])[1-9]\d{0,2}\.000(?![\deE])")

Rows = dict[int, str]  # By line number.


def parse_label_text(text: str) -> np.ndarray:
    """The grid as float64. Empty rows and columns, comments, headings and a column of row names are dropped."""
    lines = enumerate(text.replace("\N{MINUS SIGN}", "-").splitlines(), 1)
    rows = {number: line for number, line in lines if line.strip(_PADDING)[:1] not in ("", "#")}
    if not rows:
        raise InputError("holds no labels")
    last = rows[max(rows)]
    separator = next((mark for mark in _SEPARATORS if mark in last), None)
    if separator != ",":
        rows = {number: line.replace(",", ".") for number, line in rows.items()}
    rows = _without_headings(rows, separator)
    edge = f"{separator or ''} \t"
    rows = {number: line.replace('"', "").strip(edge) for number, line in rows.items()}
    check_size(len(rows), len(rows[max(rows)].split(separator)))
    _refuse_thousands(rows, separator)
    try:
        grid = np.loadtxt(rows.values(), delimiter=separator, comments=None, ndmin=2)
    except ValueError:
        _refuse_first_fault(rows, separator)
    if (grid != np.rint(grid)).any():
        _refuse_first_fault(rows, separator)
    return grid


def _cells(line: str, separator: str | None) -> list[str]:
    return [cell.strip(' "') for cell in line.split(separator)]


def _number(cell: str) -> float | None:
    try:
        return float(cell)
    except ValueError:
        return None


def _without_headings(rows: Rows, separator: str | None) -> Rows:
    """Drop leading rows that hold no number, and the header and row names that pandas and R write."""
    for number, line in rows.items():
        cells = _cells(line, separator)
        below = {later: row for later, row in rows.items() if later > number}
        if below and len(cells) > 1 and not cells[0] and _counts_rows(below, separator):
            return {later: row.split(separator, 1)[-1] for later, row in below.items()}
        if any(_number(cell) is not None for cell in cells):
            return {number: line} | below
    raise InputError(f"holds no numbers; line {min(rows)} starts with {rows[min(rows)][:30]!r}")


def _counts_rows(rows: Rows, separator: str | None) -> bool:
    first_cells = [_number(line.split(separator, 1)[0].strip(' "')) for line in rows.values()]
    return any(first_cells == list(range(start, start + len(rows))) for start in (0, 1))


def _refuse_thousands(rows: Rows, separator: str | None) -> None:
    """Among plain integers, 1.000 may be one or a thousand."""
    suspects = (
        (number, _THOUSANDS_OR_DECIMALS.search(line)) for number, line in rows.items() if ".000" in line
    )
    for number, found in suspects:
        if found:
            if any(line.count(".") < len(line.split(separator)) for line in rows.values()):
                raise InputError(
                    f"line {number}: {found[0]} is ambiguous; save it without thousands separators"
                )
            return


def _refuse_first_fault(rows: Rows, separator: str | None) -> NoReturn:
    width = len(rows[min(rows)].split(separator))
    for number, line in rows.items():
        cells = _cells(line, separator)
        for column, cell in enumerate(cells, 1):
            value = _number(cell)
            if value is None or not value.is_integer():
                fault = f"{cell[:30]!r} is not a plain whole number" if cell else "the cell is empty"
                raise InputError(f"line {number}, column {column}: {fault}")
        if len(cells) != width:
            raise InputError(f"line {number} has {len(cells)} values, but line {min(rows)} has {width}")
    raise InputError("is not a grid of plain whole numbers")
