import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import superbench
from superbench.datasets import open_dataset
from superbench.execution import stopwatch
from superbench.execution.degradations import Degradation, degraded
from superbench.execution.performing import perform
from superbench.execution.tasks import Outcome
from superbench.experiment.rows import rows_of
from superbench.experiment.specification import load_experiment
from superbench.files import pixels
from superbench.methods import grid, slic
from superbench.store import load_results, load_runs


@pytest.fixture
def tasks(planned):
    return lambda **options: planned(load_experiment(None, {"dataset": "scenes", "k": 12} | options)).tasks


def test_rows_equal_the_python_functions_and_the_table_is_printed(run):
    outcome = run("--method slic:compactness=20 --method grid --k 1,12 --m 1,4 --protocol avfs,pfs")
    assert outcome.status == 0 and "SLIC" in outcome.out
    frame, scenes = load_results("out"), open_dataset("scenes")
    assert frame.groupby("method").size().to_dict() == {"slic": 24, "grid": 12}
    row = frame.query("image == '007' and k == 12 and m == 4 and protocol == 'pfs'").squeeze()
    image = scenes.image("007")
    labels = superbench.segment(image, "slic", k=12, m=4, compactness=20)
    scores = superbench.evaluate(labels, scenes.truths("007"), "pfs", image)
    assert row[list(scores)].to_dict() == scores
    assert (row["params"], row["native"], row["native_value"]) == ("compactness=20", "compactness", 40)
    assert json.loads(row["settings"])["compactness"] == 40
    assert load_runs("out")[0]["planned"] == {"scenes": ["007", "b", "c"]}


def test_only_missing_and_outdated_rows_are_computed(run, monkeypatch):
    assert "3 of 3 rows" in run("--method grid --k 12").err
    assert "0 of 3 rows" in run("--method grid --k 12").err
    assert "3 of 6 rows" in run("--method grid --k 6,12").err
    Image.fromarray(np.eye(30, 44, dtype=np.uint8)).save("scenes/gt/test/b.png")
    assert "1 of 3 rows" in run("--method grid --k 12").err
    assert len(load_results("out")) == 5
    assert "3 of 3 rows" in run("--method grid --k 12 --recompute").err


def test_a_new_version_is_recomputed_and_workers_with_another_refuse(run, monkeypatch):
    run("--method grid --k 12")
    monkeypatch.setattr(grid, "METHOD", replace(grid.METHOD, version=99))
    outcome = run("--method grid --k 12")
    assert "grid changed" in outcome.err and "3 of 3 rows to compute" in outcome.err
    assert outcome.status == 1 and "differ from those the run was planned with" in outcome.err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--k 0", "K must be"),
        ("--k -1", "K must be"),
        ("--k 2.5", "K must be"),
        ("--k 12,1321", "above the image's pixel count"),
        ("--m 0", "M must be"),
        ("--m -1", "M must be"),
        ("--m nan", "M must be"),
        ("--limit 0", "limit must be"),
        ("--jobs 0", "jobs must be"),
        ("--timeout 0", "timeout must be"),
        ("--split dev", "split must be"),
        ("--protocol mine", "unknown protocol"),
        ("--degrade gaussian=10", "0–1 scale"),
        ("--degrade fog=1", "unknown degradation"),
        ("--method slick", "unknown method"),
        ("--method slic:colour=1", "no parameter 'colour'"),
        ("--method slic:compactness=5,0", "compactness must be"),
        ("--method avfs:edges=ucm", "has no UCMs"),
        ("--method absent.py:segment", "does not exist"),
        ("--preset absent", "unknown preset"),
        ("--out scenes/gt/test/b.png", "must be a folder"),
    ],
)
def test_bad_arguments_are_refused_before_any_work(run, options, message):
    outcome = run(f"--method grid {options}")
    assert outcome.status == 2 and message in outcome.err
    assert not Path("out").exists()


def test_prepare_is_shared_and_charged_to_every_row_but_calibration_to_none(tasks, monkeypatch):
    clock, calls = [0.0], []

    def costing(seconds, result):
        def stage(first, *_, **__):
            clock[0] += seconds
            calls.append(seconds)
            return result(first)

        return stage

    (task,) = tasks(methods="slic", k=[6, 12], m=[1, 2], limit=1)
    stages = {"prepare": (100, np.copy), "calibrate": (10, len), "segment": (1, lambda image: image[..., 0])}
    fake = replace(slic.METHOD, **{name: costing(*stage) for name, stage in stages.items()})
    monkeypatch.setattr(slic, "METHOD", fake)
    monkeypatch.setattr(stopwatch.time, "perf_counter", lambda: clock[0])
    list(perform(task, 10))
    calls.clear()
    assert [outcome.cost.seconds for outcome in perform(task, 10)] == [101] * 4
    assert calls.count(100) == 1


