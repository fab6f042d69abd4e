"""Opens one results folder or snapshot, also while a run is writing to it."""

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import pyarrow as pa

from superbench.store.current import current_rows
from superbench.store.encoding import Damaged, decode_line, decode_table
from superbench.store.journal import read_journal
from superbench.store.migration import migrated_record, migrated_rows
from superbench.store.schema import JOURNALS, ROWS, RUNS, Record, schema_for

if TYPE_CHECKING:
    import pandas as pd


class Results(NamedTuple):
    """Rows, the records of their runs in order, and notes on the rows that were left out."""

    rows: pd.DataFrame
    runs: list[Record]
    notes: list[str]


def visible(folder: Path, suffix: str) -> list[Path]:
    """The finished files of a folder. Those still being written start with a dot."""
    return sorted(folder.glob(f"[!.]*{suffix}"))


def read_folder(folder: Path) -> Results:
    """The rows of a results folder that still hold. One that does not exist has none."""
    runs = read_records(folder)
    # Journals come first: one that vanishes meanwhile has become a Parquet file by then.
    pending = [read_journal(journal) for journal in visible(folder / JOURNALS, ".jsonl")]
    sealed = [_read_table(file, folder)[0] for file in visible(folder / ROWS, ".parquet")]
    rows, notes = current_rows(_as_frame([*sealed, *pending]), runs)
    return Results(rows, runs, notes)


def read_snapshots(files: list[Path]) -> Results:
    """The rows of snapshots that are parts of one whole."""
    tables, records = zip(*(_read_table(file, None) for file in files), strict=True)
    return Results(
        _as_frame(list(tables)), list({run["id"]: run for own in records for run in own}.values()), []
    )


def read_records(folder: Path) -> list[Record]:
    """Those of a folder's runs. Ids sort in the order in which the runs started."""
    records = []
    for file in visible(folder / RUNS, ".json"):
        record, version = decode_line(file.read_bytes(), file)
        if "id" not in record:
            raise Damaged(file, "it is no run's record")
        records.append(migrated_record(record) if version == 1 else record)
    return records


def _read_table(file: Path, folder: Path | None) -> tuple[pa.Table, list[Record]]:
    table, records, version = decode_table(file)
    return migrated_rows(table, folder) if version == 1 else table, records


def _as_frame(tables: list[pa.Table]) -> pd.DataFrame:
    """A file without some metric's column gets NaN in it. Columns are not copied, so may be read-only."""
    schema = schema_for(name for table in tables for name in table.column_names)
    # An empty chunk would make Arrow copy whole columns whenever some rows are picked.
    whole = pa.concat_tables([pa.Table.from_batches([], schema), *tables], promote_options="default")
    return whole.to_pandas(split_blocks=True)
