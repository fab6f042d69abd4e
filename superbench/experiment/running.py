"""Brings a results folder up to date with a plan: verify what it holds, then compute what it lacks."""

import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from superbench import store
from superbench.errors import InputError
from superbench.execution.cluster import ClusterWorkers
from superbench.execution.driver import Workers, dispatch
from superbench.execution.local import LocalWorkers
from superbench.execution.progress import Progress, say
from superbench.execution.segmenters.function import Function
from superbench.execution.tasks import Existing, Outcome, Step, Task
from superbench.experiment.failing import Unusable, codes_of, failures_recorded
from superbench.experiment.naming import Names
from superbench.experiment.planning import Plan
from superbench.experiment.resuming import Stored, remaining
from superbench.experiment.rows import key_of, rows_of, stored_rows
from superbench.experiment.specification import Execution
from superbench.experiment.verifying import Check, declared_changes, spot_check
from superbench.kernels.threads import usable_cores
from superbench.store.current import Outdating, selected
from superbench.store.provenance import run_record
from superbench.store.reading import Results
from superbench.store.schema import KEY, Record
from superbench.store.writing import RunWriter, read_repairing

if TYPE_CHECKING:
    import pandas as pd

_SECONDS_BETWEEN_RECORDS = 2


def compute(
    make_plan: Callable[[Names], Plan], execution: Execution, document: dict[str, Any], *needed_next: str
) -> pd.DataFrame:
    """All rows that a plan asks for, old and new. The modules `needed_next` are imported meanwhile."""
    out = execution.out
    if out.exists() and not out.is_dir():
        raise InputError(f"--out must be a folder, and {out} is a file")
    # A new folder has nothing to verify, so its workers need not wait for pandas to be imported.
    stored = read_repairing(out, say) if any(out.glob("*")) else None
    names = Names(out, stored.runs if stored else [])
    describe_run = partial(run_record, document, scheduler=execution.scheduler)
    recording_failure = partial(failures_recorded, out, stored, describe_run)
    with recording_failure():
        plan = make_plan(names)
    for dataset in plan.datasets.values():
        say(dataset.summary())
    with closing(_start_workers(plan.tasks, execution)) as workers:
        with recording_failure():
            check, kept = _verified(plan, stored, execution, workers) if stored else (Check(), Stored([]))
        pending = remaining(plan.tasks, kept, execution)
        count = _row_count(pending)
        say(
            f"{out}: {count} of {_row_count(plan.tasks)} rows to compute"
            + f", {workers.count} at a time" * bool(count)
        )
        record = describe_run(workers.count) | _plan_record(plan)
        record |= {"places": names.claimed, "outdates": check.outdates, "confirms": check.confirms}
        with RunWriter(out, record) as writer, Progress(count) as progress, ThreadPoolExecutor(1) as aside:
            aside.map(import_module, ["superbench.store.sources", *needed_next])
            save = _Saver(writer, out.absolute(), progress)
            for step, outcome in check.failed:
                writer.add(rows_of(step, outcome, out))
            dispatch(pending, workers, save)
    return _asked_for(store.load_results(out), plan)


def _start_workers(tasks: list[Task], execution: Execution) -> Workers:
    if execution.scheduler:
        return ClusterWorkers(execution.scheduler, execution.timeout, tasks, say)
    return LocalWorkers(min(execution.jobs or usable_cores(), len(tasks)), execution.timeout)


def _verified(plan: Plan, stored: Results, execution: Execution, workers: Workers) -> tuple[Check, Stored]:
    """What is found out about the stored rows, and those that may be reused."""
    declared = declared_changes(plan, stored)
    rows = _without(stored.rows, declared)
    _try_new_metrics(plan, rows, execution, workers)
    check = spot_check(plan, rows, len(stored.runs), partial(_outcomes, workers))
    kept = Stored(stored_rows(_without(rows, check.outdates + _of_failed(check))))
    check.outdates[:0] = declared
    _tell(check)
    return check, kept


def _outcomes(workers: Workers, tasks: list[Task]) -> list[tuple[Step, Outcome]]:
    found: list[tuple[Step, Outcome]] = []
    dispatch(tasks, workers, lambda step, outcome: found.append((step, outcome)))
    return found


