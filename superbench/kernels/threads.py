"""Splits serial kernels over threads. One thread is the default, as sweeps are parallel over images."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from itertools import pairwise
from typing import Any

# The thread count, and a pool of all but the calling thread.
_THREADS: ContextVar[tuple[int, ThreadPoolExecutor | None]] = ContextVar("threads", default=(1, None))


def usable_cores() -> int:
    """The cores that this process may run on, which a batch system may restrict."""
    return os.process_cpu_count() or 1


def thread_count() -> int:
    """How many threads the current call may use."""
    return _THREADS.get()[0]


@contextmanager
def using_threads(count: int) -> Iterator[None]:
    """Let the methods called inside use up to `count` threads."""
    with ThreadPoolExecutor(count - 1) if count > 1 else nullcontext() as pool, _THREADS.set((count, pool)):
        yield


def over_range(function: Callable[..., object], length: int, *arguments: Any) -> None:
    """Call `function(start, stop, *arguments)` on slices that together make up `range(length)`.

    Items must not depend on each other, so that the result is the same for any number of threads.
    """
    count, pool = _THREADS.get()
    parts = min(count, length)
    if pool is None or parts <= 1:
        function(0, length, *arguments)
        return
    own, *others = pairwise(length * part // parts for part in range(parts + 1))
    futures = [pool.submit(function, *bounds, *arguments) for bounds in others]
    function(*own, *arguments)
    for future in futures:
        future.result()
