"""Times a method's calls, without compilation or loading, and under the time limit."""

import os
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import NamedTuple

from numba.core import event

from superbench.execution.sandbox import SETUP_SECONDS
from superbench.execution.worker import allow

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

    def once[Result](self, call: Callable[[], Result], grace: float = 0.0) -> tuple[Result, Cost]:
        """Time one call."""
        allow(self.limit + grace)
        wall, cpu = time.perf_counter(), _cpu_time()
        try:
            return call(), Cost(time.perf_counter() - wall, _cpu_time() - cpu)
        finally:
            allow(SETUP_SECONDS)

    def repeated[Result](self, stage: Hashable, call: Callable[[], Result]) -> list[Result]:
        """Make a call, again if it was this process's first of the stage or if numba compiled during it."""
        first = stage not in _warm_stages
        with event.install_recorder("numba:compiler_lock") as compilation:
            results = [call()]
        if not self.exact:
            return results
        _warm_stages.add(stage)
        return [*results, call()] if first or compilation.buffer else results

    def warm[Result](self, stage: Hashable, call: Callable[[], Result], grace: float) -> tuple[Result, Cost]:
        """Time the last of such calls. Until the stage is warm, a call has `grace` more seconds."""
        return self.repeated(stage, lambda: self.once(call, 0 if stage in _warm_stages else grace))[-1]


def _cpu_time() -> float:
    children = os.times()
    return time.process_time() + children.children_user + children.children_system
