"""Leaves out the work that a results folder already holds, and finds the label maps that it keeps."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pandas as pd

from superbench.store.layout import LABELS, SLOT, TIMES
from superbench.sweep.digests import short_digest
from superbench.sweep.experiment import Execution
from superbench.sweep.tasks import Row, Task, Trial

_VARIANT = ("method", "params", "m", "degradation", "level", "identity")
_LABEL_MAP = (*_VARIANT, "dataset", "image", "image_digest", "k")
_WORK = (*_LABEL_MAP, "protocol", "protocol_version", "scoring_digest")

_Key = tuple[Any, ...]


def _key(row: Row, columns: Iterable[str]) -> _Key:
    return tuple(map(row.__getitem__, columns))


def stored_values(frame: pd.DataFrame, columns: Iterable[str]) -> Iterator[_Key]:
    """Each row's values as a plan has them: None for NaN, which would not equal itself."""
    series = [frame[name].astype(object) for name in columns]
    return zip(*(values.where(values.notna(), None).tolist() for values in series), strict=True)


def label_file(folder: Path, row: Row) -> Path:
    """Where `--save-labels` puts a row's label map. The digests keep an outdated one from being found."""
    parts = [
        row["method"],
        row["params"],
        row["m"] and f"m={row['m']:g}",
        row["level"] and row["degradation"],
    ]
    readable = re.sub(r"[^\w=.-]+", "_", "_".join(filter(None, parts)), flags=re.ASCII).lstrip(".")[:60]
    variant = f"{readable}_{short_digest(*_key(row, _VARIANT))[:10]}"
    name = f"{quote(row['image'], safe=' ')}_{row['image_digest'][:8]}.png"
    return folder.absolute() / LABELS / quote(row["dataset"], safe=" ") / variant / str(row["k"]) / name


def remaining(tasks: list[Task], stored: pd.DataFrame, execution: Execution) -> list[Task]:
    """The tasks without their finished rows. A saved label map is scored in place of segmenting again."""
    stored = stored[(stored["status"] == "ok") & (not execution.recompute)]
    finished = set(stored_values(stored, _WORK))
    times = {}
    if (execution.out / LABELS).is_dir():
        times = dict(zip(stored_values(stored, _LABEL_MAP), stored_values(stored, TIMES), strict=True))

    def rest(trial: Trial) -> Trial:
        rows = tuple(row for row in trial.rows if _key(row, _WORK) not in finished)
        if not trial.setting or not (times or execution.save_labels):
            return replace(trial, rows=rows)
        file, time = label_file(execution.out, trial.rows[0]), times.get(_key(trial.rows[0], _LABEL_MAP))
        saved = file.exists()
        if time and saved:
            return Trial(tuple(row | dict(zip(TIMES, time, strict=True)) for row in rows), None, file)
        return (
            Trial(trial.rows, trial.setting, file)
            if execution.save_labels or saved
            else replace(trial, rows=rows)
        )

    trimmed = [
        replace(task, trials=tuple(one for one in map(rest, task.trials) if one.rows)) for task in tasks
    ]
    return [task for task in trimmed if task.trials]


def rows_of(tasks: list[Task], stored: pd.DataFrame) -> pd.DataFrame:
    """The stored rows that the tasks ask for."""
    wanted = {_key(row, SLOT) for task in tasks for trial in task.trials for row in trial.rows}
    return stored.loc[[slot in wanted for slot in stored_values(stored, SLOT)]]
