"""Checks an experiment against its methods and data, and turns it into tasks."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import product

from superbench.datasets import Dataset, open_dataset
from superbench.errors import InputError
from superbench.methods.base import Setting
from superbench.methods.parameters import check_k
from superbench.sweep.experiment import Sweep
from superbench.sweep.fields import concerning
from superbench.sweep.rows import image_columns, method_columns, scoring_columns
from superbench.sweep.segmenters.base import Segmenter, Variant
from superbench.sweep.tasks import Row, Task, Trial

_MOST_SETTINGS = 100_000
_MOST_MAPS = 5_000_000


@dataclass(frozen=True)
class _Case:
    """What is done to each image of a sweep, for one label map."""

    segmenter: Segmenter
    variant: Variant
    columns: Row
    protocols: list[Row]


def plan(sweeps: list[Sweep]) -> list[Task]:
    """One task per image and method, in the order of the images. What sweeps have in common is done once."""
    # Methods come first, so that a typing error does not wait for a download.
    cases = [_cases(sweep) for sweep in sweeps]
    _check_names(
        ((case.segmenter.name, case.segmenter) for own in cases for case in own), "methods", "a name"
    )
    opened = cache(open_dataset)
    parts = [
        (dataset, dataset.ids(sweep.split)[: sweep.limit], own)
        for sweep, own in zip(sweeps, cases, strict=True)
        for dataset in map(opened, sweep.dataset)
    ]
    _check_names(((dataset.name, dataset.source) for dataset, _, _ in parts), "data sets", "a folder name")
    _check_size(sum(len(ids) * len(own) for _, ids, own in parts), _MOST_MAPS, "label maps")
    by_image: dict[tuple[Dataset, str], list[_Case]] = defaultdict(list)
    for dataset, ids, own in parts:
        _check_images(dataset, ids, own)
        for image_id in ids:
            by_image[dataset, image_id] += own
    return [task for (dataset, image_id), own in by_image.items() for task in _tasks(dataset, image_id, own)]


def _cases(sweep: Sweep) -> list[_Case]:
    cases: list[_Case] = []
    for entry in sweep.methods:
        segmenter = entry.segmenter
        ms: Sequence[float | None] = entry.m or sweep.m or (None,)
        for given, m in product(entry.combinations(), ms):
            with concerning(segmenter.name):
                variant = segmenter.variant(m, given)
            columns = method_columns(segmenter.name, segmenter.title, variant)
            for degradation, k in product(sweep.degrade, entry.k or sweep.k):
                protocols = [scoring_columns(protocol, *degradation) for protocol in sweep.protocol]
                cases.append(_Case(segmenter, variant, columns | {"k": k} | protocols[0], protocols))
                _check_size(len(cases), _MOST_SETTINGS, "settings")
    return cases


def _check_size(count: int, limit: int, things: str) -> None:
    if count > limit:
        raise InputError(f"one run can hold {limit:,} {things}; divide it into runs that share --out")


def _check_names(named: Iterable[tuple[str, object]], kind: str, remedy: str) -> None:
    first: dict[str, object] = {}
    for name, thing in named:
        if first.setdefault(name, thing) != thing:
            raise InputError(f"two different {kind} are called {name}; give one {remedy} of its own")


def _check_images(dataset: Dataset, ids: list[str], cases: list[_Case]) -> None:
    if not ids:
        raise InputError(f"{dataset.name} has no images")
    largest = max(case.columns["k"] for case in cases)
    edges = {(case.variant.setting.shared.get("edges"), bool(case.columns["level"])) for case in cases}
    for image_id in ids:
        with concerning(f"{dataset.name}, image {image_id}"):
            height, width = dataset.shape(image_id)
            check_k(largest, height * width)
            if {("gt", False), ("gt", True)} & edges and not dataset.annotators(image_id):
                raise InputError("edges=gt needs annotations, and it has none")
    if ("ucm", True) in edges:
        raise InputError("edges=ucm cannot be degraded: the stored UCMs were made from the clean images")
    if ("ucm", False) in edges:
        dataset.require_ucm(ids)


def _tasks(dataset: Dataset, image_id: str, cases: list[_Case]) -> list[Task]:
    image = image_columns(dataset, image_id)
    wanted: dict[Segmenter, dict[tuple[object, ...], tuple[Setting, dict[str, Row]]]] = defaultdict(dict)
    for case in cases:
        key = tuple(case.columns[name] for name in ("params", "m", "k", "degradation", "level"))
        _, rows = wanted[case.segmenter].setdefault(key, (case.variant.setting, {}))
        seen = {"seen_in_training": (dataset.name, image["split"]) in case.variant.trained_on}
        for protocol in case.protocols:
            rows[protocol["protocol"]] = {**image, **case.columns, **protocol, **seen}
    tasks = []
    for segmenter, settings in wanted.items():
        trials = [Trial(tuple(rows.values()), setting) for setting, rows in settings.values()]
        tasks.append(
            Task(dataset.source, image_id, segmenter, tuple(sorted(trials, key=lambda one: one.stage)))
        )
    return tasks
