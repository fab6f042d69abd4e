"""What release 0.1.0 stored keeps opening."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

from superbench.store import load_results, load_runs

RELEASED = Path(__file__).parents[1] / "released"
KEY = ["method", "protocol", "degradation", "k", "image"]


@pytest.fixture(autouse=True)
def released(scenes):
    shutil.copytree(RELEASED, ".", dirs_exist_ok=True)


@pytest.mark.parametrize(("source", "files"), [("results", "results/rows"), ("baseline.parquet",) * 2])
def test_every_row_opens_with_every_value(source, files):
    written = pd.read_parquet(files).drop(columns=["identity", "scoring_digest"])
    loaded = load_results(source)[written.columns]
    pd.testing.assert_frame_equal(*(one.sort_values(KEY, ignore_index=True) for one in (loaded, written)))
    assert {run["id"] for run in load_runs(source)} == set(written["run"])


def test_an_old_baseline_still_gates(cli):
    sweep = "run --limit 2 --method sh --method grid --method mine.py:segment --k 200 --jobs 1 --out now"
    check = "check now --baseline baseline.parquet --k 200 --method sh --method mine.py:segment"
    assert cli(sweep).status == cli(check).status == 0
    Path("mine.py").write_text(Path("mine.py").read_text().replace("// side", "// (2 * side)"))
    assert (cli(sweep).status, cli(check).status) == (0, 1)


@pytest.mark.parametrize(("edit", "kept"), [("// side", {100, 200}), ("// (2 * side)", {200})])
def test_an_old_folder_can_be_added_to_and_keeps_what_still_holds(cli, edit, kept):
    before = load_results("results")
    Path("mine.py").write_text(Path("mine.py").read_text().replace("// side", edit))
    assert cli("run --limit 2 --method mine.py:segment --k 200 --jobs 1 --out results").status == 0
    after = load_results("results")
    assert set(after.query("method == 'mine.py:segment'")["k"]) == kept
    assert len(after.query("method != 'mine.py:segment'")) == len(before) - 2


def test_old_label_maps_are_found(cli):
    assert cli("evaluate results --protocol pfs --jobs 1").status == 0
    frame = load_results("results").query("degradation == ''")
    assert len(frame.query("protocol == 'pfs'")) == 8
    assert (frame.groupby(["method", "image"])["CD"].nunique() == 1).all()
