import math
import re

import pandas as pd
import pytest
from PIL import Image
from report_rows import rows, saved, superbench, together

from superbench.analysis.presentation import Contender, Presentation
from superbench.analysis.scores import score_conditions
from superbench.errors import InputError
from superbench.methods import METHODS
from superbench.report.figures.curves import Drafts
from superbench.report.figures.figure import AxisPair
from superbench.report.figures.styles import assign_styles
from superbench.report.figures.svg import panel_svgs

SWEEP = {"ks": (400, 1200), "ms": (10, 0.1, 1)}


def drafts(frame, **presentation):
    return Drafts(frame, score_conditions(frame, Presentation(**presentation)))


def figures(*frames, **presentation):
    return {figure.name: figure for figure in drafts(together(*frames), **presentation).standard()}


def test_curves_run_along_m_and_a_method_without_it_is_a_point():
    made = figures(rows(**SWEEP), rows("sh", ks=(400, 800), ms=(math.nan,)))
    assert [name for name in made if "-k" in name] == ["scenes-avfs-k400-br", "scenes-avfs-k1200-br"]
    figure = made["scenes-avfs-k400-br"]
    assert [panel[:2] for panel in figure.panels] == [("BR", "CO"), ("BR", "CD"), ("BR", "SRC")]
    assert [point.m for point in figure.curves[0].points] == [0.1, 1, 10]
    assert len(figure.curves[1].points) == 1


def test_count_curves_use_the_obtained_count_at_one_m():
    figure = figures(rows(count=0.5, **SWEEP), rows("slic", ms=(3,)))["scenes-avfs-count"]
    ours, theirs = figure.curves
    assert list(figure.values(ours, "n")) == [200, 600] and list(figure.values(ours, "m")) == [1, 1]
    assert theirs.label == "SLIC, M = 3"


def test_a_tuned_method_is_one_curve_through_every_k():
    by_m = [rows(ks=(k,), ms=(m,)) for k, m in ((100, 3), (300, 3), (600, 1), (900, 0.3))]
    by_parameters = [
        rows("slic", params=params, ks=(k,)) for k, params in ((100, "a=2"), (300, ""), (600, "a=1"))
    ]
    ours, theirs = figures(*by_m, *by_parameters)["scenes-avfs-count"].curves
    assert (ours.label, [point.k for point in ours.points]) == ("AVFS, M per K", [100, 300, 600, 900])
    assert (theirs.label, [point.k for point in theirs.points]) == ("SLIC, tuned per K", [100, 300, 600])


def test_the_papers_figure_has_asa_and_co_by_count_and_bp_by_br():
    figure = figures(rows(BP=0.1, **SWEEP))["scenes-avfs-paper"]
    assert [panel[:2] for panel in figure.panels] == [("n", "ASA"), ("BR", "BP"), ("n", "CO")]


def test_chosen_axes_run_along_k_unless_the_users_method_swept_only_m():
    panels, rival = [AxisPair("BR", "CO")], rows(**SWEEP)
    (along_k,) = drafts(together(rival, rows("mine"))).chosen(panels)
    assert along_k.name == "scenes-avfs-br-co" and [point.k for point in along_k.curves[1].points] == [
        400,
        1200,
    ]
    along_m = drafts(together(rival, rows("mine", ms=(1, 3)))).chosen(panels)[0]
    assert along_m.name == "scenes-avfs-k400-br-co" and len(along_m.curves[1].points) == 3
    assert len(drafts(rival).chosen(panels, "m")) == 2


def test_a_users_metric_is_an_axis_and_a_method_without_it_is_named():
    frame = together(rows("mine", rough=0.3), rows())
    frame.attrs["own_metrics"] = {"rough": {"title": "Roughness", "higher_is_better": False, "tolerance": 0}}
    (figure,) = drafts(frame).chosen([AxisPair("n", "rough")])
    assert figure.axis_label("rough") == "rough (lower is better)"
    assert [curve.label for curve in figure.curves] == [
        "MINE"
    ] and "Without values for rough against n: AVFS." in figure.notes


def test_level_curves_start_from_the_same_images_undegraded():
    noisy = [rows(images=10, degradation="gaussian", level=level) for level in (0.1, 0.05)]
    (curve,) = figures(rows(), rows("slic"), *noisy)["scenes-avfs-gaussian-k400-level"].curves
    assert [(point.level, point.images) for point in curve.points] == [(0, 10), (0.05, 10), (0.1, 10)]


def test_incomplete_and_failed_methods_are_flagged():
    figure = figures(rows(), rows("slic", images=5), rows("grid", status="error"))["scenes-avfs-count"]
    assert [curve.label for curve in figure.curves] == ["AVFS", "SLIC !"]
    assert "Incomplete" in figure.notes[0] and "GRID" in figure.notes[1]


