"""Sandboxes that start before they are asked for, and import while the command itself is importing."""

from collections.abc import Iterator
from contextlib import contextmanager

from superbench.execution.sandbox import Sandbox

_PERFORMING = "superbench.execution.performing"

_spares: list[Sandbox] = []


@contextmanager
def started_ahead(count: int) -> Iterator[None]:
    """Start sandboxes now, and at the end close those that nobody took."""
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
