"""The inside of a sandbox: a process that runs the calls it is sent, and streams back what they yield."""

import os
import pickle
import sys
import traceback
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from superbench.errors import InputError

_channel: BinaryIO | None = None


@dataclass(frozen=True)
class Allowance:
    """How long the worker may now stay silent before it counts as hung."""

    seconds: float


@dataclass(frozen=True)
class Finished:
    """The end of one call."""

    error: str | None = None


def allow(seconds: float) -> None:
    """Set the time limit of the step that follows."""
    _send(Allowance(seconds))


def describe(error: BaseException) -> str:
    """An exception as one line, with the place that raised it unless it is one of our own messages."""
    text = " ".join(str(error).split())[:1000]
    if isinstance(error, InputError):
        return text
    place = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__}: {text} ({Path(place.filename).name}, line {place.lineno})"


def serve() -> None:
    """Answer calls until the parent goes."""
    global _channel
    # The pipes move aside, so that a method that prints or reads cannot disturb them.
    calls, _channel = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    while calls.peek(1):
        call = pickle.load(calls)
        try:
            function, arguments = pickle.loads(call)
            for result in function(*arguments):
                _send(result)
        except (Exception, SystemExit) as error:
            _send(Finished(describe(error)))
        else:
            _send(Finished())


def _send(message: object) -> None:
    if _channel:
        pickle.dump(message, _channel)
        _channel.flush()
