"""Saves results as one small file that is fit to commit and to share."""

import json
import re
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from superbench.files.atomic import writing
from superbench.metrics import METRICS
from superbench.store.layout import FORMAT, FORMAT_KEY, RUNS_KEY, SCHEMA, TIMES

_ADDRESS = re.compile(r"\b[a-z]+://[^\s'\"]+")
# The folders of an absolute path, on POSIX or Windows. Their names may hold spaces.
_FOLDERS = re.compile(
    r"(?<![\w.)\]])(?:[A-Za-z]:|~)?[/\\]+(?:[^\s/\\'\"]+(?: [^\s/\\'\"-][^\s/\\'\"]*)*[/\\]+)*(?=\S)"
)
_MEASURED = [*METRICS, *TIMES]


def save_snapshot(frame: pd.DataFrame, runs: list[dict[str, Any]], path: str | Path) -> None:
    """Write the rows, with exact scores, and the records of their runs, without folders or host names."""
    used = set(frame["run"])
    records = anonymous([run for run in runs if run["id"] in used])
    rows = frame[SCHEMA.names].assign(error=frame["error"].map(anonymous))
    table = pa.Table.from_pandas(rows, SCHEMA, preserve_index=False)
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with (
        writing(Path(path)) as temporary,
        pq.ParquetWriter(
            temporary,
            SCHEMA,
            compression="zstd",
            compression_level=15,
            use_dictionary=[name for name in SCHEMA.names if name not in _MEASURED],
            use_byte_stream_split=_MEASURED,
            write_statistics=False,
            store_schema=False,
        ) as writer,
    ):
        writer.write_table(table)
        writer.add_key_value_metadata({FORMAT_KEY: str(FORMAT), RUNS_KEY: json.dumps(records)})


def anonymous(value: Any) -> Any:
    """A record or text without its folder names and addresses."""
    if isinstance(value, dict):
        return {anonymous(key): anonymous(item) for key, item in value.items()}
    if isinstance(value, list):
        return [anonymous(item) for item in value]
    if isinstance(value, str):
        return _FOLDERS.sub("", _ADDRESS.sub("ADDRESS", value))
    return value
