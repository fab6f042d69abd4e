"""Choosing columns, order and labels; and columns that are not the usual ones."""

import math

import numpy as np
import pytest
from report_rows import rows, saved, superbench, tabled, together

from superbench.analysis.blocks import Equal
from superbench.errors import InputError
from superbench.report.tables.building import TableOptions, build_tables
from superbench.report.tables.formats import to_markdown


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    """The cells of a Markdown table of four contenders."""
    frames = (
        rows("lab/mine.py:cut", title=""),
        rows(lead=0.01),
        rows(params="edges=ucm", lead=0.03),
        rows("slic", lead=0.02),
    )
    path = saved(tmp_path_factory.mktemp("presentation") / "rows.parquet", *frames)

    def cells(*options):
        lines = superbench("table", path, "--format", "md", "--out", "-", *options).stdout.splitlines()
        return [line.strip("| ").split(" | ") for line in lines if line.startswith("| ")]

    return cells


def test_columns_come_as_chosen_after_the_count(table):
    assert table("--columns", "br, ASA", "--columns", "ms")[0] == ["K = 400", "n", "BR↑", "ASA↑", "ms"]


@pytest.mark.parametrize(
    ("options", "names"),
    [
        (["--label", "mine=Ours", "--order", "slic,avfs"], ["SLIC", "AVFS", "AVFS (edges=ucm)", "Ours"]),
        (["--label", "cut=Ours (r=2)", "--order", "ASA"], ["AVFS (edges=ucm)", "SLIC", "AVFS", "Ours (r=2)"]),
        (
            ["--label", "avfs:edges=ucm=U", "--label", "mine.py=Ours", "--highlight", "Ours"],
            ["<ins>Ours</ins>", "AVFS", "U", "SLIC"],
        ),
        (["--label", "AVFS=A", "--label", "mine=O", "--order", "A"], ["A", "A (edges=ucm)", "O", "SLIC"]),
    ],
)
def test_labels_order_and_highlight(table, options, names):
    assert [cells[0] for cells in table(*options)[1:]] == names


@pytest.mark.parametrize(
    "options",
    [
        "--columns XY",
        "--order nobody",
        "--highlight nobody",
        "--label nobody=A",
        "--label mine",
        "--label mine=SLIC",
        "--rivals all",
    ],
)
def test_a_slip_is_an_error_that_names_the_option(table, options):
    with pytest.raises(InputError, match=options.split()[0]):
        table(*options.split())


def test_a_users_metric_has_a_column_a_direction_and_a_winner():
    frame = together(rows(leak=30.0), rows("slic", leak=20.0), rows("sh"))
    frame.attrs["own_metrics"] = {"leak": {"title": "Leak", "higher_is_better": False, "tolerance": 1}}
    assert tabled(frame)["leak_best"].tolist() == ["", "win", ""]
    assert "| leak↓ |" in to_markdown(build_tables(frame, TableOptions()))


def test_an_undefined_metric_keeps_its_column_and_is_said_to_be_so():
    text = to_markdown(build_tables(rows(BR=math.nan, annotators=1.0), TableOptions()))
    assert "| BR↑ |" in text and "BR is undefined on every image" in text


def test_a_row_that_lacks_a_metric_on_some_images_competes_in_the_others():
    frame = together(rows(lead=0.05), rows("slic", lead=0.02), rows("sh"))
    frame.loc[3, "BR"] = math.nan
    assert tabled(frame)[["BR_best", "ASA_best"]].to_numpy().tolist() == [["", "win"], ["win", ""], ["", ""]]
    assert "AVFS lacks BR" in to_markdown(build_tables(frame, TableOptions()))


def test_a_metric_that_few_images_define_has_no_winner():
    frame = together(rows(lead=0.05), rows("slic"))
    frame.loc[frame["image"] > "0000001", "BR"] = math.nan
    assert tabled(frame).loc["avfs", ["BR_best", "ASA_best"]].tolist() == ["tie", "win"]


@pytest.mark.parametrize(("protocol", "by_pairs"), [("spixelfcn", True), ("seal", True), ("avfs", False)])
def test_some_protocols_weigh_an_image_by_its_annotators(protocol, by_pairs):
    frame = rows(protocol=protocol, annotators=np.arange(1.0, 21))
    expected = np.average(frame["BR"], weights=frame["annotators"] if by_pairs else None)
    assert tabled(frame).loc["avfs", "BR"] == pytest.approx(expected, 1e-5)


def test_equal_global_regularity():
    sweep = {"ms": (0.1, 1, 10), "noise": 0}
    table = tabled(together(rows(lead=0.01, **sweep), rows("slic", **sweep)), equal=Equal.parse("gr=0.5"))
    assert table["GR"].tolist() == [0.5, 0.5] and table["BR_best"].tolist() == ["win", ""]


def test_settings_that_were_tuned_for_each_k_are_one_curve():
    frame = together(rows(ks=(200,), ms=(0.3,), params="a=1"), rows(ks=(800,), ms=(3,), params="a=2"))
    assert tabled(frame, equal=Equal("n", (400,)))["BR"].tolist() == pytest.approx([frame["BR"].mean()], 1e-5)


def test_summary_scores_are_integrals_over_a_sweep_that_covers_their_counts():
    covering, short = (
        rows(ks=(100, 400, 1200, 6000), protocol="stutz", count=1.3),
        rows("slic", ks=(400, 6000), protocol="stutz"),
    )
    table = tabled(together(covering, short)).query("block == 'n = 200 to 5200'")
    means, counts = covering.groupby("n").mean(numeric_only=True), np.arange(200, 5201)
    for name, losses in {"AMR": 1 - means["BR"], "AUE": means["UE"], "AUV": 1 - means["EV"]}.items():
        expected = 100 / 5000 * np.trapezoid(np.interp(counts, means.index, losses), counts)
        assert table.loc["avfs", name] == pytest.approx(expected, 1e-5) and math.isnan(
            table.loc["slic", name]
        )
    assert table.loc["avfs", "valid"]  # The scores are at obtained counts, so overshooting K is no fault.
    assert "AMR" not in tabled(short) and "AMR" not in tabled(covering.assign(protocol="avfs"))
    assert "AMR, AUE and AUV need" in to_markdown(build_tables(short, TableOptions()))
