"""The columns of a row, the parts of a results folder, and the version of both."""

from pathlib import Path
from typing import Any

import pyarrow as pa

from superbench.errors import InputError
from superbench.metrics import METRICS

FORMAT = 1
FORMAT_KEY = "superbench_format"
RUNS_KEY = "superbench_runs"

ROWS = "rows"
JOURNALS = "journals"
RUNS = "runs"
LABELS = "labels"

SCORES = ("n", "pieces", *METRICS)
TIMES = ("seconds", "cpu_seconds")
# What a row is a measurement of. A reader keeps one row for each combination.
SLOT = ("dataset", "method", "params", "protocol", "degradation", "level", "k", "m", "image")

_TEXT, _REAL = pa.string(), pa.float64()
SCHEMA = pa.schema(
    {
        **dict.fromkeys(("dataset", "split", "image", "image_digest"), _TEXT),
        **dict.fromkeys(("method", "params", "settings", "title", "identity"), _TEXT),
        "k": pa.int64(),
        "m": _REAL,
        "native": _TEXT,
        "native_value": _REAL,
        "degradation": _TEXT,
        "level": _REAL,
        "protocol": _TEXT,
        "protocol_version": pa.int64(),
        "scoring_digest": _TEXT,
        **dict.fromkeys((*SCORES, *TIMES), _REAL),
        **dict.fromkeys(("status", "error"), _TEXT),
        **dict.fromkeys(("oracle", "seen_in_training"), pa.bool_()),
        "run": _TEXT,
    },
    metadata={FORMAT_KEY: str(FORMAT)},
)

Row = dict[str, Any]


def is_results_folder(path: Path) -> bool:
    """Whether any run has written here."""
    return (path / RUNS).is_dir()


def check_format(version: int | bytes | None, path: Path) -> None:
    """Refuse a file that is not ours, or that a later release wrote."""
    if version is None:
        raise InputError(f"{path} does not hold superbench results")
    if int(version) > FORMAT:
        raise InputError(
            f"{path} is in results format {int(version)}; this superbench reads up to {FORMAT}. Upgrade it"
        )
