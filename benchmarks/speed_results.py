"""The speed of reading folders of images, and of tables, reports and pictures from results."""

import math
import shutil
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from benchmarks.timing import Bench, command, timed, times_table
from superbench.datasets import open_dataset
from superbench.errors import InputError
from superbench.metrics import METRICS
from superbench.store import load_results, load_runs, save_snapshot
from superbench.store.sources import locate

_METHODS = " ".join(f"--method {name}" for name in ("avfs", "leaf", "slic", "etps", "sh"))
_SWEEP = f"{_METHODS} --k 200,400,800,1200 --m 0.1,1,10"
_IMAGES = 5  # The fewest that give intervals.


def _save_many_rows(source: Path, count: int, target: Path) -> None:
    """Repeat a run's rows as those of further images, with scores that vary."""
    rows = load_results(source)
    copies = math.ceil(count / len(rows))
    many = rows.iloc[np.tile(np.arange(len(rows)), copies)].reset_index(drop=True)
    many["image"] += pd.Series([f"-{copy}" for copy in range(copies)]).repeat(len(rows)).to_numpy()
    random = np.random.default_rng(0)
    for name in (*METRICS, "seconds", "cpu_seconds"):  # Equal values would compress too well.
        many[name] *= random.uniform(0.99, 1, len(many))
    planned = {name: sorted(set(images)) for name, images in many.groupby("dataset")["image"]}
    save_snapshot(many, [run | {"planned": planned} for run in load_runs(source)], target)


def _has_reference() -> bool:
    try:
        return bool(locate("reference"))
    except InputError:
        print("Skipped, as not there: reference", file=sys.stderr)
        return False


def results(bench: Bench) -> str:
    """`table`, `report` and `compare` on one short run, and on very many rows."""
    folder, count = bench.folder, bench.options.rows
    command(folder, f"run --out few --limit {_IMAGES} {_SWEEP}", f"--dataset={bench.dataset.source}")()
    _save_many_rows(folder / "few", count, folder / "many.parquet")
    calls: dict[str, Callable[[], object]] = {"`superbench table`, a short run": command(folder, "table few")}
    if _has_reference():
        calls["`superbench table`, that run and `reference`"] = command(folder, "table few reference")
    tabling = f"`superbench table`, {count:,} rows"
    reporting = f"`superbench report --no-pictures`, {count:,} rows"
    calls[f"Python: `load_results`, {count:,} rows"] = partial(load_results, folder / "many.parquet")
    calls[tabling] = command(folder, "table many.parquet --out -")
    times = dict(zip(calls, bench.best(*calls.values()), strict=True))
    times[reporting] = timed(command(folder, "report many.parquet --no-pictures --out many.html"))
    (times["`superbench compare`, five methods on two images"],) = bench.best(command(folder, "compare few"))
    bench.judge(tabling, times[tabling], 3, " s")
    bench.judge(reporting, times[reporting], 10, " s")
    return times_table(bench, times)


def folders(bench: Bench) -> str:
    """Pairing the files of a large folder, and checking every annotation."""
    root, count = bench.folder / "set", bench.options.files
    for kind in ("images", "labels"):
        (root / kind).mkdir(parents=True)
    for index in range(count // 2):
        files, first = (
            (root / "images" / f"{number}.jpg", root / "labels" / f"{number}.png")
            for number in (index, index % len(bench.samples))
        )
        if files == first:
            image, truths = bench.samples[index]
            Image.fromarray(image).save(files[0])
            Image.fromarray(truths[0].astype(np.uint8)).save(files[1])
        else:
            for source, target in zip(first, files, strict=True):
                shutil.copyfile(source, target)
    (pairing,) = bench.best(lambda: open_dataset(root, fetch=False).ids("all"))
    times = {
        f"Python: pairing {count:,} files": pairing,
        "`superbench data show`, which also checks each annotation": timed(command(root, "data show .")),
    }
    return times_table(bench, times)