def test_an_invalid_point_is_marked_and_its_extra_pieces_are_given():
    figure = figures(rows("mine", ks=(200,)), rows("mine", pieces=9600.0), rows())["scenes-avfs-count"]
    assert figure.curves[0].label == "MINE +" and figure.notes[0].startswith("+ Cannot win")
    assert "Extra pieces per image, at most: MINE 9,600." in figure.notes
    assert figure.numbers()["competes"].tolist() == [True, False, True]
    assert panel_svgs(figure)[AxisPair("n", "BR")].count(">+<") == 1


def test_seeds_are_averaged():
    figure = figures(*(rows("mine", seed=float(seed), BR=0.7 + seed / 10) for seed in range(3)))[
        "scenes-avfs-count"
    ]
    assert figure.values(figure.curves[0], "BR") == pytest.approx([0.8])
    assert "Means over seeds: MINE." in figure.notes


def test_a_logarithmic_axis_has_enough_labels_and_leaves_the_next_panel_alone():
    frame = together(rows(seconds=0.0031), rows("slic", seconds=0.04))
    time, recall = AxisPair("n", "seconds"), AxisPair("BR", "CO")
    both, alone = (panel_svgs(drafts(frame).chosen(panels)[0]) for panels in ([time, recall], [recall]))
    assert all(f">{tick}<" in both[time] for tick in (0.005, 0.01, 0.02))
    assert re.findall("<text.*?</text>", both[recall]) == re.findall("<text.*?</text>", alone[recall])


def test_styles_are_distinct_and_no_colour_depends_on_the_company():
    built_in = [Contender(name, "", name) for name in (*METHODS, "ssn", "seal")]
    detectors = [Contender("avfs", f"edges={name}", "") for name in ("none", "prewitt", "canny", "ucm", "gt")]
    users = [Contender(f"mine{index}", params, "") for index in range(9) for params in ("", "a=1")]
    everyone = [*detectors, *built_in, *users]
    styles = assign_styles(everyone, {})
    assert len(set(styles.values())) == len(everyone)
    assert all(assign_styles([one], {})[one.spec] == styles[one.spec] for one in built_in)
    for one in everyone:
        assert assign_styles([one._replace(highlighted=True)], {})[one.spec].colour == styles[one.spec].colour
    renamed = [one._replace(method=f"{one.method}@other") for one in (built_in[0], users[0])]
    colours = [assign_styles([one], {})[one.spec].colour for one in renamed]
    assert colours == [styles[built_in[0].spec].colour, styles[users[0].spec].colour]
    leading = ("leaf", "leaf-large", "avfs", "ssn", "seal", "ers", "seeds", "etps", "slic", "mine0")
    assert len({styles[name].colour for name in leading if name in styles}) == len(set(leading) & set(styles))


def test_order_labels_and_highlight_reach_the_legend():
    chosen = {"order": ["slic"], "labels": ["mine=Ours"], "highlight": ["mine"]}
    curves = figures(rows(), rows("slic"), rows("mine.py:segment"), **chosen)["scenes-avfs-count"].curves
    assert [(one.label, one.style.highlighted) for one in curves] == [
        ("SLIC", False),
        ("Ours", True),
        ("AVFS", False),
    ]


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


def test_one_chosen_figure_goes_to_the_named_file_in_the_chosen_colour(tmp_path):
    source, out = saved(tmp_path / "rows", rows("mine", **SWEEP)), tmp_path / "paper" / "curve.PNG"
    options = "--x br --y co --colour mine=#123456 --highlight mine --width 4 --ylim 0,1"
    superbench("plot", source, *options.split(), "--out", out)
    assert list(out.parent.iterdir()) == [out]
    with Image.open(out) as picture:
        assert picture.width == 1000
        assert (0x12, 0x34, 0x56) in {colour for _, colour in picture.convert("RGB").getcolors(1 << 16)}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--y ASAA", "--y has no 'ASAA'; the results have: n, "),
        ("--x n,BR --y ASA,CO,CD", "2 for 3"),
        ("--y seconds", "no setting has values for seconds against n"),
        ("--x level", "several levels"),
        ("--y ASA --ylim 1,0", "LOW,HIGH"),
        ("--along M", "need --x or --y"),
        ("--colour avfs=reddish", "METHOD=COLOUR"),
        ("--colour nobody=red", "names no method"),
        ("--out all.pdf", "holds one figure, and there are 4"),
        ("--y ASA --out one.svg", ".pdf or .png"),
    ],
)
def test_a_slip_is_named_and_nothing_is_written(options, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source = saved(tmp_path / "rows", rows(seconds=math.nan, **SWEEP))
    with pytest.raises(InputError, match=message):
        superbench("plot", source, *options.split())
    assert list(tmp_path.iterdir()) == [source]
