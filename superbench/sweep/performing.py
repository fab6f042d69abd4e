"""Carries out a task, inside a sandbox: load, segment, score."""

import tempfile
from collections.abc import Callable, Iterator
from functools import cache, lru_cache

import numpy as np

from superbench.datasets import Dataset, open_dataset
from superbench.errors import InputError
from superbench.files.labels import as_labels, read_labels, write_labels
from superbench.kernels.renumber import renumber
from superbench.metrics.scoring import GroundTruth, evaluate
from superbench.sweep.degradations import degrade
from superbench.sweep.digests import scoring_digest
from superbench.sweep.segmenters.base import Scene, Segment
from superbench.sweep.stopwatch import Cost, Stopwatch
from superbench.sweep.tasks import Row, Task, Trial
from superbench.sweep.worker import describe


def perform(task: Task, time_limit: float) -> Iterator[list[Row]]:
    """Yield the rows of each trial in turn. A trial that raises gives error rows."""
    performer = _Performer(task, Stopwatch(time_limit, exact=not task.compile_only))
    for trial in task.trials:
        try:
            rows = performer.rows(trial)
        except (Exception, SystemExit) as error:
            rows = trial.failed(describe(error))
        yield rows


def check_requirements(tasks: list[Task]) -> Iterator[None]:
    """Raise unless this process has the same code, data and folders as the one that planned the tasks."""
    for task in tasks:
        for trial in task.trials:
            _check_image(task.source, task.image_id, trial.rows[0]["image_digest"])
            _check_code(task, trial)
            if trial.file and trial.setting:
                folder = next(parent for parent in trial.file.parents if parent.exists())
                tempfile.TemporaryFile(dir=folder).close()
            elif trial.file:
                trial.file.stat()
    yield


class _Performer:
    """Keeps what consecutive trials share."""

    def __init__(self, task: Task, stopwatch: Stopwatch) -> None:
        self._task = task
        self._stopwatch = stopwatch
        self._started: tuple[object, Segment] | None = None

    def rows(self, trial: Trial) -> list[Row]:
        task = self._task
        _check_code(task, trial)
        image, truth = _load(task.source, task.image_id, trial.rows[0]["image_digest"])
        times: Row = {}
        if task.compile_only and not task.segmenter:
            labels = renumber(np.indices(image.shape[:2])[0] // 8)[0]
        elif trial.setting:
            labels, cost = self._segment(trial, image)
            if task.compile_only:
                return []
            times = {name: round(value, 6) for name, value in cost._asdict().items()}
        else:
            assert trial.file
            labels = read_labels(trial.file)
        scores = [evaluate(labels, truth(), row["protocol"], image) for row in trial.rows]
        if trial.setting and trial.file:
            write_labels(trial.file, renumber(labels)[0])
        done = times | {"status": "ok", "error": ""}
        return [row | score | done for row, score in zip(trial.rows, scores, strict=True)]

    def _segment(self, trial: Trial, image: np.ndarray) -> tuple[np.ndarray, Cost]:
        task, row = self._task, trial.rows[0]
        assert task.segmenter and trial.setting
        if not self._started or self._started[0] != trial.stage:
            self._started = None  # Frees the last stage's memory first.
            pixels = degrade(image, task.image_id, row["degradation"], row["level"])
            scene = Scene(pixels, _open(task.source), task.image_id)
            self._started = trial.stage, task.segmenter.start(scene, trial.setting.shared, self._stopwatch)
        labels, cost = self._started[1](row["k"], trial.setting)
        if labels.shape != image.shape[:2]:
            raise InputError(f"the labels have shape {labels.shape}, but the image has {image.shape[:2]}")
        return as_labels(labels, "the labels"), cost


@cache
def _open(source: str) -> Dataset:
    return open_dataset(source, fetch=False)


@lru_cache(1)
def _load(source: str, image_id: str, digest: str) -> tuple[np.ndarray, Callable[[], GroundTruth]]:
    """Tasks come in the order of their images, so the next one often needs the same."""
    _check_image(source, image_id, digest)
    dataset = _open(source)
    return dataset.image(image_id), cache(lambda: GroundTruth(dataset.truths(image_id)))


def _check_image(source: str, image_id: str, digest: str) -> None:
    if _open(source).digest(image_id) != digest:
        raise InputError(
            f"the image {image_id} or its annotations differ from those the run was planned with"
        )


def _check_code(task: Task, trial: Trial) -> None:
    """Code may be edited during a run, and a cluster's may be another release."""
    row = trial.rows[0]
    same = row["scoring_digest"].startswith(scoring_digest(bool(row["degradation"])))
    if task.segmenter and trial.setting:
        same = same and task.segmenter.identity_here(trial.setting) == row["identity"]
    if not same:
        raise InputError(
            f"the code or libraries behind {row['method']} differ from those the run was planned with"
        )
