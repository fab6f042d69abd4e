"""Prints plain text in aligned columns."""

from collections.abc import Iterable, Sequence


def print_columns(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Cells are never read as markup, and the first column is never wrapped."""
    from rich.console import Console
    from rich.table import Column, Table

    first, *others = headings
    columns = [Column(first, no_wrap=True), *(Column(heading, overflow="fold") for heading in others)]
    table = Table(*columns, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*row)
    Console(markup=False, emoji=False, highlight=False).print(table)
