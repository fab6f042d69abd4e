"""Tables for a terminal. Names wrap to make room; numbers are never cut."""

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table as Grid
from rich.text import Text

from superbench.report.escaping import printable
from superbench.report.layout import Cell, Line, Panel, panels
from superbench.report.tables import TIE_SYMBOL, Table

_WIN_SYMBOL = "*"
_NARROWEST_LABEL = 12


def print_tables(tables: list[Table], console: Console) -> None:
    for table in tables:
        console.print()
        console.print(Text(printable(table.title), "bold"))
        sections = panels(table)
        for grid in grids(sections, console.width):
            console.print()
            console.print(grid, crop=False)
        console.print()
        for note in table.notes:
            # Bold is lost in a pipe or a log, so wins carry a symbol as well.
            text = note.replace("Bold:", f"{_WIN_SYMBOL} Win:").replace(
                f"Bold with {TIE_SYMBOL}: a", f"{TIE_SYMBOL} A"
            )
            console.print(Text(printable(text), "dim"))


def grids(sections: list[Panel], width: int) -> list[Grid]:
    """A rich table for each panel, all with the same column widths."""
    labels = [[panel.headers[0], *map(_label, panel.lines)] for panel in sections]
    columns = [_columns(panel) for panel in sections]
    widths = [max(len(text) for column in same for text in column) for same in zip(*columns, strict=True)]
    longest = max(cell_len(label) for panel in labels for label in panel)
    label_width = min(longest, max(width - sum(widths) - len(widths), _NARROWEST_LABEL))
    return [
        _grid(panel, names, texts, label_width, widths)
        for panel, names, texts in zip(sections, labels, columns, strict=True)
    ]


def _grid(
    panel: Panel, labels: list[str], columns: list[list[str]], label_width: int, widths: list[int]
) -> Grid:
    """All the numbers of a line share one rich cell, which renders several times faster than one each."""
    numbers_width = sum(widths) + len(widths) - 1
    texts = [
        [text.rjust(width) for text, width in zip(row, widths, strict=True)]
        for row in zip(*columns, strict=True)
    ]
    grid = Grid(box=box.SIMPLE_HEAD, padding=0, show_edge=False, width=label_width + 1 + numbers_width)
    grid.add_column(Text(labels[0]), width=label_width, overflow="fold")
    grid.add_column(Text(" ".join(texts[0])), width=numbers_width, no_wrap=True)
    previous = ""
    for line, label, row in zip(panel.lines, labels[1:], texts[1:], strict=True):
        numbers = Text(" ").join(
            Text(text, "bold" * cell.bold) for text, cell in zip(row, line.cells, strict=True)
        )
        grid.add_row(Text("" if label == previous else label), numbers, style="dim" * line.detail)
        previous = label
    return grid


def _label(line: Line) -> str:
    return "  " * line.detail + printable(line.label)


def _columns(panel: Panel) -> list[list[str]]:
    """Each column's header and cells. A metric's cells end in a symbol or a space, under its arrow."""
    return [
        [
            header,
            *(
                line.cells[index].text + _symbol(line.cells[index]) * (header[-1] in "↑↓")
                for line in panel.lines
            ),
        ]
        for index, header in enumerate(panel.headers[1:])
    ]


def _symbol(cell: Cell) -> str:
    return TIE_SYMBOL if cell.tied else _WIN_SYMBOL if cell.bold else " "
