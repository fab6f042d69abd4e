"""Sandboxes that start before they are asked for, and import while this process is importing."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from superbench.execution.sandbox import Sandbox

_PERFORMING = "superbench.execution.performing"

_spares: list[Sandbox] = []


@contextmanager
def started_ahead(jobs: object, scheduler: object) -> Iterator[None]:
    """Start sandboxes for these options, yet to be checked, and at the end close those that nobody took."""
    # No more than two, since the plan may turn out to need few.
    count = 0 if scheduler else 1 if (jobs or os.process_cpu_count()) == 1 else 2
    try:
        _spares.extend(Sandbox(_PERFORMING) for _ in range(count))
        yield
    finally:
        while _spares:
            _spares.pop().close()


def unused_sandbox() -> Sandbox:
    """A sandbox for tasks, in which no call has been made."""
    try:
        return _spares.pop()
    except IndexError:
        return Sandbox(_PERFORMING)
