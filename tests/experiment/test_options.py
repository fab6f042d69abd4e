"""Seeds, --connect, users' metrics, installed plug-ins, caps on workers, and the ways to read a data set."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from superbench.files.labels import read_labels, write_labels
from superbench.store import load_results

RANDOM = """
import random
import superbench

def segment(image, k, seed):
    generators = np.random.default_rng(seed).random(), np.random.random(), random.random()
    return superbench.segment(image, "slic", k, m=10 ** sum(generators))
"""
METRIC = """
def largest(labels, truths, image):
    assert truths[0].shape == labels.shape == image.shape[:2]
    return np.bincount(labels.ravel()).max() / labels.size

largest.name, largest.higher_is_better, largest.tolerance = "Largest", False, 0.01
"""


def test_seeds_repeat_a_random_method_exactly_and_a_fixed_one_runs_once(run, cli, write_method):
    write_method(RANDOM)
    options = "--method mine.py:segment --method grid --k 8 --seeds 0:2"
    assert "12 of 12 rows" in run(options).err
    frame = load_results("out").query("method != 'grid'")
    assert set(frame["seed"]) == {0, 1, 2} and frame["CO"].nunique() > 3 and not frame["random"].any()
    run(f"{options} --out again")
    assert list(load_results("again").query("method != 'grid'")["CO"]) == list(frame["CO"])
    assert cli("check again --baseline out").status == 0


def test_connect_splits_labels_before_scoring_and_rows_record_it(run, cli, write_method):
    write_method("segment = lambda image, k: np.indices(image.shape[:2])[1] // 11 % 2")
    run("--method mine.py:segment --method mine.py:segment:connect=true --k 4 --limit 1")
    write_labels("theirs/007.png", np.indices((30, 44))[1] // 11 % 2)
    cli("evaluate theirs --dataset scenes --limit 1 --k 4 --connect --out out")
    assert load_results("out")[["params", "connected", "n", "pieces"]].to_numpy().tolist() == [
        ["", False, 2, 2],
        ["connect=true", True, 4, 0],
        ["connect=true", True, 4, 0],
    ]
    assert run("--method grid --connect").status == 2


def test_rows_carry_the_scores_of_the_grid(run):
    run("--method grid --method slic --k 6 --protocol avfs,stutz")
    grid, slic = (rows.reset_index() for _, rows in load_results("out").groupby("method"))
    assert slic["grid_ASA"].equals(grid["ASA"]) and slic["grid_EV"].equals(grid["EV"])


def test_a_users_metric_reaches_the_table_and_the_gate_and_follows_edits(run, cli, write_method):
    write_method(METRIC, "metric.py")
    options = "--method mine.py:segment --k 4 --metric metric.py:largest"
    write_method("segment = lambda image, k: np.indices(image.shape[:2])[1] // 11")
    assert "Largest↓" in run(options).out
    assert set(load_results("out")["Largest"]) == {0.25}
    cli("baseline out baseline.parquet")
    write_method("segment = lambda image, k: np.indices(image.shape[:2])[1] // 12")
    run(options)
    outcome = cli("check out --baseline baseline.parquet")
    assert outcome.status == 1 and "Largest" in outcome.out
    write_method(METRIC.replace(".max()", ".min()"), "metric.py")
    assert "3 of 3 rows" in run(options).err


@pytest.mark.parametrize(
    ("source", "status", "message"),
    [
        ("f = lambda *_: 1", 2, "declare its direction"),
        ("f = lambda *_: 1\nf.higher_is_better, f.name = True, 'asa'", 2, "cannot be called"),
        ("f = lambda *_: [1, 2]\nf.higher_is_better = True", 1, "must return a finite number"),
    ],
)
def test_an_unusable_metric_is_named(run, write_method, source, status, message):
    write_method(source)
    outcome = run("--method grid --k 4 --limit 1 --metric mine.py:f")
    assert outcome.status == status and message in outcome.err


def test_an_installed_package_adds_methods_and_metrics(run, write_method, monkeypatch):
    Path("site/plug-1.dist-info").mkdir(parents=True)
    Path("site/plug-1.dist-info/METADATA").write_text("Name: plug\nVersion: 1\n")
    Path("site/plug-1.dist-info/entry_points.txt").write_text(
        "[superbench.methods]\nbars = plug:stripes\n[superbench.metrics]\nlargest = plug:largest\n"
    )
    write_method(METRIC, "site/plug.py")
    monkeypatch.syspath_prepend(Path("site").absolute())
    assert run("--method bars --k 4 --limit 1").status == 0
    assert load_results("out").squeeze()[["method", "status"]].tolist() == ["bars", "ok"]
    assert load_results("out")["Largest"].notna().all()


def test_a_method_that_caps_its_workers_runs_in_one_process(run, write_method):
    write_method("""
        def segment(image, k):
            print(os.getpid(), file=open("pids", "a"))
            return stripes(image, k)

        segment.workers = 1
    """)
    assert run("--method mine.py:segment --k 4 --split all --jobs 3").status == 0
    assert len(set(Path("pids").read_text().split())) == 1


def test_a_mask_confines_built_in_and_own_methods(run, write_method):
    inside = np.indices((30, 44))[1] >= 20
    Image.fromarray(inside).save("roi.png")
    write_method("segment = lambda image, k: stripes(0 * image, k)")
    assert (
        run("--method grid --method mine.py:segment --k 6 --limit 1 --mask roi.png --save-labels").status == 0
    )
    for row in load_results("out").itertuples():
        labels = read_labels(Path("out", row.label_file))
        assert row.n == 6 and ((labels >= 0) == inside).all()


def test_ignored_values_are_unknown(run):
    run("--method grid --k 6 --ignore 3")
    assert (load_results("out")["unknown"] > 0.1).all()


def test_a_coarse_segmentation_padded_with_specks_wins_no_contour_density(cli, write_method):
    write_method("""
        import superbench

        def padded(image, k):
            labels = superbench.segment(image, "etps", k // 2)
            labels[0, : k - k // 2] = k + np.arange(k - k // 2)
            return labels
    """)
    cli("run --method mine.py:padded --method slic --k 400 --out out --jobs 1")
    table = pd.read_csv(io.StringIO(cli("table out --format csv --out -").out)).set_index("method")
    assert table["CD"].idxmin() == "mine.py:padded"
    assert table.loc["mine.py:padded", "CD_best"] not in ("win", "tie")
