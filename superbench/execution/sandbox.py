"""Runs calls in a process of their own, so that a crash or a hang costs one step.

Process pools limit whole calls, and cannot tell which step of one was at fault. Here a call streams its
results, and each step has its own time limit.
"""

import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Any, Self

from superbench.errors import describe_exit
from superbench.execution.worker import Allowance, Finished

# The limit on steps that the user's limit does not cover: starting, importing, compiling and scoring.
SETUP_SECONDS = 900.0
_SECONDS_BETWEEN_CHECKS = 0.1

_SERVE = """import sys
sys.path[:] = sys.argv[3:]
from superbench.execution.worker import serve
serve(*sys.argv[1:3])
"""
# Its input ends when we close it or die, even by kill -9. The group holds whatever the worker started.
_GUARD = """import os, sys
os.read(0, 1)
if os.name == "nt":
    import subprocess
    subprocess.run(["taskkill", "/T", "/F", "/PID", sys.argv[1]], capture_output=True)
else:
    os.killpg(int(sys.argv[1]), 9)
"""
# Ctrl-C reaches neither process: the first key is for POSIX, the second for Windows.
_APART: dict[str, Any] = {
    "start_new_session": True,
    "creationflags": getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
}
_ONE_THREAD = {
    f"{library}_THREADS": "1"
    for library in ("OMP_NUM", "OPENBLAS_NUM", "MKL_NUM", "NUMBA_NUM", "VECLIB_MAXIMUM")
} | {"OPENCV_FOR_THREADS_NUM": "1"}
_GONE = object()


class CallFailed(Exception):
    """A call raised, or its process is lost. The sandbox is closed."""


class Crashed(CallFailed):
    """The process ended by itself, or something else killed it."""


class Sandbox:
    """One single-threaded worker process. One thread makes the calls, and any thread may close it.

    It imports the module `needed` at once, without waiting for a call.
    """

    def __init__(self, needed: str = "superbench") -> None:
        self._scratch = tempfile.TemporaryDirectory(prefix="superbench-", ignore_cleanup_errors=True)
        allowance_file = Path(self._scratch.name, "allowance")
        self._allowance = Allowance(allowance_file)
        self._worker = subprocess.Popen(
            [sys.executable, "-c", _SERVE, str(allowance_file), needed, *sys.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ
            | _ONE_THREAD
            | dict.fromkeys(["TMPDIR", "SUPERBENCH_SCRATCH"], self._scratch.name),
            **_APART,
        )
        self._guard = subprocess.Popen(
            [sys.executable, "-IS", "-c", _GUARD, str(self._worker.pid)],
            stdin=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            **_APART,
        )
        self._messages: SimpleQueue[Any] = SimpleQueue()
        Thread(target=self._listen, daemon=True).start()

    @property
    def closed(self) -> bool:
        """Whether it has been closed, as it is after any failure."""
        return self._worker.returncode is not None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def call[Result](self, function: Callable[..., Iterable[Result]], *arguments: Any) -> Iterator[Result]:
        """Yield what the generator `function(*arguments)` yields in the worker."""
        assert self._worker.stdin
        self._allowance.grant(SETUP_SECONDS)
        with suppress(OSError):  # A dead worker is reported below.
            # Pickled twice, so that the worker can report a call that it cannot import.
            pickle.dump(pickle.dumps((function, arguments)), self._worker.stdin)
            self._worker.stdin.flush()
        while not isinstance(message := self._receive(), Finished):
            yield message
        if message.error:
            self.close()
            raise CallFailed(message.error)

    def close(self) -> int:
        """Kill the worker and every process that it started. Returns the worker's exit status."""
        assert self._worker.stdin and self._guard.stdin
        self._guard.stdin.close()
        self._guard.wait()
        with suppress(OSError):
            self._worker.stdin.close()
        status = self._worker.wait()
        self._scratch.cleanup()
        return status

    def _listen(self) -> None:
        assert self._worker.stdout
        with self._worker.stdout as pipe, suppress(EOFError, pickle.UnpicklingError):
            while True:
                self._messages.put(pickle.load(pipe))
        self._messages.put(_GONE)

    def _receive(self) -> Any:
        while True:
            with suppress(Empty):
                if (message := self._messages.get(timeout=_SECONDS_BETWEEN_CHECKS)) is _GONE:
                    raise Crashed(f"the process {describe_exit(self.close())}")
                return message
            if (limit := self._allowance.exceeded()) and self._messages.empty():
                self.close()
                raise CallFailed(f"no result within the time limit of {limit:g} s")
