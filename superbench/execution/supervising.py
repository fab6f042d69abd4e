"""Sees tasks through in sandboxes, and turns crashes and hangs into errors of single steps."""

import threading
from collections import defaultdict
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from superbench.execution.performing import perform
from superbench.execution.sandbox import CallFailed, Crashed, Sandbox
from superbench.execution.spares import unused_sandbox
from superbench.execution.tasks import Outcome, Task


class Supervisor:
    """Lends sandboxes to the threads that call it, and replaces those that are lost."""

    def __init__(self, time_limit: float) -> None:
        self._time_limit = time_limit
        self._sandboxes: list[Sandbox] = []
        self._idle: dict[Hashable, list[Sandbox]] = defaultdict(list)
        self._lock = threading.Lock()
        self._stopped = False

    def outcomes(self, task: Task) -> Iterator[Outcome]:
        """Yield the outcome of each step. After a crash or a hang, the rest go on in a new process.

        A step that crashes gets a second attempt, since an earlier one or the machine may be to blame.
        """
        done, retried = 0, -1
        while done < len(task.steps):
            try:
                with self._lent(task.segmenter.process) as sandbox:
                    for outcome in sandbox.call(
                        perform, replace(task, steps=task.steps[done:]), self._time_limit
                    ):
                        done += 1
                        yield outcome
            except CallFailed as failure:
                if self._stopped:
                    return
                if isinstance(failure, Crashed) and retried < done:
                    retried = done
                elif done < len(task.steps):
                    done += 1
                    yield Outcome(error=str(failure))

    def stop(self) -> None:
        """Kill every sandbox. Calls in progress end without further outcomes."""
        with self._lock:
            self._stopped = True
            for sandbox in self._sandboxes:
                sandbox.close()

    @contextmanager
    def _lent(self, process: Hashable) -> Iterator[Sandbox]:
        """A sandbox goes back to the idle ones only after a call that ended well."""
        with self._lock:
            if self._stopped:
                raise CallFailed("stopped")
            if not self._idle[process]:
                self._idle[process].append(unused_sandbox())
                self._sandboxes = [one for one in self._sandboxes if not one.closed] + self._idle[process]
            sandbox = self._idle[process].pop()
        yield sandbox
        with self._lock:
            self._idle[process].append(sandbox)
