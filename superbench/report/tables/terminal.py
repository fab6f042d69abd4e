"""Tables for a terminal. Numbers are never cut: leading zeros go first, then columns move to a second table.

The lines are handed to rich ready-made: its own table cuts cells to fit, and is slow on long results.
"""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from rich.cells import cell_len
from rich.console import Console
from rich.segment import Segment, Segments
from rich.style import Style

from superbench.report.escaping import printable
from superbench.report.tables.building import Table
from superbench.report.tables.layout import PLUS_MINUS, Cell, Line, Panel, panels
from superbench.report.tables.notes import TIE_SYMBOL

_WIN_SYMBOL = "*"  # Bold is lost in a pipe or a log.
_NARROWEST_LABEL = 12
_BOLD, _DIM = Style(bold=True), Style(dim=True)
_HIGHLIGHT = Style(color="cyan")
_HIGHLIGHT_SYMBOL = "▸ "
_LEADING_ZERO = re.compile(r"(?<!\d)0(?=\.\d\d)")
_LONGEST_NOTE = 110
_BREAK = Segment.line()


def print_tables(tables: list[Table], console: Console, width: int) -> None:
    for table in tables:
        console.print(Segments(_segments(table, width)), crop=False, end="")


def _segments(table: Table, width: int) -> Iterator[Segment]:
    yield _BREAK
    yield from _paragraph(table.title, width, _BOLD)
    if parts := panels(table):
        yield from _blocks(parts, width)
    yield _BREAK
    for note in table.key:
        yield from _paragraph(
            note.replace("Bold:", f"{_WIN_SYMBOL} Win:").replace("Bold with ", ""), width, _DIM
        )
    for note in table.notes:
        yield from _paragraph(note, width, _DIM)


def _blocks(parts: list[Panel], width: int) -> Iterator[Segment]:
    sections = [_with_symbols(panel) for panel in parts]
    longest = max(cell_len(_label(line)) for section in sections for line in section)
    if sum(_widths(sections)) + min(longest, _NARROWEST_LABEL) > width:
        sections = [list(map(_narrowed, section)) for section in sections]
    widths = _widths(sections)
    groups = _column_groups(widths, width - _NARROWEST_LABEL)
    label_width = min(longest, max(width - max(sum(widths[group]) for group in groups), _NARROWEST_LABEL))
    for panel, (header, *body) in zip(parts, sections, strict=True):
        for group in groups:
            yield _BREAK
            yield from _line(header, _label(header), label_width, widths, group)
            yield from (Segment("─" * (label_width + sum(widths[group]))), _BREAK)
            for above, line in zip([header, *body], body, strict=False):
                yield from _line(line, _label(line) * (line.label != above.label), label_width, widths, group)
        yield from _paragraph(panel.note, width, _DIM)


def _widths(sections: list[list[Line]]) -> list[int]:
    columns = zip(*(line.cells for section in sections for line in section), strict=True)
    return [max(len(cell.text) for cell in column) + 1 for column in columns]


def _narrowed(line: Line) -> Line:
    texts = (_LEADING_ZERO.sub("", cell.text.replace(PLUS_MINUS, PLUS_MINUS.strip())) for cell in line.cells)
    return replace(
        line, cells=[cell._replace(text=text) for cell, text in zip(line.cells, texts, strict=True)]
    )


def _column_groups(widths: list[int], room: int) -> list[slice]:
    """The fewest runs of columns that each fit."""
    groups, start = [], 0
    for end in range(1, len(widths)):
        if sum(widths[start : end + 1]) > room:
            groups.append(slice(start, end))
            start = end
    return [*groups, slice(start, len(widths))]


def _with_symbols(panel: Panel) -> list[Line]:
    """The header and the lines. A metric's cells end in a symbol or a space, under its arrow."""
    heading, *headers = panel.headers

    def with_symbol(cell: Cell, header: str) -> Cell:
        symbol = TIE_SYMBOL if cell.tied else _WIN_SYMBOL if cell.bold else " "
        return Cell(cell.text + symbol, cell.bold) if header[-1] in "↑↓" else cell

    return [
        Line(heading, [Cell(printable(header), bold=True) for header in headers]),
        *(
            replace(line, cells=list(map(with_symbol, line.cells, headers, strict=True)))
            for line in panel.lines
        ),
    ]


def _label(line: Line) -> str:
    return "  " * line.detail + _HIGHLIGHT_SYMBOL * line.highlighted + printable(line.label)


def _line(line: Line, label: str, label_width: int, widths: list[int], group: slice) -> Iterator[Segment]:
    style = _DIM if line.detail else _HIGHLIGHT if line.highlighted else Style()
    # A name and its value, as in "BR = 0.8", stay on one line.
    parts = textwrap.wrap(label.replace(" = ", "\0=\0"), label_width, subsequent_indent=" ")
    first, *rest = [part.replace("\0", " ") for part in parts] or [""]
    yield Segment(first + " " * (label_width - cell_len(first)), style)
    cells = zip(line.cells[group], widths[group], strict=True)
    for bold, run in groupby(cells, lambda pair: pair[0].bold):
        yield Segment(
            "".join(cell.text.rjust(width) for cell, width in run), style + _BOLD if bold else style
        )
    yield _BREAK
    for text in rest:
        yield from (Segment(text, style), _BREAK)


def _paragraph(text: str, width: int, style: Style) -> Iterator[Segment]:
    for part in textwrap.wrap(
        printable(text), min(max(width, _NARROWEST_LABEL), _LONGEST_NOTE), break_on_hyphens=False
    ):
        yield from (Segment(part, style), _BREAK)
