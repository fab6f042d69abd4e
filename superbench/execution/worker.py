"""The inside of a sandbox: a process that runs the calls it is sent, and streams back what they yield."""

import gc
import mmap
import os
import pickle
import struct
import sys
import time
import traceback
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from superbench.errors import InputError

_allowance: Allowance | None = None


class Allowance:
    """When the current step began and how long it may take, in memory that both processes map.

    Messages would wake the parent several times for each label map.
    """

    _LAYOUT = struct.Struct("dd")

    def __init__(self, path: Path) -> None:
        with path.open("a+b") as file:
            file.write(bytes(self._LAYOUT.size))
            file.flush()
            self._memory = mmap.mmap(file.fileno(), self._LAYOUT.size)

    def grant(self, seconds: float) -> None:
        """Start a step."""
        self._memory[:] = self._LAYOUT.pack(time.monotonic(), seconds)

    def exceeded(self) -> float | None:
        """The limit, if the step has passed it."""
        start, seconds = self._LAYOUT.unpack(self._memory[:])
        return seconds if time.monotonic() - start > seconds else None


@dataclass(frozen=True)
class Finished:
    """The end of one call."""

    error: str | None = None


def allow(seconds: float) -> None:
    """Set the time limit of the step that follows."""
    if _allowance:
        _allowance.grant(seconds)


def describe(error: BaseException) -> str:
    """An exception as one line, with the place that raised it unless it is one of our own messages."""
    text = " ".join(str(error).split())[:1000].encode(errors="backslashreplace").decode()
    if isinstance(error, InputError):
        return text
    place = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__}: {text} ({Path(place.filename).name}, line {place.lineno})"


def import_quickly(module: str) -> None:
    """Import large libraries without searching their objects for garbage, now or later. It saves a fifth."""
    if module not in sys.modules:
        gc.disable()
        try:
            import_module(module)
        finally:
            gc.freeze()
            gc.enable()


def serve(allowance_file: str, needed: str) -> None:
    """Answer calls until the parent goes."""
    global _allowance
    _allowance = Allowance(Path(allowance_file))
    # The pipes move aside, so that a method that prints or reads cannot disturb them.
    calls, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    del sys.argv[1:]  # Research code often parses its arguments on import.
    with suppress(Exception):  # The first call imports it again, and reports the error.
        import_quickly(needed)
    while calls.peek(1):
        for answer in _answers(pickle.load(calls)):
            pickle.dump(answer, answers)
            answers.flush()


def _answers(call: bytes) -> Iterator[object]:
    try:
        function, arguments = pickle.loads(call)
        yield from function(*arguments)
    except (Exception, SystemExit) as error:
        yield Finished(describe(error))
    else:
        yield Finished()
