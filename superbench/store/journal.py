"""Journals hold the latest rows of a run, a JSON line each, until they are sealed into a Parquet file."""

import json
import os
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from superbench.errors import InputError
from superbench.files.atomic import writing
from superbench.store.layout import ROWS, SCHEMA, Row


def append_to_journal(path: Path, rows: list[Row]) -> None:
    """Hand the rows to the operating system, after which no signal can lose them."""
    with path.open("a", encoding="utf-8") as journal:
        journal.write("".join(json.dumps(row) + "\n" for row in rows))


def read_journal(path: Path) -> list[Row]:
    """The complete lines. A kill or a full disk may have cut the last one short."""
    try:
        return [json.loads(line) for line in path.read_bytes().split(b"\n")[:-1]]
    except FileNotFoundError:
        return []
    except ValueError as error:
        raise InputError(f"{path} is damaged ({error}); delete it, and a run recomputes its rows") from error


def seal_journal(path: Path) -> None:
    """Move a journal's rows into `rows/`. At no moment are they in neither place."""
    if rows := read_journal(path):
        target = path.parent.parent / ROWS / f"{path.stem}.parquet"
        with writing(target) as temporary, temporary.open("wb") as file:
            pq.write_table(pa.Table.from_pylist(rows, SCHEMA), file, compression="zstd")
            file.flush()
            os.fsync(file.fileno())
    path.unlink(missing_ok=True)
