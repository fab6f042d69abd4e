"""Hands tasks to workers and stores their rows. Only this process writes rows."""

import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import closing
from dataclasses import replace
from queue import SimpleQueue
from typing import Any, Protocol

import pandas as pd

from superbench.errors import InputError
from superbench.kernels.threads import usable_cores
from superbench.store import load_results
from superbench.store.layout import is_results_folder
from superbench.store.writing import RunWriter
from superbench.sweep.cluster import ClusterWorkers
from superbench.sweep.experiment import Execution
from superbench.sweep.local import LocalWorkers
from superbench.sweep.progress import Progress, say
from superbench.sweep.provenance import run_record
from superbench.sweep.resuming import remaining, rows_of
from superbench.sweep.segmenters.builtin import BuiltIn
from superbench.sweep.tasks import Row, Task, Trial

_Save = Callable[[list[Row]], None]


class Workers(Protocol):
    """`count` workers, which are best kept busy with `backlog` tasks handed out."""

    count: int
    backlog: int

    def submit(self, task: Task, save: _Save) -> Future[Any]:
        """Start a task. Its rows may be saved one by one, from any thread."""

    def unsaved_rows(self, task: Task, future: Future[Any]) -> list[Row]:
        """The other rows of a task that has ended."""

    def close(self) -> None:
        """End whatever still runs."""


def execute(tasks: list[Task], execution: Execution, document: dict[str, Any]) -> pd.DataFrame:
    """Compute the tasks' rows that the results folder lacks. Returns all of their rows, old and new."""
    out = execution.out
    if out.exists() and not out.is_dir():
        raise InputError(f"--out must be a folder, and {out} is a file")
    pending = remaining(tasks, load_results(out) if is_results_folder(out) else load_results(), execution)
    total, count = _row_count(tasks), _row_count(pending)
    workers = _start_workers(pending, execution)
    record = run_record(tasks, document, workers.count, execution.scheduler)
    say(f"{out}: {count} of {total} rows to compute" + f", {workers.count} at a time" * bool(count))
    lock = threading.Lock()
    with RunWriter(out, record) as writer, Progress(count) as progress, closing(workers):

        def save(rows: list[Row]) -> None:
            with lock:
                writer.add(rows)
                progress.count(rows)

        _dispatch(pending, workers, save)
    return rows_of(tasks, load_results(out))


def _row_count(tasks: list[Task]) -> int:
    return sum(len(trial.rows) for task in tasks for trial in task.trials)


def _start_workers(tasks: list[Task], execution: Execution) -> Workers:
    if execution.scheduler and tasks:
        return ClusterWorkers(execution.scheduler, execution.timeout, tasks, say)
    return LocalWorkers(max(1, min(execution.jobs or usable_cores(), len(tasks))), execution.timeout)


def _dispatch(tasks: list[Task], workers: Workers, save: _Save) -> None:
    """Run the tasks in order, except that each waits until its method and the metrics have been compiled.

    So different methods compile side by side, and none is compiled by several workers at once.
    """
    compilations = _compilations(tasks) if workers.count > 1 else []
    compiling = {task.segmenter for task in compilations}
    waiting = dict(enumerate(compilations + tasks))

    def startable() -> deque[int]:
        return deque(
            place
            for place, task in waiting.items()
            if task.compile_only or compiling.isdisjoint((task.segmenter, None))
        )

    ready = startable()
    running: dict[Future[Any], Task] = {}
    ended: SimpleQueue[Future[Any]] = SimpleQueue()
    while ready or running:
        while ready and len(running) < workers.backlog:
            task = waiting.pop(ready.popleft())
            future = workers.submit(task, (lambda rows: None) if task.compile_only else save)
            running[future] = task
            future.add_done_callback(ended.put)
        task = running.pop(future := ended.get())
        rows = workers.unsaved_rows(task, future)
        if task.compile_only:
            compiling.remove(task.segmenter)
            ready = startable()
        elif rows:
            save(rows)


def _compilations(tasks: list[Task]) -> list[Task]:
    """A task for the metrics, and one for each built-in method with a trial per detector."""
    metrics = (Trial(tasks[0].trials[0].rows, None),)
    found: dict[object, Task] = {None: replace(tasks[0], segmenter=None, trials=metrics, compile_only=True)}
    for task in tasks:
        if isinstance(task.segmenter, BuiltIn) and task.segmenter not in found:
            trials = {one.rows[0]["identity"]: replace(one, file=None) for one in task.trials if one.setting}
            found[task.segmenter] = replace(task, trials=tuple(trials.values()), compile_only=True)
    return list(found.values())
