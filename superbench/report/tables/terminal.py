"""Tables for a terminal. Names wrap to make room, and numbers are never cut.

The lines are handed to rich ready-made: its own table cuts cells to fit, and is slow on long results.
"""

import textwrap
from collections.abc import Iterator

from rich.cells import cell_len
from rich.console import Console
from rich.segment import Segment, Segments
from rich.style import Style

from superbench.report.escaping import printable
from superbench.report.tables.building import TIE_SYMBOL, Table
from superbench.report.tables.layout import Cell, Line, Panel, panels

_WIN_SYMBOL = "*"  # Bold is lost in a pipe or a log.
_NARROWEST_LABEL = 12
_BOLD, _DIM = Style(bold=True), Style(dim=True)
_BREAK = Segment.line()


def print_tables(tables: list[Table], console: Console) -> None:
    for table in tables:
        console.print(Segments(_segments(table, console.width)), crop=False, end="")


def _segments(table: Table, width: int) -> Iterator[Segment]:
    sections = [_with_symbols(panel) for panel in panels(table)]
    lines = [line for section in sections for line in section]
    widths = [
        max(len(cell.text) for cell in column) + 1
        for column in zip(*(line.cells for line in lines), strict=True)
    ]
    label_width = min(
        max(cell_len(_label(line)) for line in lines), max(width - sum(widths), _NARROWEST_LABEL)
    )
    yield _BREAK
    yield from _paragraph(table.title, width, _BOLD)
    for header, *body in sections:
        yield _BREAK
        yield from _line(header, _label(header), label_width, widths)
        yield from (Segment("─" * (label_width + sum(widths))), _BREAK)
        for above, line in zip([header, *body], body, strict=False):
            yield from _line(line, _label(line) * (line.label != above.label), label_width, widths)
    yield _BREAK
    for note in table.notes:
        yield from _paragraph(
            note.replace("Bold:", f"{_WIN_SYMBOL} Win:").replace("Bold with ", ""), width, _DIM
        )


def _with_symbols(panel: Panel) -> list[Line]:
    """The header and the lines. A metric's cells end in a symbol or a space, under its arrow."""
    heading, *headers = panel.headers

    def with_symbol(cell: Cell, header: str) -> Cell:
        symbol = TIE_SYMBOL if cell.tied else _WIN_SYMBOL if cell.bold else " "
        return Cell(cell.text + symbol, cell.bold) if header[-1] in "↑↓" else cell

    return [
        Line(heading, [Cell(header, bold=True) for header in headers]),
        *(
            Line(line.label, list(map(with_symbol, line.cells, headers, strict=True)), line.detail)
            for line in panel.lines
        ),
    ]


def _label(line: Line) -> str:
    return "  " * line.detail + printable(line.label)


def _line(line: Line, label: str, label_width: int, widths: list[int]) -> Iterator[Segment]:
    style = _DIM if line.detail else None
    # A name and its value, as in "BR = 0.8", stay on one line.
    parts = textwrap.wrap(label.replace(" = ", "\0=\0"), label_width, subsequent_indent=" ")
    first, *rest = [part.replace("\0", " ") for part in parts] or [""]
    yield Segment(first + " " * (label_width - cell_len(first)), style)
    for cell, width in zip(line.cells, widths, strict=True):
        yield Segment(cell.text.rjust(width), _BOLD if cell.bold else style)
    yield _BREAK
    for text in rest:
        yield from (Segment(text, style), _BREAK)


def _paragraph(text: str, width: int, style: Style) -> Iterator[Segment]:
    for part in textwrap.wrap(printable(text), max(width, _NARROWEST_LABEL), break_on_hyphens=False):
        yield from (Segment(part, style), _BREAK)
