"""What release 0.1.0 stored keeps opening."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

from superbench.files.labels import write_labels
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


def test_an_old_journal_with_imported_and_failed_rows_is_kept_and_added_to(cli):
    old = pq.read_table("results/rows").filter(pc.field("method") == "grid").to_pylist()
    imported = {"method": "theirs", "identity": "imported", "scoring_digest": "ab+cd", "seconds": None}
    failed = {key: one for key, one in old[0].items() if key not in ("n", "BR")} | {"status": "error", "k": 7}
    lines = "".join(f"{json.dumps(row)}\n" for row in [failed, *(row | imported for row in old)])
    Path("results/journals").mkdir(exist_ok=True)
    Path(f"results/journals/{old[0]['run']}-0001.jsonl").write_text(lines + '{"cut": ')
    before = load_results("results")
    write_labels("theirs/100/beach.png", np.indices((240, 320))[1] // 4)
    assert cli("evaluate theirs --dataset sample --limit 1 --protocol pfs --jobs 1 --out results").status == 0
    after = load_results("results")
    pd.testing.assert_frame_equal(after.query("protocol != 'pfs'").reset_index(drop=True), before)
    assert len(after.query("method == 'theirs'")) == 3 and (after["status"] == "error").sum() == 1
