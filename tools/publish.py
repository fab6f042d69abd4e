"""Renews results/NAME from a full run of a preset: `python tools/publish.py NAME FULL_RUN SERIAL_RUN`.

docs/papers.md has the commands for both runs. Workers of the full run compete for the machine, so its times
are dropped, and only those of the serial run are published.
"""

import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import typer

from superbench.store import load_results, load_runs, save_snapshot

ROOT = Path(__file__).parent.parent


def _methods(*names: str) -> str:
    return " ".join(f"--method {name}" for name in names)


REGULAR = _methods("leaf", "avfs:", "slic", "etps", "fuzzy-slic", "scalp", "scac", "gmmsp")
IRREGULAR = _methods("leaf", "avfs:chambolle_steps=1:smoothness=5", "sh", "disf", "hers", "dal-hers")
DETECTORS = "--dataset bsds500 --k 1200 " + _methods(
    "leaf", "avfs:", "avfs:edges=none,prewitt,canny,ucm,leaf,gt"
)
PFS_RIVALS = _methods("pfs:", "slic", "lsc", "snic", "rps", "ncut", "turbopixels", "fh")
# A variant would otherwise get any colour, such as the other method's.
PFS_CURVES = f"{PFS_RIVALS} --colour lsc:ratio=0.075=#E69F00 --colour snic:compactness=10=#CC79A7"
TABLE_1 = f"--dataset bsds500 --k 400,1200 --m 1 {REGULAR}"
TABLE_2 = f"--dataset bsds500 --k 400,1200 --m 0.1 {IRREGULAR}"
TABLE_3 = f"--dataset sbd --k 400,1200 {REGULAR}"

# File name → options of `superbench table`.
TABLES = {
    "avfs-paper": {
        "summary.csv": "--intervals",
        "table-1.md": f"{TABLE_1} --published",
        "table-1.tex": TABLE_1,
        "table-2.md": f"{TABLE_2} --published",
        "table-2.tex": TABLE_2,
        "table-3.md": f"{TABLE_3} --published",
        "table-3.tex": TABLE_3,
        "equal-recall-400.md": f"--dataset bsds500 --k 400 {REGULAR} --equal BR=0.791 --against avfs:",
        "equal-recall-1200.md": f"--dataset bsds500 --k 1200 {REGULAR} --equal BR=0.906 --against avfs:",
        "equal-count.md": f"--m 1 {REGULAR} --equal n=400,1000 --against avfs:",
        "detectors.md": f"{DETECTORS} --equal BR=0.85,0.9 --against avfs:edges=none",
    },
    "pfs-paper": {
        "summary.csv": "--intervals",
        "all-images.md": f"{PFS_RIVALS} --against pfs:",
        "test-split.md": f"{PFS_RIVALS} --split test --against pfs:",
        "equal-count.md": f"{PFS_RIVALS} --split test --equal n=200,400 --against pfs:",
        "table-1.md": "--method pfs --k 100,500 --published --digits 4 --against pfs:",
    },
}
# File name → options of `superbench plot`, and which of its figures to keep.
FIGURES = {
    "avfs-paper": {
        "figure-1": (DETECTORS, "bsds500-avfs-k1200-br"),
        "figure-5": (f"--dataset bsds500 --k 400 {REGULAR}", "bsds500-avfs-k400-br"),
        "figure-6": (f"--dataset bsds500 --k 1200 {REGULAR}", "bsds500-avfs-k1200-br"),
        "figure-7": (f"--dataset bsds500 --m 1 {REGULAR}", "bsds500-avfs-count"),
        "figure-14": (f"--dataset sbd {REGULAR}", "sbd-avfs-count"),
    },
    "pfs-paper": {
        "figure-7": (PFS_CURVES, "bsds500-pfs-count"),
        "figure-7-test-split": (f"{PFS_CURVES} --split test", "bsds500-pfs-count"),
    },
}
TIMES = {"avfs-paper": "--published", "pfs-paper": f"{PFS_RIVALS} --published"}


def _superbench(*arguments: str | Path, options: str) -> None:
    command = [sys.executable, "-m", "superbench", *map(str, arguments), *shlex.split(options)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def _ship_rows(scores: Path, scratch: Path) -> None:
    """Put the rows behind the AVFS paper's three tables in the package."""
    parts = {scratch / f"{index}.parquet": rows for index, rows in enumerate((TABLE_1, TABLE_2, TABLE_3))}
    for part, rows in parts.items():
        _superbench("baseline", scores, part, options=rows)
    _superbench("baseline", *parts, ROOT / "superbench/published/avfs-paper.parquet", options="--force")


def main(name: str, full_run: Path, serial_run: Path) -> None:
    """Write a preset's summary, tables and figures."""
    target = ROOT / "results" / name
    target.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory() as folder:
        scratch, scores = Path(folder), Path(folder, "scores.parquet")
        untimed = load_results(full_run).assign(seconds=float("nan"), cpu_seconds=float("nan"))
        save_snapshot(untimed, load_runs(full_run), scores)
        for file, options in TABLES[name].items():
            _superbench("table", scores, "--out", target / file, options=options)
        for file, (options, figure) in FIGURES[name].items():
            _superbench("plot", scores, "--out", scratch, options=options)
            for suffix in (".pdf", ".png", ".csv"):
                shutil.copyfile(scratch / f"{figure}{suffix}", target / f"{file}{suffix}")
        if name == "avfs-paper":
            _ship_rows(scores, scratch)
    _superbench("table", serial_run, "--out", target / "times.md", options=TIMES[name])


if __name__ == "__main__":
    typer.run(main)
