"""Checks an experiment against its methods and data, and turns it into tasks."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import NamedTuple

from superbench.datasets import Dataset, open_dataset
from superbench.errors import InputError
from superbench.execution.degradations import Degradation
from superbench.execution.own_metrics import OwnMetric
from superbench.execution.segmenters.base import Segmenter, Variant
from superbench.execution.segmenters.builtin import BuiltIn
from superbench.execution.segmenters.own import Own
from superbench.execution.tasks import Case, ImageReference, Step, Task
from superbench.experiment.entries import Entry
from superbench.experiment.failing import Unusable
from superbench.experiment.fields import concerning
from superbench.experiment.metrics import load_metrics
from superbench.experiment.naming import Names
from superbench.experiment.specification import Sweep
from superbench.methods import get_method
from superbench.methods.notation import Value
from superbench.methods.parameters import check_k
from superbench.store.key import Key

_MOST_SETTINGS = 100_000
_MOST_MAPS = 5_000_000


@dataclass(frozen=True)
class Plan:
    """Tasks in the order of their images, and the data sets by their names in results."""

    tasks: list[Task]
    datasets: dict[str, Dataset]
    counted: str = ""  # The name of a folder of imported maps whose K is their mean count.

    @cached_property
    def keys(self) -> set[Key]:
        """Those of the rows that it asks for."""
        return {step.case.key(protocol) for step in self.steps for protocol in step.protocols}

    @property
    def steps(self) -> Iterator[Step]:
        """Those of all tasks."""
        return (step for task in self.tasks for step in task.steps)


class Listing(NamedTuple):
    """A variant, and how the experiment gave it."""

    entry: Entry
    given: dict[str, Value]
    variant: Variant


class _Wanted(NamedTuple):
    """What a sweep does to each of its images, for one label map."""

    variant: Variant
    k: int
    degradation: Degradation
    protocols: list[str]


def plan(sweeps: list[Sweep], names: Names) -> Plan:
    """One task per image and method. What sweeps have in common is done once."""
    # Methods come first, so that a typing error does not wait for a download.
    wanted = [_wanted(sweep, names) for sweep in sweeps]
    variants = list(dict.fromkeys(one.variant for own in wanted for one in own))
    _check_names(variant.segmenter for variant in variants)
    metrics = load_metrics((located for sweep in sweeps for located in sweep.metrics), variants)
    opened: dict[str, tuple[str, Dataset, list[str]]] = {}
    parts = []
    for sweep, own in zip(sweeps, wanted, strict=True):
        for source in sweep.dataset:
            if (key := repr((source, sweep.reading, sweep.split, sweep.limit))) not in opened:
                opened[key] = open_named(source, sweep, names)
            parts.append((*opened[key], own))
    datasets = {name: dataset for name, dataset, _ in opened.values()}
    if len(datasets) < len({dataset.source for _, dataset, _ in opened.values()}):
        raise InputError("the sweeps read one data set in two ways; name each way in datasets.toml")
    _check_size(sum(len(ids) * len(own) for *_, ids, own in parts), _MOST_MAPS, "label maps")
    by_image: dict[ImageReference, list[_Wanted]] = defaultdict(list)
    for name, dataset, ids, own in parts:
        _check_images(dataset, ids, own)
        for image_id in ids:
            by_image[ImageReference.of(dataset, name, image_id)] += own
    for variant in variants:
        if isinstance(variant.segmenter, BuiltIn):
            get_method(variant.segmenter.name).fetch(variant.setting)
    tasks = [task for image, own in by_image.items() for task in _tasks(image, own, metrics)]
    return Plan(tasks, datasets)


def open_named(source: str | Path, sweep: Sweep, names: Names) -> tuple[str, Dataset, list[str]]:
    """What the results call a data set, the set, and the sweep's images in it, which are checked."""
    try:
        dataset = open_dataset(source, check=False, **sweep.reading)
    except InputError as error:
        name = names.claim("dataset", source.resolve().name, source) if isinstance(source, Path) else source
        raise Unusable(str(error), "dataset", {name: None}) from None
    name = names.claim("dataset", dataset.name, dataset.location)
    ids = dataset.ids(sweep.split)[: sweep.limit]
    try:
        dataset.check(ids)
    except InputError as error:
        raise Unusable(str(error), "dataset", {name: None}) from None
    return name, dataset, ids


