"""Carries out a task, inside a sandbox: load, segment, score."""

import tempfile
from collections.abc import Iterator
from functools import cache, lru_cache

import numpy as np

from superbench import __version__
from superbench.datasets import Dataset, open_dataset
from superbench.errors import InputError
from superbench.execution.degradations import degraded
from superbench.execution.measuring import ScoredImage
from superbench.execution.segmenters.base import Scene, Segment, Segmented
from superbench.execution.stopwatch import Stopwatch
from superbench.execution.tasks import Case, Existing, ImageReference, Outcome, Purpose, Step, Task
from superbench.execution.worker import describe
from superbench.files.labels import read_labels, write_labels
from superbench.methods.parameters import check_k
from superbench.metrics.connecting import connect


def perform(task: Task, time_limit: float) -> Iterator[Outcome]:
    """Yield the outcome of each step in turn."""
    performer = _Performer(task.purpose, Stopwatch(time_limit, exact=task.purpose is Purpose.MEASURE))
    for step in task.steps:
        try:
            outcome = performer.outcome(step)
        except (Exception, SystemExit) as error:
            outcome = Outcome(error=describe(error))
        yield outcome


def check_requirements(steps: list[Step], version: str) -> Iterator[None]:
    """Raise unless this process has the same code, data and folders as the one that planned the steps."""
    if version != __version__:
        raise InputError(f"it has superbench {__version__}, not {version}")
    for step in steps:
        _check_image(step.case.image)
        _check_code(step.case)
        if isinstance(step.labels, Existing):
            step.labels.file.stat()
        elif step.labels.file:
            folder = next(parent for parent in step.labels.file.parents if parent.exists())
            tempfile.TemporaryFile(dir=folder).close()
    yield


@lru_cache(1)
def _subject(image: ImageReference) -> ScoredImage:
    """Tasks come in the order of their images, so the next one often needs the same."""
    _check_image(image)
    return ScoredImage(_open(image.source), image.id)


class _Performer:
    """Keeps the first stage, which consecutive steps share."""

    def __init__(self, purpose: Purpose, stopwatch: Stopwatch) -> None:
        self._purpose = purpose
        self._stopwatch = stopwatch
        self._started: tuple[str, Segment] | None = None

    def outcome(self, step: Step) -> Outcome:
        subject, source = _subject(step.case.image), step.labels
        if isinstance(source, Existing):
            labels = read_labels(source.file, subject.image.shape)
            if source.digest:  # A saved map is connected already.
                labels = _connected(labels, step.case, subject)
            return Outcome(subject.measure(labels, step), source.cost, source.random)
        labels, cost, random = self._segment(step, subject)
        if self._purpose is Purpose.COMPILE:
            return Outcome()
        labels = _connected(labels, step.case, subject)
        measured = subject.measure(labels, step)
        if source.file:
            write_labels(source.file, subject.numbered(labels))
        # A file is reported once, so not to a spot check, whose outcome is not stored.
        loaded = step.case.variant.segmenter.loaded_files() if self._purpose is Purpose.MEASURE else {}
        return Outcome(measured, cost, random, loaded_files=loaded)

    def _segment(self, step: Step, subject: ScoredImage) -> Segmented:
        case = step.case
        _check_code(case)
        check_k(case.k, subject.image.pixels)
        if not self._started or self._started[0] != step.stage:
            self._started = None  # Frees the last stage's memory first.
            image = degraded(subject.image, subject.id, case.degradation)
            scene = Scene(image, subject.dataset, subject.id)
            self._started = (
                step.stage,
                case.variant.segmenter.start(scene, case.variant.setting, self._stopwatch),
            )
        return self._started[1](case.k, case.variant)


def _connected(labels: np.ndarray, case: Case, subject: ScoredImage) -> np.ndarray:
    return connect(labels, case.k, subject.image.mask) if case.variant.connect else labels


@cache
def _open(source: str) -> Dataset:
    return open_dataset(source, fetch=False)


def _check_image(image: ImageReference) -> None:
    if _open(image.source).digest(image.id) != image.digest:
        raise InputError(
            f"the image {image.id} or its annotations differ from those the run was planned with"
        )


def _check_code(case: Case) -> None:
    """Code may be edited during a run, and a cluster's may be another release."""
    segmenter = case.variant.segmenter
    if not segmenter.is_current(case.variant):
        raise InputError(f"the files behind {segmenter.name} differ from those the run was planned with")
