import math
from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from superbench.errors import InputError
from superbench.store import load_results, load_runs, save_snapshot
from superbench.store.encoding import encode_line
from superbench.store.schema import KEY, as_table, schema_for
from superbench.store.writing import RunWriter

SCHEMA = schema_for()
_BLANK = {field.name: "" for field in SCHEMA if field.type == "large_string"}


def row(**changes):
    usual = {"dataset": "set", "image": "007", "method": "a", "identity": "v1", "k": 400, "m": None}
    usual |= {"level": 0.0, "protocol": "avfs", "protocol_version": 1, "status": "ok", "BR": 0.5}
    return (
        _BLANK | usual | dict.fromkeys(["oracle", "seen_in_training", "connected", "random"], False) | changes
    )


def store(folder, *runs, record=None):
    for rows in runs:
        with RunWriter(folder, {"planned": {}} | (record or {})) as writer:
            writer.add(rows)
    return load_results(folder)


def test_loaded_rows_can_be_changed(tmp_path):
    save_snapshot(store(tmp_path, [row()]), [], tmp_path / "saved.parquet")
    for source in (tmp_path, tmp_path / "saved.parquet"):
        frame = load_results(source)
        frame.loc[0, ["k", "BR"]] = [7, 0.25]
        assert (frame["k"][0], frame["BR"][0]) == (7, 0.25)


def test_pandas_can_save_loaded_rows(tmp_path):
    declared = {"Leak": {"title": "Leak", "higher_is_better": False, "tolerance": 0.1}}
    frame = store(tmp_path / "run", [row()], record={"metrics": declared})
    frame.to_parquet(tmp_path / "mine.parquet")
    saved = pd.read_parquet(tmp_path / "mine.parquet")
    assert saved.equals(frame) and saved.attrs["own_metrics"] == declared


def test_pandas_opens_the_rows_and_ids_stay_text(tmp_path):
    frame = store(tmp_path, [row(), row(image="1e3")])
    assert list(frame["image"]) == ["007", "1e3"]
    assert math.isnan(frame["m"][0])
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "rows"), frame.drop(columns="source"))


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
    (tmp_path / "journals" / "0-0000.jsonl").write_bytes(encode_line(row(run="0")) + b'{"dataset": "se')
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
def test_the_latest_attempt_is_shown(tmp_path, order):
    assert list(store(tmp_path, *([row(status=status)] for status in order))["status"]) == [order[-1]]


def test_the_clock_does_not_order_runs(tmp_path, monkeypatch):
    class Tomorrow(datetime):
        @classmethod
        def now(cls, zone):
            return datetime.now(zone) + timedelta(days=1)

    with monkeypatch.context() as patch:
        patch.setattr("superbench.store.writing.datetime", Tomorrow)
        store(tmp_path, [row(BR=0.9)])
    assert list(store(tmp_path, [row(BR=0.1)])["BR"]) == [0.1]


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
    (tmp_path / "runs" / "later.json").write_text('{"superbench_format": 3}')
    pq.write_table(SCHEMA.with_metadata({"superbench_format": "3"}).empty_table(), tmp_path / "later.parquet")
    for source in (tmp_path, tmp_path / "later.parquet"):
        with pytest.raises(InputError, match=r"format 3.*Upgrade"):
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
    again = load_results(tmp_path / "all.parquet").assign(source=str(tmp_path))
    pd.testing.assert_frame_equal(again, frame, check_exact=True)
    assert (tmp_path / "all.parquet").stat().st_size < 1.5e6


def test_a_snapshot_holds_no_folders_or_hosts(tmp_path):
    command = r"run --out=/home/ann lee/out --dataset C:\Users\ann\set --scheduler tcp://node7:8786 a/b.toml"
    frame = store(tmp_path, [row(error="no file '/home/ann/x.png'")], record={"command": command})
    save_snapshot(frame, load_runs(tmp_path), tmp_path / "s.parquet")
    assert load_results(tmp_path / "s.parquet")["error"][0] == "no file 'x.png'"
    (run,) = load_runs(tmp_path / "s.parquet")
    assert run["command"] == "run --out=out --dataset set --scheduler ADDRESS a/b.toml"


def test_any_metric_is_kept_and_rows_from_before_it_get_nan(tmp_path):
    frame = store(tmp_path, [row()], [row(k=500, Mine=0.8)])
    save_snapshot(frame, [], tmp_path / "s.parquet")
    for loaded in (frame, load_results(tmp_path / "s.parquet")):
        np.testing.assert_array_equal(loaded["Mine"], [np.nan, 0.8])


