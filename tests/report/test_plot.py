import math

import pandas as pd
import pytest
from PIL import Image
from report_rows import rows, saved, superbench, together

from superbench.analysis.scores import Contender
from superbench.methods import METHODS
from superbench.report.figures.curves import build_figures
from superbench.report.figures.styles import assign_styles
from superbench.report.figures.svg import panel_svg

SWEEP = {"ks": (400, 1200), "ms": (10, 0.1, 1)}


def figures(*frames):
    return {figure.name: figure for figure in build_figures(together(*frames))}


def test_curves_run_along_m_and_a_method_without_it_is_a_point():
    made = figures(rows(**SWEEP), rows("sh", ks=(400, 800), ms=(math.nan,)))
    assert list(made) == ["scenes-avfs-k400-br", "scenes-avfs-k1200-br", "scenes-avfs-count"]
    figure = made["scenes-avfs-k400-br"]
    assert (figure.x, figure.ys) == ("BR", ["CO", "CD", "SRC"])
    assert [point["m"] for point in figure.curves[0].points] == [0.1, 1, 10]
    assert len(figure.curves[1].points) == 1


def test_count_curves_use_the_obtained_count_at_one_m():
    ours, theirs = figures(rows(count=0.5, **SWEEP), rows("slic", ms=(3,)))["scenes-avfs-count"].curves
    assert [(point["n"], point["m"]) for point in ours.points] == [(200, 1), (600, 1)]
    assert theirs.label == "SLIC, M = 3"


def test_level_curves_start_from_the_same_images_undegraded():
    noisy = [rows(images=10, degradation="gaussian", level=level) for level in (0.1, 0.05)]
    (curve,) = figures(rows(), rows("slic"), *noisy)["scenes-avfs-gaussian-k400-level"].curves
    assert [(point["level"], point["images"]) for point in curve.points] == [(0, 10), (0.05, 10), (0.1, 10)]


def test_incomplete_and_failed_methods_are_flagged():
    figure = figures(rows(), rows("slic", images=5), rows("grid", status="error"))["scenes-avfs-count"]
    assert [curve.label for curve in figure.curves] == ["AVFS", "SLIC !"]
    assert "Incomplete" in figure.notes[0] and "GRID" in figure.notes[1]


def test_a_logarithmic_axis_has_enough_labels_to_be_read():
    figure = figures(rows(seconds=0.0031), rows("slic", seconds=0.04))["scenes-avfs-count"]
    assert all(f">{tick}<" in panel_svg(figure, "seconds") for tick in (0.005, 0.01, 0.02))


def test_styles_are_distinct_and_a_built_in_method_keeps_its_own():
    built_in = [Contender(name, "", name) for name in METHODS]
    variants = [
        Contender("avfs", f"edges={name}", "AVFS") for name in ("none", "prewitt", "canny", "ucm", "gt")
    ]
    styles = assign_styles([*variants, *built_in, *(Contender(f"mine{i}", "", "") for i in range(9))])
    assert len(set(styles.values())) == len(styles)
    assert len({styles[variant].colour for variant in [*variants, built_in[1]]}) == 6
    assert all(assign_styles([variant])[variant] == styles[variant] for variant in built_in)


def test_plot_writes_small_files_and_their_numbers(tmp_path):
    bare = dict.fromkeys(["UE", "ASA", "BR", "EV", "seconds"], math.nan)
    frame = rows("=1+1", title="_a$\\frac$漢", dataset="../a b", **SWEEP, **bare)
    superbench("plot", saved(tmp_path / "rows", frame), "--out", tmp_path / "out")
    files = {file.name: file for file in (tmp_path / "out").iterdir()}
    assert sorted(files) == [f"a_b-avfs-count.{suffix}" for suffix in ("csv", "pdf", "png")]
    assert all(file.stat().st_size < 150_000 for file in files.values())
    assert files["a_b-avfs-count.pdf"].read_bytes().startswith(b"%PDF")
    with Image.open(files["a_b-avfs-count.png"]) as picture:
        assert picture.width == 1800
    numbers = pd.read_csv(files["a_b-avfs-count.csv"])
    assert numbers["CO"].tolist() == pytest.approx(
        frame[frame.m == 1].groupby("k")["CO"].mean().tolist(), 1e-5
    )
    assert numbers["method"][0] == "'=1+1"
