"""Hands tasks to workers, and passes their outcomes on, one at a time."""

import threading
from collections import Counter, deque
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from queue import SimpleQueue
from typing import Protocol

from superbench.execution.segmenters.base import Segmenter
from superbench.execution.segmenters.builtin import BuiltIn
from superbench.execution.tasks import Outcome, Purpose, Step, Task, ToMake

type Receive = Callable[[Step, Outcome], None]


class Workers(Protocol):
    """`count` workers, which are best kept busy with `backlog` tasks handed out."""

    count: int
    backlog: int

    def submit(self, task: Task, receive: Receive) -> Future[list[Outcome]]:
        """Start a task. Its outcomes may be passed on one by one, from any thread."""

    def withheld(self, task: Task, future: Future[list[Outcome]]) -> list[Outcome]:
        """The outcomes of a task that has ended, if they were not passed on."""

    def close(self) -> None:
        """End whatever still runs."""


def dispatch(tasks: list[Task], workers: Workers, receive: Receive) -> None:
    """Run the tasks in order, except that each waits until its method and the metrics have been compiled.

    So different methods compile side by side, and none is compiled by several workers at once. A method that
    caps its workers waits for one of its own tasks to end, and the next one takes over that sandbox.
    """
    lock = threading.Lock()

    def receive_alone(step: Step, outcome: Outcome) -> None:
        with lock:
            receive(step, outcome)

    queues: dict[Segmenter, deque[tuple[int, Task]]] = {}
    for place, task in enumerate(tasks):
        queues.setdefault(task.segmenter, deque()).append((place, task))
    running: dict[Future[list[Outcome]], tuple[Task, Receive]] = {}
    ended: SimpleQueue[Future[list[Outcome]]] = SimpleQueue()

    def start(task: Task, receiver: Receive) -> Future[list[Outcome]]:
        running[future := workers.submit(task, receiver)] = task, receiver
        future.add_done_callback(ended.put)
        return future

    warming = _warm_ups(tasks) if workers.count > 1 and tasks else {}
    compiling = {start(task, lambda *_: None): subject for subject, task in warming.items()}
    while queues or running:
        busy = Counter(task.segmenter for task, _ in running.values())
        blocked = {*compiling.values(), *(method for method in busy if busy[method] == method.workers)}
        ready = [] if None in blocked else [method for method in queues if method not in blocked]
        if ready and len(running) < workers.backlog:
            method = min(ready, key=lambda one: queues[one][0][0])
            start(queues[method].popleft()[1], receive_alone)
            if not queues[method]:
                del queues[method]
            continue
        task, receiver = running.pop(future := ended.get())
        compiling.pop(future, None)
        for outcome, step in zip(workers.withheld(task, future), task.steps, strict=False):
            receiver(step, outcome)


def _warm_ups(tasks: list[Task]) -> dict[Segmenter | None, Task]:
    """A task that scores a grid, for the metrics, and one per built-in method with a step per detector."""
    first = tasks[0].steps[0]
    grid = replace(first.case, variant=BuiltIn.named("grid").variant(None, {}), k=1)
    found: dict[Segmenter | None, Task] = {None: Task((Step(grid, first.protocols),), Purpose.VERIFY)}
    for task in tasks:
        if isinstance(task.segmenter, BuiltIn) and task.segmenter not in found:
            steps = {
                step.case.variant.identity: step for step in task.steps if isinstance(step.labels, ToMake)
            }
            if steps:
                found[task.segmenter] = Task(tuple(steps.values()), Purpose.COMPILE)
    return found
