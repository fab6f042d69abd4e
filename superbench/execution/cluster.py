"""The workers of a Dask cluster. Each runs its tasks in a sandbox, exactly as a local worker does."""

import asyncio
import logging
import pickle
import secrets
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import cache
from typing import Any

from superbench import __version__
from superbench.errors import InputError
from superbench.execution.performing import check_requirements
from superbench.execution.sandbox import Sandbox
from superbench.execution.supervising import Supervisor
from superbench.execution.tasks import Outcome, Step, Task
from superbench.files.listing import bullets

_CONNECT_SECONDS = 15

# On a Dask worker: one for each run that uses it, so that an edited method is imported anew.
_supervisors: dict[str, Supervisor] = {}


class ClusterWorkers:
    """`Workers` that return outcomes task by task. Dask gives a lost worker's tasks to the others."""

    backlog = 4096  # Enough for the scheduler to see that a cluster should grow.

    def __init__(
        self, address: str, time_limit: float, tasks: list[Task], say: Callable[[str], None]
    ) -> None:
        self._client = _connect(address)
        self._executor = cache(self._executor_for)
        self._time_limit = time_limit
        self._run = secrets.token_hex(8)
        try:
            if not self._client.nthreads():
                say(f"Waiting for a worker to join {address}.")
                self._client.wait_for_workers(1)
            self._check_workers(tasks)
        except BaseException:
            self._client.close()
            raise
        self.count = sum(self._client.nthreads().values())

    def _executor_for(self, cap: int | None) -> Any:
        """A method that caps its workers stays on the same ones, so that no other loads its model."""
        chosen = (
            {"workers": sorted(self._client.nthreads())[:cap], "allow_other_workers": True} if cap else {}
        )
        return self._client.get_executor(pure=False, **chosen)

    def submit(self, task: Task, receive: Callable[[Step, Outcome], None]) -> Future[list[Outcome]]:
        # As bytes, which Dask does not search for futures.
        return self._executor(task.segmenter.workers).submit(
            _perform, self._run, pickle.dumps(task), self._time_limit
        )

    def withheld(self, task: Task, future: Future[list[Outcome]]) -> list[Outcome]:
        try:
            return future.result()
        except Exception as error:
            if future.cancelled() or self._client.status != "running":
                raise ConnectionError("the Dask scheduler was lost") from None
            cause = f"the cluster could not run the task: {type(error).__name__}"
            return [Outcome(error=cause)] * len(task.steps)

    def close(self) -> None:
        if self._client.status == "running":
            with suppress(OSError):
                self._client.run(_stop, self._run, on_error="ignore")
        self._client.close()

    def _check_workers(self, tasks: list[Task]) -> None:
        """Try each image, and each method's code, on every worker that has joined."""
        probes: dict[object, Step] = {}
        for step in (step for task in tasks for step in task.steps):
            for subject in (step.case.image, (step.case.variant.segmenter, step.case.variant.identity)):
                probes.setdefault(subject, step)
        outcomes = self._client.run(_check, pickle.dumps([*probes.values()]), __version__, on_error="return")
        if faults := [f"{worker}: {fault}" for worker, fault in outcomes.items() if fault]:
            raise InputError(
                f"these workers cannot run the sweep:{bullets(faults)}\nEach needs the same superbench "
                "and its libraries, the data sets, and your methods and label maps at the same paths."
            )


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            '--scheduler needs Dask: run `pip install ".[dask]"` in the superbench folder'
        ) from None
    # We report a lost connection ourselves, in one line.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None


async def _check(steps: bytes, version: str) -> None:
    """Asynchronous, or the worker would miss its heartbeats."""

    def check(probes: list[Step]) -> None:
        by_process: dict[object, list[Step]] = {}
        for probe in probes:
            by_process.setdefault(probe.case.variant.segmenter.process, []).append(probe)
        for own in by_process.values():
            with Sandbox() as sandbox:
                list(sandbox.call(check_requirements, own, version))

    await asyncio.to_thread(lambda: check(pickle.loads(steps)))


def _perform(run: str, task: bytes, time_limit: float) -> list[Outcome]:
    return list(_supervisors.setdefault(run, Supervisor(time_limit)).outcomes(pickle.loads(task)))


def _stop(run: str) -> None:
    if run in _supervisors:
        _supervisors[run].stop()
