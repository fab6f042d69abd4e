"""Opens results folders and snapshots, also while a run is writing to them."""

import json
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from superbench.errors import InputError
from superbench.store.journal import read_journal
from superbench.store.layout import (
    FORMAT_KEY,
    JOURNALS,
    ROWS,
    RUNS,
    RUNS_KEY,
    SCHEMA,
    check_format,
    is_results_folder,
)
from superbench.store.newest import keep_newest

_PUBLISHED = Path(__file__).parent.parent / "published"


def load_results(*sources: str | Path) -> pd.DataFrame:
    """Load results, one row per image and setting.

    Parameters
    ----------
    *sources
        Results folders, snapshot files, or names of the snapshots that ship with superbench.

    Returns
    -------
    The rows of each method's newest code. ``frame.attrs["notes"]`` says what older rows were left out.

    Raises
    ------
    ValueError
        If a source does not hold results, is damaged, or is in a later format.
    """
    tables = [table for source in sources for table in _tables(locate(source))]
    # A file from before a metric was added lacks its column, which becomes NaN.
    return keep_newest(
        pa.concat_tables([SCHEMA.empty_table(), *tables], promote_options="default").to_pandas()
    )


def load_runs(*sources: str | Path) -> list[dict[str, Any]]:
    """The record of each run behind the sources, oldest first."""
    runs = {run["id"]: run for source in sources for run in _runs(locate(source))}
    return [runs[run_id] for run_id in sorted(runs)]


def locate(source: str | Path) -> Path:
    """The folder or file that a source stands for."""
    path = Path(source)
    if path.is_file() or is_results_folder(path):
        return path
    published = {file.stem: file for file in sorted(_PUBLISHED.glob("*.parquet"))}
    if str(source) in published:
        return published[str(source)]
    problem = "holds no superbench results" if path.exists() else "does not exist"
    names = f"; the published results: {', '.join(published)}" if published else ""
    raise InputError(f"{source} {problem}{names}")


def _visible(folder: Path, suffix: str) -> list[Path]:
    """The finished files of a folder. Those still being written start with a dot."""
    return sorted(folder.glob(f"[!.]*{suffix}"))


def _tables(path: Path) -> list[pa.Table]:
    if path.is_file():
        return [_read_parquet(path)[0]]
    _runs(path)  # Checks the format before any journal is parsed.
    # Journals come first: one that vanishes meanwhile has become a Parquet file by then.
    pending = [row for journal in _visible(path / JOURNALS, ".jsonl") for row in read_journal(journal)]
    sealed = [_read_parquet(file)[0] for file in _visible(path / ROWS, ".parquet")]
    return [*sealed, pa.Table.from_pylist(pending, SCHEMA)]


def _read_parquet(path: Path) -> tuple[pa.Table, dict[bytes, bytes]]:
    try:
        with pq.ParquetFile(path) as file:
            metadata = file.metadata.metadata or {}
            check_format(metadata.get(FORMAT_KEY.encode()), path)
            return file.read(SCHEMA.names, use_threads=False), metadata
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"cannot read {path} as superbench results: {error}") from error


def _runs(path: Path) -> list[dict[str, Any]]:
    if path.is_file():
        return json.loads(_read_parquet(path)[1].get(RUNS_KEY.encode(), b"[]"))
    return [_read_run(file) for file in _visible(path / RUNS, ".json")]


def _read_run(path: Path) -> dict[str, Any]:
    try:
        run = json.loads(path.read_bytes())
    except ValueError as error:
        raise InputError(f"{path} is damaged: {error}") from error
    check_format(run.get(FORMAT_KEY) if isinstance(run, dict) else None, path)
    return run
