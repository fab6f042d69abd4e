"""Sees tasks through in sandboxes, and turns crashes and hangs into error rows."""

import threading
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from superbench.sweep.performing import perform
from superbench.sweep.sandbox import CallFailed, Crashed, Sandbox
from superbench.sweep.tasks import Row, Task


class Supervisor:
    """Keeps a sandbox for each thread that calls it, and replaces those that are lost."""

    def __init__(self, time_limit: float) -> None:
        self._time_limit = time_limit
        self._sandboxes: dict[tuple[int, Path | None], Sandbox] = {}
        self._lock = threading.Lock()
        self._stopped = False

    def rows(self, task: Task) -> Iterator[list[Row]]:
        """Yield the rows of each trial. After a crash or a hang, the rest go on in a new process.

        A trial that crashes gets a second attempt, since an earlier one or the machine may be to blame.
        """
        done, retried = 0, -1
        while done < len(task.trials):
            rest = replace(task, trials=task.trials[done:])
            try:
                for rows in self._sandbox(task.imports_from).call(perform, rest, self._time_limit):
                    done += 1
                    yield rows
            except CallFailed as failure:
                if self._stopped:
                    return
                if isinstance(failure, Crashed) and retried < done:
                    retried = done
                elif done < len(task.trials):
                    yield task.trials[done].failed(str(failure))
                    done += 1

    def stop(self) -> None:
        """Kill every sandbox. Calls in progress end without further rows."""
        with self._lock:
            self._stopped = True
            for sandbox in self._sandboxes.values():
                sandbox.close()

    def _sandbox(self, folder: Path | None) -> Sandbox:
        key = (threading.get_ident(), folder)
        with self._lock:
            if self._stopped:
                raise CallFailed("stopped")
            if key not in self._sandboxes or self._sandboxes[key].closed:
                self._sandboxes[key] = Sandbox()
            return self._sandboxes[key]
