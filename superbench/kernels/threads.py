"""Splits serial kernels over threads. One thread is the default, as sweeps are parallel over images."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import pairwise
from typing import Any

_THREADS: ContextVar[int] = ContextVar("threads", default=1)


def usable_cores() -> int:
    """The cores that this process may run on, which a batch system may restrict."""
    return os.process_cpu_count() or 1


def thread_count() -> int:
    """How many threads the current call may use."""
    return _THREADS.get()


@contextmanager
def using_threads(count: int) -> Iterator[None]:
    """Let the methods called inside use up to `count` threads."""
    token = _THREADS.set(count)
    try:
        yield
    finally:
        _THREADS.reset(token)


def over_range(function: Callable[..., object], length: int, *arguments: Any) -> None:
    """Call `function(start, stop, *arguments)` on slices that together make up `range(length)`.

    Items must not depend on each other, so that the result is the same for any number of threads.
    """
    parts = min(thread_count(), length)
    if parts <= 1:
        function(0, length, *arguments)
        return
    cuts = [length * part // parts for part in range(parts + 1)]
    with ThreadPoolExecutor(parts) as pool:
        for future in [pool.submit(function, start, stop, *arguments) for start, stop in pairwise(cuts)]:
            future.result()