def test_two_versions_of_a_metric_never_share_a_column(tmp_path):
    frame = store(
        tmp_path, [row(scoring_digest="BR:1 CO:1", CO=0.3)], [row(k=500, scoring_digest="BR:2 CO:1")]
    )
    np.testing.assert_array_equal(frame[["BR", "CO"]], [[np.nan, 0.3], [0.5, np.nan]])


def test_every_flipped_bit_is_refused(tmp_path):
    save_snapshot(store(tmp_path, [row(), row(k=1)]), load_runs(tmp_path), tmp_path / "s.parquet")
    journal = tmp_path / "journals" / "0-0000.jsonl"
    journal.write_bytes(encode_line(row(run="0", k=2)) * 2)
    random = np.random.default_rng(0)
    for file in [*tmp_path.glob("r*/*"), journal, tmp_path / "s.parquet"]:
        content = file.read_bytes()
        # The checksum and its surroundings are near the end. The last byte may be a line's end.
        for place in [
            *random.integers(len(content) - 1, size=25),
            *range(len(content) - 200, len(content) - 1, 8),
        ]:
            flipped = bytearray(content)
            flipped[place] ^= 1 << random.integers(8)
            file.write_bytes(flipped)
            with pytest.raises(InputError, match=file.name):
                load_results(file if file.parent == tmp_path else tmp_path)
        file.write_bytes(content)


@pytest.mark.parametrize(
    ("other", "column"),
    [
        ({"identity": "v2"}, "method"),
        ({"identity": "abc", "CO": 0.2}, "method"),
        ({"image_digest": "b"}, "dataset"),
    ],
)
def test_sources_that_disagree_stay_apart_and_hide_nothing(tmp_path, other, column):
    first = {"identity": "abc", "CO": 0.1} if "CO" in other else {}
    store(tmp_path / "a", [row(**first), row(image="8", **first)])
    store(tmp_path / "b", [row(**other)])
    frame = load_results(tmp_path / "a", tmp_path / "b")
    name = row()[column]
    assert frame[column].value_counts().to_dict() == {name: 2, f"{name}@{tmp_path / 'b'}": 1}


def test_sources_that_agree_are_joined_and_a_failure_is_not_hidden(tmp_path):
    store(tmp_path / "a", [row(seconds=1), row(k=1)])
    store(tmp_path / "b", [row(seconds=2), row(k=1, status="error"), row(k=900)])
    frame = load_results(tmp_path / "a", tmp_path / "b")
    assert list(frame["status"]) == ["error", "ok", "ok"] and frame["seconds"][1] == 1


_ROWS = st.builds(
    row,
    image=st.sampled_from(["007", "7", "nan", "é,\n"]),
    k=st.integers(1, 2),
    m=st.sampled_from([None, 0.1]),
    status=st.sampled_from(["ok", "error"]),
    BR=st.floats(0, 1),
)


@settings(derandomize=True, deadline=None, max_examples=25, database=None)
@given(st.lists(st.lists(_ROWS, max_size=6), min_size=1, max_size=4))
def test_a_folder_shows_exactly_the_last_row_of_each_key(tmp_path_factory, runs):
    frame = store(tmp_path_factory.mktemp("results"), *runs)
    last = {(one["image"], one["k"], one["m"]): one for rows in runs for one in rows}
    expected = as_table(list(last.values())).to_pandas().sort_values(KEY, ignore_index=True)
    pd.testing.assert_frame_equal(frame[[*KEY, "BR", "status"]], expected[[*KEY, "BR", "status"]])


def test_recall_from_before_the_void_rule_shares_no_column_with_later_recall(tmp_path):
    frame = store(
        tmp_path,
        [row(), row(image="8")],
        [row(method="b", unknown=0.1), row(method="b", image="8", unknown=0)],
    )
    np.testing.assert_array_equal(frame["BR"], [np.nan, 0.5, 0.5, 0.5])


def test_a_failure_that_was_stored_with_one_name_opens(tmp_path):
    store(tmp_path, [row()])
    failure = {"column": "method", "name": row()["method"], "error": "no such module"}
    frame = store(tmp_path, [], record={"failure": failure})
    assert list(frame["status"]) == ["error"] and "no such module" in frame["error"][0]