def _try_new_metrics(plan: Plan, rows: pd.DataFrame, execution: Execution, workers: Workers) -> None:
    """An error row has no label map, so a slip in a new metric would cost all those that were saved."""
    if all(own.name in rows for own in next(plan.steps).metrics):
        return
    steps = (
        step for task in remaining(plan.tasks, Stored(stored_rows(rows)), execution) for step in task.steps
    )
    step = next((one for one in steps if isinstance(one.labels, Existing) and not one.labels.digest), None)
    if step:
        (_, plain), (_, scored) = _outcomes(workers, [Task((replace(step, metrics=()), step))])
        if scored.error and not plain.error:
            message = f"a metric fails on {step.case.image.id}, so nothing was scored: {scored.error}"
            raise Unusable(message, "method", codes_of(one.case.variant for one in plan.steps))


def _of_failed(check: Check) -> list[Outdating]:
    """Cases whose spot check failed get another attempt. The other rows wait for a check that works."""
    keys = (step.case.key()._asdict() for step, _ in check.failed)
    return [
        Outdating(why="", rows={name: [key[name]] for name in ("method", "params", "k", "image")})
        for key in keys
    ]


def _without(rows: pd.DataFrame, outdates: list[Outdating]) -> pd.DataFrame:
    for outdating in outdates:
        rows = rows[~selected(rows, outdating["rows"])]
    return rows


def _tell(check: Check) -> None:
    for why in dict.fromkeys(one["why"] for one in check.outdates):
        say(f"{why}, so those stored rows are outdated.")
    for name in sorted(check.random):
        say(f"{name} is random: it differs from itself. Its rows are kept while its files stay the same.")


def _row_count(tasks: list[Task]) -> int:
    return sum(len(step.protocols) for task in tasks for step in task.steps)


def _plan_record(plan: Plan) -> Record:
    planned: dict[str, set[str]] = defaultdict(set)
    for task in plan.tasks:
        planned[task.steps[0].case.image.dataset].add(task.steps[0].case.image.id)
    methods = {task.segmenter.name: task.segmenter for task in plan.tasks}
    functions = {
        name: one for name, one in methods.items() if isinstance(one, Function) and one.address.module
    }
    return {
        "planned": {name: sorted(ids) for name, ids in planned.items()},
        "sources": {name: dataset.source for name, dataset in plan.datasets.items()},
        "methods": {name: method.title for name, method in methods.items()},
        "metrics": {
            own.name: {
                key: getattr(own.metric, key) for key in ("title", "higher_is_better", "tolerance", "version")
            }
            for own in plan.tasks[0].steps[0].metrics
        },
        "functions": {name: [str(one.address), one.address.folder] for name, one in functions.items()},
    }


class _Saver:
    """Stores each outcome's rows, and in the run's record the files that methods loaded."""

    def __init__(self, writer: RunWriter, folder: Path, progress: Progress) -> None:
        self._writer, self._folder, self._progress = writer, folder, progress
        self._loaded: dict[str, dict[str, str]] = defaultdict(dict)
        self._next_record = 0.0

    def __call__(self, step: Step, outcome: Outcome) -> None:
        known = self._loaded[step.case.variant.segmenter.name]
        if fresh := {file: digest for file, digest in outcome.loaded_files.items() if file not in known}:
            known |= fresh
            # A method may load a file per image. The record keeps this dictionary, and is saved at the end.
            if time.monotonic() > self._next_record:
                self._writer.amend(loaded=self._loaded)
                self._next_record = time.monotonic() + _SECONDS_BETWEEN_RECORDS
        rows = rows_of(step, outcome, self._folder)
        self._writer.add(rows)
        self._progress.count(rows)


def _asked_for(frame: pd.DataFrame, plan: Plan) -> pd.DataFrame:
    frame = frame.loc[[key_of(row) in plan.keys for row in stored_rows(frame[KEY])]]
    if missing := len(plan.keys) - len(frame):
        raise InputError(
            f"another run in the same folder has outdated {missing} of these rows; repeat this one"
        )
    return frame.reset_index(drop=True)
