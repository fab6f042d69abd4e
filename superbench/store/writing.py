"""Adds one run to a results folder. Each run writes only files of its own, so several can share a folder."""

import json
import secrets
import time
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self

from filelock import BaseFileLock, FileLock, Timeout

from superbench.files.atomic import writing
from superbench.store.journal import append_to_journal, seal_journal
from superbench.store.layout import FORMAT, FORMAT_KEY, JOURNALS, ROWS, RUNS, Row

_ROWS_PER_FILE = 4000


class RunWriter:
    """A context manager that saves a run's record, and its rows as they are added."""

    def __init__(self, folder: Path, record: dict[str, Any]) -> None:
        now = datetime.now(UTC)
        # Ids sort by time, which is how readers tell the newest rows.
        self.id = f"{now:%Y%m%dT%H%M%S%f}_{secrets.token_hex(2)}"
        self._folder = folder
        started = now.isoformat(timespec="seconds")
        self._record = {FORMAT_KEY: FORMAT, "id": self.id, "started": started, **record}
        self._clock = time.monotonic()
        self._journal_number = 0
        self._pending_rows = 0
        self._alive = self._lock(self.id)

    def __enter__(self) -> Self:
        for part in (RUNS, ROWS, JOURNALS):
            (self._folder / part).mkdir(parents=True, exist_ok=True)
        self._save_record(wall_seconds=None)
        self._seal_abandoned()
        self._alive.acquire()
        return self

    def __exit__(self, *_: object) -> None:
        # On a full disk the journal stays as it is, and readers take the rows from there.
        with suppress(OSError):
            seal_journal(self._journal)
            self._save_record(wall_seconds=round(time.monotonic() - self._clock, 1))
        self._alive.release()
        Path(self._alive.lock_file).unlink(missing_ok=True)

    def add(self, rows: list[Row]) -> None:
        """Save finished rows."""
        try:
            append_to_journal(self._journal, [row | {"run": self.id} for row in rows])
        except OSError:
            self._journal_number += 1  # Nothing may follow a line that was cut short.
            raise
        self._pending_rows += len(rows)
        if self._pending_rows >= _ROWS_PER_FILE:
            full, self._pending_rows = self._journal, 0
            self._journal_number += 1
            seal_journal(full)

    @property
    def _journal(self) -> Path:
        return self._folder / JOURNALS / f"{self.id}-{self._journal_number:04}.jsonl"

    def _lock(self, run_id: str) -> BaseFileLock:
        return FileLock(self._folder / JOURNALS / f"{run_id}.lock", blocking=False)

    def _save_record(self, wall_seconds: float | None) -> None:
        with writing(self._folder / RUNS / f"{self.id}.json") as temporary:
            temporary.write_text(
                json.dumps(self._record | {"wall_seconds": wall_seconds}, default=str), encoding="utf-8"
            )

    def _seal_abandoned(self) -> None:
        """Tidy up after killed runs. A run that is alive holds its lock."""
        for journal in (self._folder / JOURNALS).glob("*.jsonl"):
            lock = self._lock(journal.stem.rpartition("-")[0])
            with suppress(Timeout), lock:
                seal_journal(journal)
                Path(lock.lock_file).unlink(missing_ok=True)
