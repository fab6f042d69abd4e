"""Journals hold the latest rows of a run, a JSON line each, until they are sealed into a Parquet file."""

import os
from pathlib import Path

import pyarrow as pa

from superbench.files.atomic import writing
from superbench.store.encoding import decode_line, encode_line, encode_table
from superbench.store.migration import migrated_rows
from superbench.store.schema import ROWS, Row, as_table


def append_to_journal(path: Path, rows: list[Row]) -> None:
    """Hand the rows to the operating system, after which no signal can lose them."""
    with path.open("ab") as journal:
        journal.write(b"".join(map(encode_line, rows)))


def read_journal(path: Path) -> pa.Table:
    """The complete lines. A kill or a full disk may have cut the last one short."""
    try:
        lines = [decode_line(line, path) for line in path.read_bytes().split(b"\n")[:-1]]
    except FileNotFoundError:
        lines = []
    table = as_table([row for row, _ in lines])
    return migrated_rows(table, path.parent.parent) if lines and lines[0][1] == 1 else table


def seal_journal(path: Path) -> None:
    """Move a journal's rows into `rows/`. At no moment are they in neither place."""
    if len(table := read_journal(path)):
        with (
            writing(path.parent.parent / ROWS / f"{path.stem}.parquet") as temporary,
            temporary.open("wb") as file,
        ):
            file.write(encode_table(table))
            file.flush()
            os.fsync(file.fileno())
    path.unlink(missing_ok=True)
