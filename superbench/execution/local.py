"""The workers of this machine."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

from superbench.execution.supervising import Supervisor
from superbench.execution.tasks import Outcome, Step, Task


class LocalWorkers:
    """`Workers` that pass on each outcome the moment that it is there."""

    def __init__(self, count: int, time_limit: float) -> None:
        self.count = count
        self.backlog = 2 * count
        self._supervisor = Supervisor(time_limit)
        self._threads = ThreadPoolExecutor(count)

    def submit(self, task: Task, receive: Callable[[Step, Outcome], None]) -> Future[list[Outcome]]:
        def run() -> list[Outcome]:
            for outcome, step in zip(self._supervisor.outcomes(task), task.steps, strict=False):
                receive(step, outcome)
            return []

        return self._threads.submit(run)

    def withheld(self, task: Task, future: Future[list[Outcome]]) -> list[Outcome]:
        return future.result()

    def close(self) -> None:
        self._supervisor.stop()
        self._threads.shutdown(cancel_futures=True)
