"""What the sections of the speed benchmark share: images, the yardstick, clocks, targets and tables."""

import math
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import cycle
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import numpy as np
from skimage.segmentation import slic

from benchmarks.options import CHECKOUT, Options
from superbench.api.segmenting import segment
from superbench.datasets import Dataset, open_dataset
from superbench.files.pixels import Image
from superbench.methods import METHODS, get_method

K = 400
_SECONDS_PER_CASE = 1  # A slow case stops after this long, on fewer images.
_FEWEST_IMAGES = 3
_IMAGES_FOR_Y = 7


class Sample(NamedTuple):
    image: np.ndarray
    truths: list[np.ndarray]


# A case does its untimed set-up for a sample, and returns the call to time.
type Case = Callable[[Sample], Callable[[], Any]]


class Timing(NamedTuple):
    """Medians of the time and of its ratio to Y on the same image."""

    seconds: float
    ratio: float


def timed(call: Callable[[], Any]) -> float:
    """The wall time of a call."""
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def _yardstick(sample: Sample) -> Callable[[], Any]:
    return partial(slic, sample.image, K)


@dataclass
class Bench:
    """One section's options, an empty folder, its images, and its verdicts on the targets."""

    options: Options
    folder: Path
    verdicts: list[str] = field(default_factory=list)

    @cached_property
    def dataset(self) -> Dataset:
        """The source of all images."""
        return open_dataset(self.options.dataset)

    @cached_property
    def samples(self) -> list[Sample]:
        """The images behind each median."""
        return self.spread(self.options.images)

    def spread(self, count: int) -> list[Sample]:
        """Images that are spread evenly over the test split."""
        ids = self.dataset.ids("test")
        return [self.sample(image_id) for image_id in ids[:: max(len(ids) // count, 1)][:count]]

    def sample(self, image_id: str) -> Sample:
        """One image of the data set, with its annotations."""
        return Sample(self.dataset.image(image_id), self.dataset.truths(image_id))

    def methods(self, among: Iterable[str] = METHODS) -> list[str]:
        """Those of the methods that were asked for."""
        return [name for name in among if name in (self.options.methods or METHODS)]

    def mosaic(self, megapixels: float) -> np.ndarray:
        """A 4:3 image tiled from the samples. Enlarging one instead would leave no fine detail."""
        unit = round(math.sqrt(megapixels * 1e6 / 12))
        tiles = [np.rot90(image) if len(image) > image.shape[1] else image for image, _ in self.samples]
        height, width = (min(tile.shape[axis] for tile in tiles) for axis in (0, 1))
        supply, rows, columns = cycle(tiles), math.ceil(3 * unit / height), math.ceil(4 * unit / width)
        whole = np.vstack(
            [np.hstack([next(supply)[:height, :width] for _ in range(columns)]) for _ in range(rows)]
        )
        return whole[: 3 * unit, : 4 * unit].copy()

    @cached_property
    def y(self) -> float:
        """Y in seconds, for times that belong to no single image."""
        return median(timed(_yardstick(sample)) for sample in self.samples[:_IMAGES_FOR_Y])

    def best(self, *calls: Callable[[], object]) -> list[float]:
        """Each call's shortest time. The calls take turns, so that they share any drift."""
        rounds = [[timed(call) for call in calls] for _ in range(self.options.rounds)]
        return [min(times) for times in zip(*rounds, strict=True)]

    def measure[Key](self, cases: Mapping[Key, Case], images: int | None = None) -> dict[Key, Timing]:
        """Warm each case up, then time it image by image beside Y, so that the machine's drift cancels.

        Unless the number of `images` is given, slow cases get fewer.
        """
        for warming in (_yardstick, *cases.values()):
            warming(self.samples[0])()
        runs: dict[Key, list[tuple[float, float]]] = {key: [] for key in cases}
        for done, sample in enumerate(self.samples[:images]):
            y = timed(_yardstick(sample))
            for key, case in cases.items():
                if images or done < _FEWEST_IMAGES or sum(run[0] for run in runs[key]) < _SECONDS_PER_CASE:
                    seconds = timed(case(sample))
                    runs[key].append((seconds, seconds / y))
        return {key: Timing(*np.median(rows, axis=0)) for key, rows in runs.items()}

    def judge(self, what: str, value: float, limit: float | None, unit: str, at_least: bool = False) -> None:
        """Note whether a value meets its target, if it has one."""
        if limit is not None and not math.isnan(value):
            met = value >= limit if at_least else value <= limit
            target = f"at {'least' if at_least else 'most'} {limit:.4g}"
            self.verdicts.append(f"{'met   ' if met else 'MISSED'}  {what}: {value:.4g}{unit} ({target})")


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


def python(folder: Path, *arguments: str, **variables: str) -> None:
    """Run Python in a new process, in `folder`, with this checkout's superbench."""
    environment = os.environ | {"PYTHONPATH": str(CHECKOUT)} | variables
    process = subprocess.run([sys.executable, *arguments], cwd=folder, env=environment, capture_output=True)
    if process.returncode:
        raise RuntimeError(f"{' '.join(arguments)} failed:\n{process.stderr.decode(errors='replace')}")


def command(folder: Path, line: str, *words: str, **variables: str) -> Callable[[], None]:
    """A call that runs a superbench command. Its `line` is split at spaces."""
    return partial(python, folder, "-m", "superbench", *line.split(), *words, **variables)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """A Markdown table of numbers, with words in its first column."""
    alignment = ["---", *["--:"] * (len(header) - 1)]
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in (header, alignment, *rows))


def times_table(bench: Bench, times: Mapping[str, float]) -> str:
    """A table of wall times."""
    rows = [[title, f"{seconds:.2f}", f"{seconds / bench.y:.1f}"] for title, seconds in times.items()]
    return table(["Work", "Seconds", "Y"], rows)
