"""How time and memory depend on the count, the image's size, its mask, its bands, and threads."""

import math
import re
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from benchmarks.speed_calls import metrics_case
from benchmarks.timing import Bench, Case, K, Sample, method_case, table, timed
from superbench.api.segmenting import segment
from superbench.methods import METHODS

_MAIN = ("leaf", "avfs", "slic", "etps")
_COUNTS = (100, 400, 1200, 5000)
_BANDS = (3, 10, 50, 200)
_BSDS_PIXELS = 481 * 321
_FEW_IMAGES = 5
_GROWTH = 1.2  # How far time may outgrow the input.
# Others' code, and methods that would take most of the benchmark's time.
_NOT_GROWN = ("skimage-", "fh", "grid", "ncut", "leaf-large")
_STATUS = Path("/proc/self/status")


def _count_for(image: np.ndarray) -> int:
    """The K that gives superpixels the size that they have in BSDS500."""
    return round(K * image.shape[0] * image.shape[1] / _BSDS_PIXELS)


def counts(bench: Bench) -> str:
    """The main methods and the metrics over K."""
    makers: dict[str, Callable[[int], Case]] = {
        f"`{name}`": partial(method_case, name) for name in bench.methods([*_MAIN, "pfs"])
    }
    makers["All metrics"] = partial(metrics_case, "slic")
    cases = {(title, k): make(k) for title, make in makers.items() for k in _COUNTS}
    timings = bench.measure(cases, _FEW_IMAGES)
    rows = [[title, *(f"{timings[title, k].ratio:.3f}" for k in _COUNTS)] for title in makers]
    return table(["Y at K =", *map(str, _COUNTS)], rows)


def _with_peak(call: Callable[[], object]) -> tuple[float, float]:
    """A call's time, and the process's peak resident size in GiB during it. Only Linux tells that."""
    if not _STATUS.exists():
        return timed(call), math.nan
    _STATUS.with_name("clear_refs").write_text("5")  # Resets this process's peak.
    return timed(call), int(re.findall(r"VmHWM:\s*(\d+) kB", _STATUS.read_text())[0]) / 2**20


def _large_times(name: str, image: np.ndarray, rounds: int) -> dict[int, tuple[float, float, float]]:
    """For each K, the times on one thread and on two, and the peak memory. Meant for a fresh process."""
    corner, found = image[:600, :800].copy(), {}
    for k in (K, _count_for(corner) * 2):  # Loads the kernels for a reduced size, and for the full one.
        segment(corner, name, k, threads=2)
    for k, repeats in ((K, rounds), (2000, rounds), (_count_for(image), 1)):
        one, two = (partial(segment, image, name, k, threads=threads) for threads in (1, 2))
        runs = [(*_with_peak(one), timed(two)) for _ in range(repeats)]
        alone, peak, together = np.min(runs, axis=0)
        found[k] = alone, together, peak
    return found


def large(bench: Bench) -> str:
    """The main methods on one large image, on one thread and on two."""
    image, rows = bench.mosaic(bench.options.megapixels), []
    for name in bench.methods(_MAIN):
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            found = pool.submit(_large_times, name, image, bench.options.rounds).result()
        for k, (one, two, peak) in found.items():
            what = f"`{name}` on the large image, K = {k}"
            if name in ("leaf", "avfs") and k <= 2000:
                bench.judge(what, one / bench.y, 12, " Y")
                bench.judge(what, peak, 0.6, " GiB")
            bench.judge(f"{what}, two threads", one / two, 1.7, " ×", at_least=True)
            figures = [f"{one:.2f}", f"{one / bench.y:.1f}", f"{peak:.2f}", f"{one / two:.2f} ×"]
            rows.append([f"`{name}`", f"{k:,}", *figures])
    size = f"{image.shape[1]} × {len(image)}"
    return table([size, "K", "Seconds", "Y", "Peak memory, GiB", "Two threads"], rows)


