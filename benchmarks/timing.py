"""What the sections of the speed benchmark share: images, the yardstick, clocks and tables."""

import shlex
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, partial
from statistics import fmean, median
from typing import Any, NamedTuple

import numpy as np
from skimage.segmentation import slic

from superbench.api.segmenting import segment
from superbench.datasets import open_dataset
from superbench.files.pixels import Image
from superbench.methods import METHODS, get_method, method_module
from superbench.store.provenance import run_record

K = 400
ROUNDS = 4
_MAIN_METHODS = ("leaf", "avfs", "pfs", "slic")
_SECONDS_PER_CASE = 3  # A slow case stops after this long, on fewer images.
_FEWEST_IMAGES = 3


class Sample(NamedTuple):
    image: np.ndarray
    truths: list[np.ndarray]


# A case does its untimed set-up for a sample, and returns the call to time.
Case = Callable[[Sample], Callable[[], Any]]


class Timing(NamedTuple):
    """Medians of the time and of its ratio to Y on the same image, and what each call returned."""

    seconds: float
    ratio: float
    results: list[Any]


def timed(call: Callable[[], Any]) -> tuple[float, Any]:
    """The wall time of a call, and its result."""
    start = time.perf_counter()
    result = call()
    return time.perf_counter() - start, result


def best_times(groups: Sequence[Sequence[Callable[[], object]]]) -> np.ndarray:
    """Each group's mean time in its best round. The groups take turns, so that they share any drift."""
    rounds = [[fmean(timed(call)[0] for call in group) for group in groups] for _ in range(ROUNDS)]
    return np.min(rounds, axis=0)


def _yardstick(sample: Sample) -> Callable[[], Any]:
    return partial(slic, sample.image, K)


class Bench:
    """The options of a run, and its images, which are spread evenly over the test split."""

    def __init__(
        self, dataset: str, images: int, methods: list[str], sweep_images: int, megapixels: float
    ) -> None:
        for name in methods:
            method_module(name)  # Refuses an unknown name before any work.
        self.methods, self.main_methods = methods or list(METHODS), methods or list(_MAIN_METHODS)
        self.dataset, self.sweep_images, self.megapixels = open_dataset(dataset), sweep_images, megapixels
        ids = self.dataset.ids("test")
        self.samples = [self.sample(image_id) for image_id in ids[:: max(len(ids) // images, 1)][:images]]

    def sample(self, image_id: str) -> Sample:
        """One image of the data set, with its annotations."""
        return Sample(self.dataset.image(image_id), self.dataset.truths(image_id))

    @cached_property
    def y(self) -> float:
        """Y in seconds, for times that belong to no single image."""
        return self.measure({"Y": _yardstick})["Y"].seconds

    def measure(self, cases: Mapping[str, Case], *, every_image: bool = False) -> dict[str, Timing]:
        """Warm each case up, then time it image by image beside Y, so that the machine's drift cancels."""
        for warming in (_yardstick, *cases.values()):
            warming(self.samples[0])()
        runs: dict[str, list[tuple[float, float, Any]]] = {name: [] for name in cases}
        for done, sample in enumerate(self.samples):
            y = timed(_yardstick(sample))[0]
            for name, case in cases.items():
                if (
                    every_image
                    or done < _FEWEST_IMAGES
                    or sum(run[0] for run in runs[name]) < _SECONDS_PER_CASE
                ):
                    seconds, result = timed(case(sample))
                    runs[name].append((seconds, seconds / y, result))
        columns = {name: list(zip(*rows, strict=True)) for name, rows in runs.items()}
        return {name: Timing(median(a), median(b), list(c)) for name, (a, b, c) in columns.items()}

    def heading(self) -> str:
        """The command, the machine and the yardstick."""
        record = run_record({})
        hardware = "{cpu}, {cores} cores, {system}".format(**record["hardware"])
        versions = ", ".join(f"{name} {version}" for name, version in record["versions"].items())
        command = shlex.join(["python", "-m", "benchmarks.speed", *sys.argv[1:]])
        return (
            f"# Speed\n\n`{command}` on {hardware}.\n{versions}.\n\n"
            f"Y is `skimage.segmentation.slic(image, {K})`: {1000 * self.y:.0f} ms here. Unless stated, a "
            f"time is a median over {len(self.samples)} images of {self.dataset.name}, compiled and warm, "
            "on one thread."
        )


def method_case(name: str, k: int = K, **parameters: Any) -> Case:
    """A method from an RGB array to labels. A search for the setting that reaches K is made once, untimed."""
    method = get_method(name)
    if not method.calibrate:
        return lambda sample: partial(segment, sample.image, name, k, **parameters)
    setting = method.configure(**parameters)
    found: list[Any] = []

    def set_up(sample: Sample) -> Callable[[], np.ndarray]:
        prepare = partial(method.start, Image(sample.image), setting, k)
        if not found:
            found.append(method.size_for(prepare(), k, setting))
        return lambda: method.labels(prepare(), found[0], setting)

    return set_up


def judged(value: float, limit: float | None, unit: str, *, at_least: bool = False) -> str:
    """A target, and whether the value meets it."""
    if limit is None:
        return ""
    met = value >= limit if at_least else value <= limit
    return f"{'≥' if at_least else '≤'} {limit:g} {unit}: {'met' if met else '**missed**'}"


def section(title: str, note: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """A Markdown section with one table."""
    lines = [f"| {' | '.join(map(str, row))} |" for row in (header, ["---"] * len(header), *rows)]
    return "\n".join([f"## {title}", "", note, "", *lines])
