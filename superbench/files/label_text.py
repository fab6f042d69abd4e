"""Parses a grid of labels from text, as programs and spreadsheets save it."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import NoReturn

import numpy as np
import webencodings

from superbench.errors import InputError
from superbench.files.pixels import check_size

_MAX_BYTES = 2**30
_SEPARATORS = ";\t|,"  # The comma is last, as it is a decimal mark beside any of the others.
_PADDING = _SEPARATORS + ' "'
_THOUSANDS_OR_DECIMALS = re.compile(r"(?<![\d.])[1-9]\d{0,2}\.000(?![\deE])")
_QUOTED_COMMA = re.compile(r'"(-?\d+),(\d+)"')
_REMARKS = ("# ", "```")  # A bare # starts a spreadsheet's error value.
_NARROWEST_NUMBERED = 16  # In fewer columns, real labels may count up by chance.

Rows = dict[int, str]  # By line number.


def read_text(path: Path) -> str:
    """A text file, in UTF-8 or in the encoding that its byte order mark names."""
    if path.stat().st_size > _MAX_BYTES:
        raise InputError("is above the limit of 1 GiB for text; save it as TIFF or NPY")
    return webencodings.decode(path.read_bytes(), "utf-8")[0]


def parse_label_text(text: str, shape: tuple[int, int] | None = None) -> np.ndarray:
    """The grid as float64, without empty rows and outer columns, comments, headings and row names."""
    lines = enumerate(text.splitlines(), 1)
    rows = {number: line for number, line in lines if line.strip(_PADDING) and not line.startswith(_REMARKS)}
    if not rows:
        raise InputError("holds no labels")
    separator = next((mark for mark in _SEPARATORS if mark in rows[max(rows)]), None)
    rows = {number: _plain(line, separator) for number, line in rows.items()}
    rows = _without_empty_columns(_without_headings(rows, separator), separator)
    check_size(len(rows), len(rows[max(rows)].split(separator)))
    _refuse_thousands(rows, separator)
    try:
        grid = np.loadtxt(rows.values(), delimiter=separator, comments=None, ndmin=2)
    except ValueError:
        _refuse_first_fault(rows, separator)
    if (grid != np.rint(grid)).any() or np.isinf(grid).any():
        _refuse_first_fault(rows, separator)
    return _without_numbering(grid, shape)


def _plain(line: str, separator: str | None) -> str:
    """The line without quotes, and with a point for each comma within a cell."""
    line = _QUOTED_COMMA.sub(r"\1.\2", line) if separator == "," else line.replace(",", ".")
    return line.replace('"', "")


def _without_empty_columns(rows: Rows, separator: str | None) -> Rows:
    if separator is None:
        return rows
    edge = f"{separator} "
    margin = min(line[: -len(line.lstrip(edge))].count(separator) for line in rows.values())
    return {number: line.split(separator, margin)[-1].rstrip(edge) for number, line in rows.items()}


def _without_numbering(grid: np.ndarray, shape: tuple[int, int] | None) -> np.ndarray:
    """Drop column and row numbers, as pandas writes them. Only the image's shape tells them from labels."""
    if shape is None:
        for name, lines in (("row", grid), ("column", grid.T)):
            if lines.shape[1] >= _NARROWEST_NUMBERED and _counts(lines[0]) and 0 in np.diff(lines[1:2]):
                raise InputError(
                    f"its first {name} counts up, so it may be a numbering; give the image's shape"
                )
        return grid
    height, width = shape
    if len(grid) == height + 1 and _counts(grid[0, -width:]):
        grid = grid[1:]
    return grid[:, 1:] if grid.shape[1] == width + 1 and _counts(grid[:, 0]) else grid


def _counts(values: Collection[float | None]) -> bool:
    return any(list(values) == list(range(start, start + len(values))) for start in (0, 1))


def _cells(line: str, separator: str | None) -> list[str]:
    return [cell.strip() for cell in line.split(separator)]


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
        first_cells = (_number(row.split(separator, 1)[0]) for row in below.values())
        if below and len(cells) > 1 and not cells[0] and _counts(list(first_cells)):
            return {later: row.split(separator, 1)[-1] for later, row in below.items()}
        if any(_number(cell) is not None for cell in cells):
            return {number: line} | below
    raise InputError(f"holds no numbers; line {min(rows)} starts with {rows[min(rows)][:30]!r}")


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
            if value is None or not value.is_integer() or not cell.isascii():
                fault = (
                    f"{cell[:30]!r} is not a whole number in plain digits" if cell else "the cell is empty"
                )
                raise InputError(f"line {number}, column {column}: {fault}")
        if len(cells) != width:
            raise InputError(f"line {number} has {len(cells)} values, but line {min(rows)} has {width}")
    raise InputError("is not a grid of plain whole numbers")
