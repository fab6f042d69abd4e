"""Times a method's calls, without compilation or loading, and under the time limit."""

import os
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from numba.core import event

from superbench.sweep.sandbox import SETUP_SECONDS
from superbench.sweep.worker import allow

Result = TypeVar("Result")

_warm_stages: set[Hashable] = set()


class Cost(NamedTuple):
    """Wall time, and CPU time with that of child processes."""

    seconds: float = 0.0
    cpu_seconds: float = 0.0

    def plus(self, other: Cost) -> Cost:
        """The cost of both."""
        return Cost(self.seconds + other.seconds, self.cpu_seconds + other.cpu_seconds)


@dataclass(frozen=True)
class Stopwatch:
    """Makes calls under a time limit. Unless it is `exact`, no call is repeated for the sake of its time."""

    limit: float
    exact: bool = True

    def once(self, call: Callable[[], Result], grace: float = 0.0) -> tuple[Result, Cost]:
        """Time one call."""
        allow(self.limit + grace)
        wall, cpu = time.perf_counter(), _cpu_time()
        try:
            return call(), Cost(time.perf_counter() - wall, _cpu_time() - cpu)
        finally:
            allow(SETUP_SECONDS)

    def warm(self, stage: Hashable, call: Callable[[], Result], grace: float = 0.0) -> tuple[Result, Cost]:
        """Time a call, again if it was this process's first of the stage or if numba compiled during it.

        The first call has `grace` more seconds.
        """
        first = stage not in _warm_stages
        with event.install_recorder("numba:compiler_lock") as compilation:
            outcome = self.once(call, grace if first else 0.0)
        _warm_stages.add(stage)
        return self.once(call) if self.exact and (first or compilation.buffer) else outcome


def _cpu_time() -> float:
    children = os.times()
    return time.process_time() + children.children_user + children.children_system
