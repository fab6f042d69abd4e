"""The speed of whole commands, each in a new process."""

import math
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from PIL import Image

from benchmarks.speed_scaling import mosaic
from benchmarks.timing import ROUNDS, Bench, best_times, judged, section, timed
from superbench.files.pixels import as_image
from superbench.methods import get_method
from superbench.metrics.scoring import GroundTruth, evaluate
from superbench.store import load_results, load_runs, save_snapshot

_TABLE_ROWS = 100_000
_SWEEP_METHODS, _SWEEP_KS, _SWEEP_MS = ("avfs", "slic"), (400, 1200), (0.1, 1, 10)
_FIRST_CALL = "import numpy, superbench; superbench.segment(numpy.load('image.npy'))"


def _python(folder: Path, *arguments: str, repeats: int = 1, **variables: str) -> float:
    """The median wall time of a Python command that is run in `folder`."""
    command = [sys.executable, *arguments]
    call = partial(subprocess.run, command, cwd=folder, env=os.environ | variables, capture_output=True)
    runs = [timed(call) for _ in range(repeats)]
    if failed := [process for _, process in runs if process.returncode]:
        raise RuntimeError(f"{' '.join(arguments)} failed:\n{failed[0].stderr.decode(errors='replace')}")
    return median(seconds for seconds, _ in runs)


def _save_many_rows(source: Path, target: Path) -> None:
    """Repeat a run's rows under new image names until there are `_TABLE_ROWS` of them."""
    rows = load_results(source)
    copies = [
        rows.assign(image=rows["image"] + f"-{copy}") for copy in range(math.ceil(_TABLE_ROWS / len(rows)))
    ]
    many = pd.concat(copies, ignore_index=True)[:_TABLE_ROWS]
    planned = {name: sorted(set(images)) for name, images in many.groupby("dataset")["image"]}
    save_snapshot(many, [run | {"planned": planned} for run in load_runs(source)], target)


def _command_times(bench: Bench, folder: Path) -> Iterator[tuple[str, float, float | None]]:
    python = partial(_python, folder, NUMBA_CACHE_DIR=str(folder / "kernels"))
    superbench = partial(python, "-m", "superbench")
    np.save(folder / "image.npy", bench.samples[0].image)
    Image.fromarray(bench.samples[0].image).save(folder / "small.png")
    Image.fromarray(mosaic(bench, (1000, 1500))).save(folder / "large.png")

    yield "`superbench --help`", superbench("--help", repeats=5), 0.3
    yield "First `superbench run` ever, compilation included", superbench("run", "--out", "cold"), 60
    yield "`superbench run`, compiled", superbench("run", "--out", "warm"), None
    yield "`superbench run`, with every row finished", superbench("run", "--out", "warm"), None
    yield "Python: import and first `segment`, compiled", python("-c", _FIRST_CALL, repeats=3), None
    for title, file, k in (("one image", "small.png", "400"), ("1.5 megapixels", "large.png", "4000")):
        seconds = superbench("segment", file, "--k", k, "--overwrite", repeats=3)
        yield f"`superbench segment`, {title}, with overlays", seconds, None
    _save_many_rows(folder / "warm", folder / "many.parquet")
    yield f"`superbench table` on {_TABLE_ROWS:,} rows", superbench("table", "many.parquet", repeats=3), 2


def commands(bench: Bench) -> str:
    """Start-up, cold and warm runs, `segment` and `table`."""
    with TemporaryDirectory() as folder:
        rows = [
            [title, f"{seconds:.2f}", f"{seconds / bench.y:.1f}", judged(seconds, target, "s")]
            for title, seconds, target in _command_times(bench, Path(folder))
        ]
    note = "Wall time of a new process, on all cores. The kernel cache is empty before the first run."
    return section("Commands", note, ["Command", "s", "Y", "Target"], rows)


def _bare_work(image: np.ndarray, truths: list[np.ndarray]) -> None:
    """What a sweep must compute for one image: the methods and the metrics, and nothing else."""
    prepared_truths = GroundTruth(truths)
    for method in map(get_method, _SWEEP_METHODS):
        prepared = method.start(as_image(image), method.configure())
        for k, m in product(_SWEEP_KS, _SWEEP_MS):
            setting = method.configure(m)
            evaluate(
                method.labels(prepared, method.size_for(prepared, k, setting), setting),
                prepared_truths,
                image=image,
            )


def _sweep(bench: Bench, images: int, jobs: int) -> None:
    options = [f"--method={name}" for name in _SWEEP_METHODS]
    options += [f"--k={','.join(map(str, _SWEEP_KS))}", f"--m={','.join(map(str, _SWEEP_MS))}"]
    options += [f"--dataset={bench.dataset.source}", f"--limit={images}", f"--jobs={jobs}"]
    with TemporaryDirectory() as folder:
        _python(Path(folder), "-m", "superbench", "run", *options)


def sweep(bench: Bench) -> str:
    """A sweep against the same work in a plain loop, and two workers against one."""
    samples = [bench.sample(image_id) for image_id in bench.dataset.ids("test")[: bench.sweep_images]]

    def loop_over(images: int) -> None:
        for sample in samples[:images]:
            _bare_work(*sample)

    ways: list[Callable[[int], None]] = [
        loop_over,
        partial(_sweep, bench, jobs=1),
        partial(_sweep, bench, jobs=2),
    ]
    times = best_times([[partial(way, images)] for images in (len(samples), 2) for way in ways])
    whole, first_two = times.reshape(2, -1)
    rows = []
    for title, (loop, one, two) in (("Whole command", whole), ("Less start-up", whole - first_two)):
        outside, speed_up = 100 * (1 - loop / one), one / two
        rows.append(
            [title, *(f"{value:.1f}" for value in (loop, one, two, outside)), judged(outside, 10, "%")]
        )
        rows[-1] += [f"{speed_up:.2f}", judged(speed_up, 1.8, "×", at_least=True)]
    note = (
        f"`superbench run` with {' and '.join(_SWEEP_METHODS)} at K = {_SWEEP_KS} and M = {_SWEEP_MS} on "
        f"{len(samples)} images, beside a plain loop over the same methods and metrics, best of {ROUNDS}. "
        "The second row subtracts the same sweep of two images, so it shows what a long sweep tends to."
    )
    header = ["", "Loop, s", "One worker, s", "Two workers, s", "Outside, %", "Target", "Speed-up", "Target"]
    return section("A sweep", note, header, rows)
