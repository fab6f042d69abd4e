"""Adds one run to a results folder. Each run writes only files of its own, so several can share a folder."""

import re
import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

from filelock import BaseFileLock, FileLock, Timeout

from superbench.errors import InputError
from superbench.files.atomic import writing
from superbench.store.encoding import Damaged, encode_line
from superbench.store.journal import append_to_journal, seal_journal
from superbench.store.reading import Results, read_folder
from superbench.store.schema import DAMAGED, JOURNALS, ROWS, RUNS, Record, Row

_ROWS_PER_FILE = 4000
_RUN_FILE = re.compile(r"(r\d{6}|\d{8}T\d{12})_")  # In formats 2 and 1.


class RunWriter:
    """A context manager that saves a run's record, and its rows as they are added."""

    def __init__(self, folder: Path, record: Record) -> None:
        # Runs are numbered, since clocks can be wrong. The letter sorts them after format 1's dates.
        numbers = (re.match(r"r(\d+)_", file.name) for file in folder.glob("*/r*"))
        number = 1 + max((int(match[1]) for match in numbers if match), default=0)
        self.id = f"r{number:06}_{secrets.token_hex(4)}"
        self._folder = folder
        self._record = {"id": self.id, "started": datetime.now(UTC).isoformat(timespec="seconds"), **record}
        self._clock = time.monotonic()
        self._journal_number = 0
        self._pending_rows = 0
        self._alive = self._lock(self.id)

    def __enter__(self) -> Self:
        for part in (RUNS, ROWS, JOURNALS):
            (self._folder / part).mkdir(parents=True, exist_ok=True)
        self.amend(wall_seconds=None)
        self._seal_abandoned()
        self._alive.acquire()
        return self

    def __exit__(self, *_: object) -> None:
        # On a full disk the journal stays as it is, and readers take the rows from there.
        with suppress(OSError):
            seal_journal(self._journal)
            self.amend(wall_seconds=round(time.monotonic() - self._clock, 1))
        _discard(self._alive)

    def amend(self, **keys: object) -> None:
        """Add to the run's record."""
        self._record |= keys
        with writing(self._folder / RUNS / f"{self.id}.json") as temporary:
            temporary.write_bytes(encode_line(self._record))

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

    def _seal_abandoned(self) -> None:
        """Tidy up after killed runs. A run that is alive holds its lock."""
        for journal in (self._folder / JOURNALS).glob("*.jsonl"):
            lock = self._lock(journal.stem.rpartition("-")[0])
            with suppress(Timeout):
                lock.acquire()
                seal_journal(journal)
                _discard(lock)


def _discard(lock: BaseFileLock) -> None:
    """Windows deletes no file that is open, so the lock is released first."""
    lock.release()
    with suppress(OSError):
        Path(lock.lock_file).unlink()


def read_repairing(folder: Path, say: Callable[[str], None]) -> Results:
    """A folder's rows, after moving each damaged file to `damaged/`."""
    while True:
        try:
            return read_folder(folder)
        except Damaged as error:
            file = error.path
            if not any(_RUN_FILE.match(one.name) for one in folder.glob("*/*")):
                raise InputError(f"{file} is no file of superbench's; give another --out") from None
            say(f"{error}. It is now in {folder / DAMAGED}, and its rows count as missing.")
        (folder / DAMAGED).mkdir(exist_ok=True)
        file.replace(folder / DAMAGED / file.name)
        if file.parent.name == RUNS:  # What that run found to be outdated is no longer known.
            lost = {"why": "A run's record was damaged", "rows": {}}
            file.write_bytes(encode_line({"id": file.stem, "planned": {}, "outdates": [lost]}))