def growth(bench: Bench) -> str:
    """One image against nine parts of it, at one superpixel size."""
    whole = bench.mosaic(min(9 * _BSDS_PIXELS / 1e6, bench.options.megapixels))
    parts = [part.copy() for band in np.array_split(whole, 3) for part in np.array_split(band, 3, axis=1)]

    def run(name: str, images: list[np.ndarray]) -> None:
        for image in images:
            segment(image, name, _count_for(image))

    rows = []
    for name in bench.methods(name for name in METHODS if not name.startswith(_NOT_GROWN)):
        run(name, parts[:1])
        apart, together = bench.best(partial(run, name, parts), partial(run, name, [whole]))
        factor = (9 * together / apart) ** (1 / math.log10(9))
        bench.judge(f"`{name}` on ten times the pixels", factor, _GROWTH * 10, " ×")
        rows.append([f"`{name}`", f"{together / bench.y:.2f}", f"{factor:.1f} ×"])
    return table(["Method", f"{whole.shape[1]} × {len(whole)}, Y", "Time for ten times the pixels"], rows)


def disc(shape: tuple[int, ...]) -> np.ndarray:
    """A mask of the ellipse that fills an image."""
    rows, columns = np.ogrid[-1 : 1 : shape[0] * 1j, -1 : 1 : shape[1] * 1j]
    return rows**2 + columns**2 < 1


def _blobs(shape: tuple[int, ...]) -> np.ndarray:
    """A mask of 25 separate patches, which cover two fifths of an image."""
    rows, columns = (np.sin(np.linspace(0, 20, length)) for length in shape[:2])
    return np.outer(rows, columns) > 0.1


def masks(bench: Bench) -> str:
    """The time with a mask over that without."""
    shapes, names = {"An ellipse": disc, "Patches": _blobs}, bench.methods([*_MAIN, "sh", "snic"])

    def masked(name: str, shape: str) -> Case:
        return lambda sample: partial(segment, sample.image, name, K, mask=shapes[shape](sample.image.shape))

    cases = {(name, ""): method_case(name) for name in names}
    timings = bench.measure(cases | {(name, one): masked(name, one) for name in names for one in shapes})
    rows = []
    for name in names:
        factors = [timings[name, shape].ratio / timings[name, ""].ratio for shape in shapes]
        bench.judge(f"`{name}` with a mask", max(factors), 1.5, " ×")
        rows.append([f"`{name}`", *(f"{factor:.2f} ×" for factor in factors)])
    return table(["Time against no mask", *shapes], rows)


def with_bands(image: np.ndarray, count: int) -> np.ndarray:
    """16-bit bands, first axis first, which are noisy mixtures of an image's colours."""
    random = np.random.default_rng(0)
    mixtures = random.dirichlet(np.ones(3), count).astype(np.float32)
    bands = np.tensordot(32 * mixtures, image, (1, 2)).astype(np.uint16)
    return bands + random.integers(0, 64, bands.shape, np.uint16)


def bands(bench: Bench) -> str:
    """The methods that use every band, over the number of bands."""
    names = bench.methods(("leaf", "avfs", "etps"))

    def set_up(name: str, count: int, sample: Sample) -> Callable[[], object]:
        return partial(segment, with_bands(sample.image, count), name, K, channel_axis=0)

    cases = {(name, count): partial(set_up, name, count) for name in names for count in _BANDS}
    timings = bench.measure(cases, images=3)
    few, many = _BANDS[-2:]
    for name in names:
        factor = timings[name, many].ratio / timings[name, few].ratio
        bench.judge(f"`{name}` from {few} to {many} bands", factor, _GROWTH * many / few, " ×")
    rows = [[f"`{name}`", *(f"{timings[name, count].ratio:.2f}" for count in _BANDS)] for name in names]
    return table(["Y with so many bands:", *map(str, _BANDS)], rows)
