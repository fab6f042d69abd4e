"""The workers of this machine."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from superbench.sweep.supervising import Supervisor
from superbench.sweep.tasks import Row, Task


class LocalWorkers:
    """`Workers` that save each row the moment that it is scored."""

    def __init__(self, count: int, time_limit: float) -> None:
        self.count = count
        self.backlog = 2 * count
        self._supervisor = Supervisor(time_limit)
        self._threads = ThreadPoolExecutor(count)

    def submit(self, task: Task, save: Callable[[list[Row]], None]) -> Future[Any]:
        def run() -> list[Row]:
            for rows in self._supervisor.rows(task):
                save(rows)
            return []

        return self._threads.submit(run)

    def unsaved_rows(self, task: Task, future: Future[Any]) -> list[Row]:
        return future.result()

    def close(self) -> None:
        self._supervisor.stop()
        self._threads.shutdown(cancel_futures=True)