def listings(sweep: Sweep, names: Names) -> Iterator[Listing]:
    """Every variant of a sweep."""
    if sweep.connect and all(entry.is_built_in for entry in sweep.methods):
        raise InputError(
            "--connect is for your own and imported methods; built-in ones are scored as they are"
        )
    for entry in sweep.methods:
        name = entry.default_name
        try:
            name = names.claim("method", name, entry.file)
            segmenter, parameters, connect = entry.load(name)
        except InputError as error:
            raise error if entry.is_built_in else Unusable(str(error), "method", {name: None}) from None
        ms: Sequence[float | None] = entry.m or sweep.m or (None,)
        seeds: Sequence[int | None] = sweep.seeds or (None,)
        if sweep.seeds and "seed" in parameters:
            raise InputError(f"{name} is given a seed, and --seeds gives it others; leave one out")
        connect = connect or (sweep.connect and not entry.is_built_in)
        if connect and "connect" in parameters:
            raise InputError(
                f"{name} has a parameter called connect, which rows could not tell from --connect"
            )
        for values, m, seed in product(product(*parameters.values()), ms, seeds):
            given = dict(zip(parameters, values, strict=True))
            try:
                variant = segmenter.variant(m, given, seed)
            except InputError as error:
                # A typing error, or an edit after which the run no longer fits.
                if isinstance(segmenter, Own):
                    raise Unusable(f"{name}: {error}", "method", {name: segmenter.identity({})}) from None
                raise InputError(f"{name}: {error}") from None
            yield Listing(entry, given, variant.connected() if connect else variant)


def _wanted(sweep: Sweep, names: Names) -> list[_Wanted]:
    wanted: list[_Wanted] = []
    for entry, _, variant in listings(sweep, names):
        ks = entry.k or sweep.k
        _check_size(len(wanted) + len(sweep.degrade) * len(ks), _MOST_SETTINGS, "settings")
        wanted += (
            _Wanted(variant, k, degradation, sweep.protocol) for degradation, k in product(sweep.degrade, ks)
        )
    return wanted


def _check_size(count: int, limit: int, things: str) -> None:
    if count > limit:
        raise InputError(f"one run can hold {limit:,} {things}; divide it into runs that share --out")


def _check_names(segmenters: Iterable[Segmenter]) -> None:
    first: dict[str, Segmenter] = {}
    for segmenter in segmenters:
        if first.setdefault(segmenter.name, segmenter) != segmenter:
            raise InputError(f"two different methods are called {segmenter.name}; give one a name of its own")


def _check_images(dataset: Dataset, ids: list[str], wanted: list[_Wanted]) -> None:
    if not ids:
        raise InputError(f"{dataset.name} has no images")
    largest = max(one.k for one in wanted)
    edges = {(one.variant.setting.edges, bool(one.degradation.kind)) for one in wanted}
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


def _tasks(image: ImageReference, wanted: list[_Wanted], metrics: tuple[OwnMetric, ...]) -> list[Task]:
    steps: dict[Key, Step] = {}
    for variant, k, degradation, protocols in wanted:
        key = (case := Case(image, variant, k, degradation)).key()
        earlier = steps[key].protocols if key in steps else ()
        steps[key] = Step(case, tuple(dict.fromkeys([*earlier, *protocols])), metrics=metrics)
    return as_tasks(steps.values())


def as_tasks(steps: Iterable[Step]) -> list[Task]:
    """The steps by image and method, with those that share a first stage side by side."""
    groups: dict[tuple[ImageReference, str], list[Step]] = defaultdict(list)
    for step in steps:
        groups[step.case.image, step.case.variant.segmenter.name].append(step)
    return [Task(tuple(sorted(own, key=lambda step: step.stage))) for own in groups.values()]
