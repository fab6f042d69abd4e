"""Tells the user how far a run is: a bar in a terminal, and a line now and then in a log."""

import time
from datetime import timedelta
from typing import Self

from rich import progress
from rich.console import Console

from superbench.store.schema import Row

_SECONDS_BETWEEN_LINES = 30
_ERRORS_SHOWN = 10

_console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def say(text: str) -> None:
    """Print a line that is not part of the results."""
    _console.print(text)


class Progress:
    """A context manager that counts rows, and shows each new kind of error as it happens."""

    def __init__(self, total: int) -> None:
        self._bar = progress.Progress(
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            "rows,",
            progress.TimeElapsedColumn(),
            "spent,",
            progress.TimeRemainingColumn(),
            "left {task.description}",
            console=_console,
            refresh_per_second=2,
            speed_estimate_period=300,
            transient=True,
            disable=not _console.is_interactive,
        )
        self._id = self._bar.add_task("(warming up)", total=total)
        self._last_line = time.monotonic()
        self._errors: set[tuple[str, str]] = set()

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._bar.live.stop()

    def count(self, rows: list[Row]) -> None:
        """Take note of finished rows."""
        self._bar.update(self._id, advance=len(rows), description="")
        for row in rows:
            kind = (row["method"], row["error"])
            if row["error"] and kind not in self._errors and len(self._errors) < _ERRORS_SHOWN:
                self._errors.add(kind)
                say(f"{row['method']} failed on {row['image']} at K = {row['k']}: {row['error']}")
        if self._bar.disable and time.monotonic() - self._last_line > _SECONDS_BETWEEN_LINES:
            self._last_line = time.monotonic()
            state = self._bar.tasks[0]
            left = f", {timedelta(seconds=state.time_remaining)} left" if state.time_remaining else ""
            say(f"{state.completed:.0f} of {state.total} rows{left}")
