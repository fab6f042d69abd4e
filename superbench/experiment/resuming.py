"""Leaves out the work that a results folder already holds, and places the label maps that it keeps."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote

from superbench.execution.tasks import Case, Existing, Step, Task, ToMake
from superbench.experiment.rows import key_of, saved_labels, scoring
from superbench.experiment.specification import Execution
from superbench.methods.external.watching import short_digest
from superbench.metrics import PROTOCOLS
from superbench.store.key import Key
from superbench.store.schema import LABELS, Row


class Stored:
    """A folder's rows, by their case."""

    def __init__(self, rows: Iterable[Row]) -> None:
        self._by_case: dict[Key, list[Row]] = {}
        for row in rows:
            self._by_case.setdefault(key_of(row)._replace(protocol=""), []).append(row)

    def __iter__(self) -> Iterator[list[Row]]:
        return iter(self._by_case.values())

    def of(self, case: Case) -> list[Row]:
        """The rows of a case, if neither its method nor its image has changed."""
        rows = self._by_case.get(case.key(), ())
        return [
            row
            for row in rows
            if (row["identity"], row["image_digest"]) == (case.variant.identity, case.image.digest)
        ]


def latest_labels(rows: list[Row], folder: Path) -> Existing | None:
    """The label map that the latest attempt at a case saved."""
    return saved_labels(max(rows, key=lambda row: row["run"]), folder) if rows else None


def remaining(tasks: list[Task], stored: Stored, execution: Execution) -> list[Task]:
    """The tasks without their finished rows. A saved label map is scored in place of segmenting again."""
    folder = execution.out.absolute()

    def rest(step: Step) -> Step:
        rows = stored.of(step.case)
        finished = set() if execution.recompute else {row["protocol"] for row in rows if _finishes(row, step)}
        lacking = replace(step, protocols=tuple(name for name in step.protocols if name not in finished))
        if isinstance(step.labels, Existing):
            return lacking
        saved = latest_labels(rows, folder)
        if saved and not execution.recompute:
            return replace(lacking, labels=saved)
        return (
            replace(step, labels=ToMake(_label_file(folder, step.case)))
            if saved or execution.save_labels
            else lacking
        )

    trimmed = [Task(tuple(step for step in map(rest, task.steps) if step.protocols)) for task in tasks]
    return [task for task in trimmed if task.steps]


def _finishes(row: Row, step: Step) -> bool:
    protocol = PROTOCOLS.get(row["protocol"])
    current = protocol is not None and row["protocol_version"] == protocol.version
    return current and row["status"] == "ok" and scoring(step).issubset(row["scoring_digest"].split())


def _label_file(folder: Path, case: Case) -> Path:
    """Readable, with digests that keep it apart from every other case's."""
    key = case.key()
    parts = [key.method, key.params, key.m and f"m={key.m:g}", key.degradation, key.seed]
    text = "_".join(map(str, filter(None, parts)))
    readable = re.sub(r"[^\w=.-]+", "_", text, flags=re.ASCII).lstrip(".")[:60]
    variant = f"{readable}_{short_digest(*key._replace(k=0, image=''), case.variant.identity)[:10]}"
    name = f"{quote(key.image, safe=' ')}_{case.image.digest[:8]}.png"
    return folder / LABELS / quote(key.dataset, safe=" ") / variant / str(key.k) / name
