import json
import math

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

from superbench.errors import InputError
from superbench.store import load_results, load_runs, save_snapshot
from superbench.store.layout import SCHEMA
from superbench.store.writing import RunWriter

_BLANK = {field.name: "" for field in SCHEMA if field.type == "string"}


def row(**changes):
    usual = {"dataset": "set", "image": "007", "method": "a", "identity": "v1", "k": 400, "m": None}
    usual |= {"level": 0.0, "protocol": "avfs", "protocol_version": 1, "status": "ok", "BR": 0.5}
    return _BLANK | usual | {"oracle": False, "seen_in_training": False} | changes


def store(folder, *runs, record=None):
    for rows in runs:
        with RunWriter(folder, record or {}) as writer:
            writer.add(rows)
    return load_results(folder)


def test_pandas_opens_the_rows_and_ids_stay_text(tmp_path):
    frame = store(tmp_path, [row(), row(image="1e3")])
    assert list(frame["image"]) == ["007", "1e3"]
    assert math.isnan(frame["m"][0])
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "rows"), frame)


def test_a_folder_opens_while_it_is_written_and_two_runs_share_it(tmp_path):
    with RunWriter(tmp_path, {}) as first:
        assert load_results(tmp_path).empty
        first.add([row(k=1)])
        with RunWriter(tmp_path, {}) as second:
            second.add([row(k=2)])
            first.add([row(k=3)])
            assert list(load_results(tmp_path)["k"]) == [1, 2, 3]
    assert list(load_results(tmp_path)["k"]) == [1, 2, 3]
    assert not list((tmp_path / "journals").iterdir())


def test_a_journal_cut_short_keeps_its_whole_lines_and_the_next_run_seals_it(tmp_path):
    store(tmp_path, [])
    (tmp_path / "journals" / "0-0000.jsonl").write_text(json.dumps(row(run="0")) + '\n{"dataset": "se')
    assert len(load_results(tmp_path)) == 1
    store(tmp_path, [])
    assert len(pd.read_parquet(tmp_path / "rows")) == 1


def test_rows_added_after_a_failed_write_stay_readable(tmp_path, monkeypatch):
    def fill_the_disk(path, rows):
        path.write_text('{"dataset": "se')
        raise OSError

    with RunWriter(tmp_path, {}) as writer:
        with monkeypatch.context() as patch, pytest.raises(OSError):
            patch.setattr("superbench.store.writing.append_to_journal", fill_the_disk)
            writer.add([row(k=1)])
        writer.add([row(k=2)])
    assert list(load_results(tmp_path)["k"]) == [2]


def test_a_long_run_leaves_few_files(tmp_path):
    with RunWriter(tmp_path, {}) as writer:
        for image in range(90):
            writer.add([row(image=str(image), k=k) for k in range(100)])
    assert len(load_results(tmp_path)) == 9000
    assert len(list((tmp_path / "rows").iterdir())) == 3


@pytest.mark.parametrize("order", [("error", "ok"), ("ok", "error")])
def test_a_success_beats_a_failure_of_the_same_work(tmp_path, order):
    assert list(store(tmp_path, *([row(status=status)] for status in order))["status"]) == ["ok"]


def test_a_failure_of_other_work_is_shown(tmp_path):
    frame = store(tmp_path, [row()], [row(status="error", scoring_digest="new")])
    assert list(frame["status"]) == ["error"]


@pytest.mark.parametrize("change", [{"identity": "v2"}, {"image_digest": "new"}, {"protocol_version": 2}])
def test_older_versions_are_hidden_with_a_note(tmp_path, change):
    frame = store(tmp_path, [row(k=1), row(k=2, params="x=1")], [row(k=1, BR=0.9, **change)])
    assert list(frame["BR"]) == [0.9]
    assert "changed; older rows are hidden" in frame.attrs["notes"][0]


def test_a_changed_detector_hides_only_its_own_rows(tmp_path):
    old = [
        row(identity="v1+se:1"),
        row(identity="v1+se:1", k=2),
        row(identity="v1+canny:1", params="edges=canny"),
    ]
    frame = store(tmp_path, old, [row(identity="v1+se:2")])
    assert list(frame["identity"]) == ["v1+se:2", "v1+canny:1"]


def test_a_later_format_is_refused(tmp_path):
    store(tmp_path, [row()])
    (tmp_path / "runs" / "later.json").write_text('{"superbench_format": 2}')
    pq.write_table(SCHEMA.with_metadata({"superbench_format": "2"}).empty_table(), tmp_path / "later.parquet")
    for source in (tmp_path, tmp_path / "later.parquet"):
        with pytest.raises(InputError, match=r"format 2.*Upgrade"):
            load_results(source)


def test_other_files_and_folders_are_refused_by_name(tmp_path):
    (tmp_path / "notes.txt").write_text("text")
    for source in (tmp_path, tmp_path / "notes.txt", tmp_path / "absent"):
        with pytest.raises(InputError, match=source.name):
            load_results(source)


def test_a_snapshot_is_exact_and_small(tmp_path):
    names = ["UE", "ASA", "BR", "CO", "CD", "SRC", "EV", "seconds", "cpu_seconds"]
    values = np.random.default_rng(0).random((20_000, len(names)))
    rows = [
        row(image=str(i % 200), k=i // 200, **dict(zip(names, v, strict=True))) for i, v in enumerate(values)
    ]
    frame = store(tmp_path, rows)
    save_snapshot(frame, load_runs(tmp_path), tmp_path / "all.parquet")
    pd.testing.assert_frame_equal(load_results(tmp_path / "all.parquet"), frame, check_exact=True)
    assert (tmp_path / "all.parquet").stat().st_size < 1.5e6


def test_a_snapshot_holds_no_folders_or_hosts(tmp_path):
    command = r"run --out=/home/ann lee/out --dataset C:\Users\ann\set --scheduler tcp://node7:8786 a/b.toml"
    frame = store(tmp_path, [row(error="no file '/home/ann/x.png'")], record={"command": command})
    save_snapshot(frame, load_runs(tmp_path), tmp_path / "s.parquet")
    assert load_results(tmp_path / "s.parquet")["error"][0] == "no file 'x.png'"
    (run,) = load_runs(tmp_path / "s.parquet")
    assert run["command"] == "run --out=out --dataset set --scheduler ADDRESS a/b.toml"


def test_rows_from_before_a_metric_was_added_open_with_nan_in_its_column(tmp_path):
    store(tmp_path, [row(EV=0.7)])
    (file,) = (tmp_path / "rows").iterdir()
    pq.write_table(pq.read_table(file).drop_columns("EV"), file)
    frame = store(tmp_path, [row(k=500, EV=0.8)])
    assert list(frame.columns) == SCHEMA.names
    assert list(frame["BR"]) == [0.5, 0.5]
    np.testing.assert_array_equal(frame["EV"], [np.nan, 0.8])
