"""The columns of a row, the parts of a results folder, and the version of both."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pyarrow as pa

from superbench.metrics import METRICS
from superbench.store.grid import GRID_COLUMNS
from superbench.store.key import Key

FORMAT = 2
FORMAT_KEY = "superbench_format"
RUNS_KEY = "superbench_runs"

ROWS = "rows"
JOURNALS = "journals"
RUNS = "runs"
LABELS = "labels"
DAMAGED = "damaged"

IMPORTED = "imported"  # The identity of label maps that were made elsewhere.

type Row = dict[str, Any]
type Record = dict[str, Any]  # Of one run.


KEY = list(Key._fields)
GRID_SCORES = list(GRID_COLUMNS.values())
TIMES = ["seconds", "cpu_seconds"]

_TEXT, _REAL = pa.large_string(), pa.float64()  # The types that pandas takes as they are.
_BEFORE_SCORES = {
    **dict.fromkeys(("dataset", "split", "image", "image_digest"), _TEXT),
    **dict.fromkeys(("method", "params", "settings", "title", "identity"), _TEXT),
    **{"k": pa.int64(), "m": _REAL, "seed": _REAL, "native": _TEXT, "native_value": _REAL},
    **{"degradation": _TEXT, "level": _REAL},
    **{"protocol": _TEXT, "protocol_version": pa.int64(), "scoring_digest": _TEXT},
}
_AFTER_SCORES = {
    **dict.fromkeys((*GRID_SCORES, "specks", "annotators", "unknown", *TIMES), _REAL),
    **dict.fromkeys(("status", "error", "label_file"), _TEXT),
    **dict.fromkeys(("oracle", "seen_in_training", "connected", "random"), pa.bool_()),
    "run": _TEXT,
}
FACTS = frozenset({*_BEFORE_SCORES, *_AFTER_SCORES, "source"})


def score_columns(columns: Iterable[str] = ()) -> list[str]:
    """The counts, the built-in metrics, and each further one among the columns."""
    return list(dict.fromkeys(["n", "pieces", *METRICS, *(name for name in columns if name not in FACTS)]))


def schema_for(columns: Iterable[str] = ()) -> pa.Schema:
    """The schema of rows with these columns."""
    return pa.schema(_BEFORE_SCORES | dict.fromkeys(score_columns(columns), _REAL) | _AFTER_SCORES)


def as_table(rows: list[Row]) -> pa.Table:
    """The rows, with null for what one lacks."""
    return pa.Table.from_pylist(rows, schema_for({name: None for row in rows for name in row}))


def is_results_folder(path: Path) -> bool:
    """Whether any run has written here."""
    return (path / RUNS).is_dir()
