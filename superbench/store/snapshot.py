"""Saves results as one small file that is fit to commit and to share."""

import re
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from superbench.files.atomic import writing
from superbench.store.encoding import encode_table
from superbench.store.schema import Record, schema_for

_ADDRESS = re.compile(r"\b[a-z]+://[^\s'\"]+")
# The folders of an absolute path, on POSIX or Windows. Their names may hold spaces.
_FOLDERS = re.compile(
    r"(?<![\w.)\]])(?:[A-Za-z]:|~)?[/\\]+(?:[^\s/\\'\"]+(?: [^\s/\\'\"-][^\s/\\'\"]*)*[/\\]+)*(?=\S)"
)
# These keys of a record only mean something in its folder.
_LOCAL = {"places", "loaded", "outdates", "confirms", "failure", "functions"}


def save_snapshot(frame: pd.DataFrame, runs: list[Record], path: str | Path) -> None:
    """Write the rows, with exact scores, and the records of their runs, without folders or host names."""
    used = set(frame["run"].unique())
    records = [{key: run[key] for key in run if key not in _LOCAL} for run in runs if run["id"] in used]
    schema = schema_for(frame.columns)
    errors = frame["error"].map({error: anonymous(error) for error in frame["error"].unique()})
    flags = {field.name: frame.get(field.name, False) for field in schema if field.type == pa.bool_()}
    rows = frame.assign(error=errors, label_file="", **flags).reindex(columns=schema.names)
    rows.attrs = {}
    table = pa.Table.from_pandas(rows, schema, preserve_index=False).replace_schema_metadata()
    with writing(path) as temporary:
        temporary.write_bytes(encode_table(table, anonymous(records)))


def anonymous(value: Any) -> Any:
    """A record or text without its folder names and addresses."""
    if isinstance(value, dict):
        return {anonymous(key): anonymous(item) for key, item in value.items()}
    if isinstance(value, list):
        return [anonymous(item) for item in value]
    if isinstance(value, str):
        return _FOLDERS.sub("", _ADDRESS.sub("ADDRESS", value))
    return value
