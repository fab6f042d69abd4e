"""How time and memory grow with the count and the image size, and shrink with threads."""

import math
import re
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import cycle, islice, product
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from benchmarks.speed_calls import metrics_case
from benchmarks.timing import ROUNDS, Bench, Case, K, Sample, best_times, judged, method_case, section
from superbench.api.segmenting import segment
from superbench.kernels.threads import usable_cores

_COUNTS = (100, 400, 1200, 5000)
_BSDS_SHAPE = (321, 481)
_SHAPES = ((240, 320), _BSDS_SHAPE, (1000, 1500))
_SUPERPIXEL_AREA = math.prod(_BSDS_SHAPE) / K
_GROWTH_TARGET = 12
_MEMORY_TARGETS = {"avfs": 250, "leaf": 250}
_LARGE_PIXELS = 1e6  # Below this, the allocator's reserves hide a call's memory.
_PIXELS_PER_SIZE = 3e6
_STATUS = Path("/proc/self/status")


def mosaic(bench: Bench, shape: tuple[int, int]) -> np.ndarray:
    """An image of any size, tiled from the samples. Enlarging one instead would leave no fine detail."""
    tiles = [np.rot90(image) if len(image) > image.shape[1] else image for image, _ in bench.samples]
    height, width = (min(tile.shape[axis] for tile in tiles) for axis in (0, 1))
    supply, (rows, columns) = cycle(tiles), (math.ceil(shape[0] / height), math.ceil(shape[1] / width))
    whole = np.vstack(
        [np.hstack([next(supply)[:height, :width] for _ in range(columns)]) for _ in range(rows)]
    )
    return whole[: shape[0], : shape[1]].copy()


def _largest_shape(bench: Bench) -> tuple[int, int]:
    unit = round(math.sqrt(bench.megapixels * 1e6 / 12))
    return 3 * unit, 4 * unit


def _count_for(image: np.ndarray) -> int:
    return round(image.shape[0] * image.shape[1] / _SUPERPIXEL_AREA)


def counts(bench: Bench) -> str:
    """The main methods and the metrics over K."""
    makers: dict[str, Callable[[int], Case]] = {
        f"`{name}`": partial(method_case, name) for name in bench.main_methods
    }
    makers["Six metrics, ground truth prepared"] = partial(metrics_case, "slic", prepared=True)
    timings = bench.measure({f"{title}{k}": make(k) for title, make in makers.items() for k in _COUNTS})
    rows = [[title, *(f"{timings[f'{title}{k}'].ratio:.3f}" for k in _COUNTS)] for title in makers]
    return section("Counts", "In Y, with default parameters.", ["Work", *(f"K = {k}" for k in _COUNTS)], rows)


def _status_bytes(field: str) -> float:
    found = re.search(rf"{field}:\s*(\d+) kB", _STATUS.read_text()) if _STATUS.exists() else None
    return 1024 * int(found[1]) if found else math.nan


def _peak_memory(name: str, image: np.ndarray) -> float:
    """The rise of the peak resident memory in bytes a pixel. Meant for a fresh process."""
    corner = image[:120, :160].copy()
    segment(corner, name, _count_for(corner))
    if _STATUS.exists():
        _STATUS.with_name("clear_refs").write_text("5")  # Resets this process's peak.
    before = _status_bytes("VmRSS")
    segment(image, name, _count_for(image))
    return (_status_bytes("VmHWM") - before) / math.prod(image.shape[:2])


def _crops(image: np.ndarray, shape: tuple[int, int]) -> list[np.ndarray]:
    """Parts of that size, so that small images are as hard as the large one."""
    tops, lefts = (range(0, whole - part + 1, part) for whole, part in zip(image.shape, shape, strict=False))
    corners = islice(product(tops, lefts), math.ceil(_PIXELS_PER_SIZE / math.prod(shape)))
    return [image[top : top + shape[0], left : left + shape[1]].copy() for top, left in corners]


def sizes(bench: Bench) -> str:
    """The main methods from 320 × 240 to the largest size, at one superpixel size."""
    largest = _largest_shape(bench)
    smaller = [shape for shape in _SHAPES if 2 * math.prod(shape) < math.prod(largest)]
    whole, rows = mosaic(bench, largest), []
    groups = [_crops(whole, shape) for shape in (*smaller, largest)]
    for name in bench.main_methods:
        times = best_times(
            [[method_case(name, _count_for(one))(Sample(one, [])) for one in group] for group in groups]
        )
        for size, ((image, *_), seconds) in enumerate(zip(groups, times, strict=True)):
            row = [f"`{name}`", f"{image.shape[1]} × {len(image)}", _count_for(image), f"{seconds:.3f}"]
            row += [f"{seconds / bench.y:.2f}", "", "", "", ""]
            if size and image.size >= 3 * _LARGE_PIXELS:
                growth = (seconds / times[size - 1]) ** (
                    1 / math.log10(image.size / groups[size - 1][0].size)
                )
                with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                    memory = pool.submit(_peak_memory, name, image).result()
                row[-4:-2] = f"{growth:.1f}", judged(growth, _GROWTH_TARGET, "×")
                row[-2:] = f"{memory:.0f}", judged(memory, _MEMORY_TARGETS.get(name), "bytes")
            rows.append(row)
    note = (
        f"A mosaic of the test images and crops of it, with superpixels of one size: the best of {ROUNDS} "
        "rounds. Growth is the factor in time from the size before, scaled to ten times the pixels. Memory "
        "is the rise of a fresh process's peak resident size, which is measured on Linux only."
    )
    header = ["Method", "Size", "K", "s", "Y", "Growth", "Target", "Bytes a pixel", "Target"]
    return section("Image sizes", note, header, rows)


def threads(bench: Bench) -> str:
    """The largest image on one thread and on all cores."""
    image, cores, rows = mosaic(bench, _largest_shape(bench)), usable_cores(), []
    for name in bench.main_methods:
        calls = [partial(segment, image, name, _count_for(image), threads=count) for count in (1, cores)]
        same = "yes" if np.array_equal(calls[0](), calls[1]()) else "**no**"
        one, many = best_times([[call] for call in calls])
        rows.append([f"`{name}`", f"{one:.2f}", f"{many:.2f}", f"{one / many:.2f}", same])
    note = f"One {image.shape[1]} × {len(image)} mosaic at K = {_count_for(image)}, best of {ROUNDS}."
    header = ["Method", "One thread, s", f"{cores} threads, s", "Speed-up", "Same labels"]
    return section("One large image on all cores", note, header, rows)