def test_a_call_that_loads_or_compiles_is_timed_again():
    import numba

    watch, double, calls = stopwatch.Stopwatch(10), numba.njit(lambda value: 2 * value), []
    for value in (1, 1, 1.5):
        watch.warm(double, lambda value=value: calls.append(double(value)), 0)
    assert calls == [2, 2, 2, 3, 3]


def test_ground_truth_edges_are_supplied_and_marked(run):
    assert run("--method avfs:edges=gt,none --k 12").status == 0
    frame = load_results("out").groupby("params")[["oracle", "ASA"]].mean()
    assert list(frame["oracle"]) == [1, 0]
    assert frame["ASA"]["edges=gt"] >= frame["ASA"]["edges=none"]


def test_images_that_a_detector_was_trained_on_are_marked(tasks, bsds500):
    for split, expected in (("train", [True, False]), ("test", [False, False])):
        (task,) = tasks(dataset="bsds500", split=split, limit=1, methods="avfs:edges=se,none")
        seen = {
            step.case.variant.setting.edges: rows_of(step, Outcome(), Path())[0]["seen_in_training"]
            for step in task.steps
        }
        assert [seen["se"], seen["none"]] == expected


def test_without_annotations_the_other_metrics_are_reported(cli):
    assert cli("run --dataset scenes/images --method grid --k 12 --jobs 1").status == 0
    frame = load_results("results/local/images")
    assert frame["BR"].isna().all() and frame[["CO", "EV"]].notna().all(axis=None)


def test_degradations_are_an_axis_beside_the_clean_image(run):
    assert run("--method slic --k 12 --degrade gaussian=0,0.5 --degrade blur=3").status == 0
    asa = load_results("out").groupby(["degradation", "level"])["ASA"].mean()
    assert list(asa.index) == [("", 0), ("blur", 3), ("gaussian", 0.5)]
    assert asa.idxmax() == ("", 0)


def test_degradations_have_their_stated_strength_and_repeat():
    def degrade(rgb, name, *how):
        return degraded(pixels.Image(rgb), name, Degradation(*how)).rgb

    bands = np.full((5, 100, 100), 0.5, np.float32)
    cube = degraded(pixels.Image(np.zeros((100, 100, 3), np.uint8), bands), "a", Degradation("gaussian", 0.1))
    assert cube.bands.std(axis=(1, 2)) == pytest.approx([0.1] * 5, rel=0.05)
    grey = np.full((200, 200, 3), 128, np.uint8)
    noisy = degrade(grey, "a", "gaussian", 0.1)
    assert noisy.std() == pytest.approx(25.5, rel=0.02)
    assert (noisy == degrade(grey, "a", "gaussian", 0.1)).all()
    assert (noisy != degrade(grey, "b", "gaussian", 0.1)).any()
    specks = degrade(grey, "a", "salt-pepper", 0.2)
    assert [(specks == value).mean() for value in (0, 255)] == pytest.approx([0.1, 0.1], abs=0.01)
    grey[:, 100:, 0] = 228
    blurred = degrade(grey, "a", "blur", 2.5)
    assert blurred[0, 102, 0] == 128 + 84 and (blurred[..., 1:] == 128).all()


def test_saved_labels_are_scored_again_without_segmenting(run, cli, write_method):
    write_method("""
        def segment(image, k):
            print(file=open("calls", "a"))
            return stripes(image, k) - 5
    """)
    options = "--method mine.py:segment --k 6"
    run(f"{options} --protocol stutz,pfs --out direct")
    run(options)
    assert "3 of 3 rows" in run(f"{options} --save-labels").err
    Path("calls").unlink()
    assert run(f"{options} --protocol pfs").status == 0
    assert cli("evaluate out --protocol stutz --jobs 1").status == 0
    assert Path("calls").read_text() == "\n"  # The spot check's.
    frame = load_results("out")
    assert list(frame.groupby("image")["seconds"].nunique(dropna=False)) == [1, 1, 1]
    rescored = frame.query("protocol != 'avfs'").reset_index()
    pd.testing.assert_frame_equal(
        rescored.loc[:, "dataset":"EV"], load_results("direct").loc[:, "dataset":"EV"]
    )


def test_a_cold_compile_cache_with_several_workers(run, monkeypatch, tmp_path):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cold"))
    assert run("--method grid --k 6,12 --jobs 2").status == 0
    assert list((tmp_path / "cold").rglob("*.*"))
    assert load_results("out")["seconds"].notna().all()


def test_no_writable_cache_folder(run, monkeypatch, tmp_path):
    # No folder can be made below a file, not even by root.
    blocked = tmp_path / "scenes/gt/test/b.png/cache"
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(blocked))
    monkeypatch.setenv("NUMBA_CACHE_LOCATOR_CLASSES", "UserProvidedCacheLocator")
    assert run("--method grid --k 6").status == 0
    assert (load_results("out")["n"] == 6).all()
