import io
import math
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from report_rows import rows, saved, superbench, together

from superbench.cli.table import show_table
from superbench.errors import InputError
from superbench.metrics import METRICS
from superbench.store.writing import RunWriter

HOSTILE = ["a_b&c%<i>", "=1+1", "[bold]x[/bold]", "*a|b*", "\\input{x}$#^~", "漢字é", "a\x1b[31m\nb"]


def as_csv(source, *options):
    text = superbench("table", source, "--format", "csv", "--out", "-", *options).stdout
    return pd.read_csv(io.StringIO(text))


@pytest.fixture
def source(tmp_path):
    """Saves frames, and gives the file."""
    return lambda *frames, **more: saved(tmp_path / "rows.parquet", *frames, **more)


@pytest.fixture
def hostile(source):
    return source(*(rows(name, title=name, dataset="my_set&<b>") for name in HOSTILE))


def test_means_are_by_setting_with_the_obtained_count(source):
    frame = rows(ks=(400, 1200), ms=(0.1, 1), count=0.75)
    table = as_csv(source(frame))
    expected = frame.groupby(["k", "m"])[["n", "UE", "BR", "seconds"]].mean()
    assert table.set_index(["k", "m"])[expected.columns].to_numpy() == pytest.approx(
        expected.to_numpy(), 1e-5
    )
    assert table["n"].tolist() == [300, 300, 900, 900]


def test_markdown_has_the_papers_layout(source):
    ours = rows(ks=(400, 1200), lead=0.02)
    text = superbench(
        "table", source(ours, rows("slic", ks=(400, 1200))), "--format", "md", "--out", "-"
    ).stdout
    assert "20 test images, protocol avfs v1" in text
    assert "| K = 1200 | M | n | UE↓ | ASA↑ | BR↑ |" in text
    assert f"| **{ours[ours.k == 400].UE.mean():.3f}** |" in text


def test_a_clear_lead_wins_and_a_lead_inside_the_noise_ties(source):
    frames = rows(lead=0.001, noise=0.01), rows("slic", noise=0.01), rows("grid", lead=-0.1)
    assert as_csv(source(*frames))["BR_best"].fillna("").tolist() == ["tie", "tie", ""]
    assert as_csv(source(rows(lead=0.005), rows("slic")))["BR_best"].fillna("").tolist() == ["win", ""]


def test_too_few_images_give_no_win(source):
    assert as_csv(source(rows(lead=0.1, images=3), rows("slic", images=3)))["BR_best"][0] == "tie"


def test_oracles_and_incomplete_rows_are_marked_and_never_best(source):
    path = source(
        rows(params="edges=gt", lead=0.05, oracle=True),
        rows("pfs", lead=0.05, images=15),
        rows("slic", lead=0.01, seen_in_training=True),
        rows("grid"),
    )
    table = as_csv(path)
    assert table["BR_best"].fillna("").tolist() == ["", "", "win", ""]
    assert table["complete"].tolist() == [True, False, True, True]
    text = superbench("table", path, columns=120).stdout
    assert all(part in text for part in ("(edges=gt) †", "PFS !", "SLIC ‡", "15 of the 20 images"))


def test_equally_many_but_different_images_are_flagged_until_restricted(source):
    path = source(rows(images=range(20)), rows("slic", images=range(5, 25)))
    assert not as_csv(path)["complete"].any()
    common = as_csv(path, "--common-images")
    assert common["complete"].all() and (common["images"] == 15).all()


def test_error_rows_and_gaps_make_a_row_incomplete(source):
    failing, gapped = rows("pfs"), rows("slic")
    failing.loc[0, ["status", "error"]] = "error", "crashed"
    gapped.loc[3, "BR"] = math.nan
    table = as_csv(source(rows(), failing, gapped, rows("grid", status="error")))
    assert table["complete"].tolist() == [True, False, False, False]
    assert table["errors"].tolist() == [0, 1, 0, 20]
    assert table["UE"][1] == pytest.approx(failing["UE"][1:].mean(), 1e-5)


def test_a_run_that_was_cut_off_says_so(capsys):
    show_table(rows(images=10), [{"id": "run1", "planned": {"scenes": [f"{i:07}" for i in range(30)]}}])
    assert "20 of the 30 planned images" in capsys.readouterr().out


def test_conditions_never_share_a_mean(source):
    others = [{"dataset": "other"}, {"protocol": "pfs"}, {"degradation": "blur", "level": 2.0}]
    path = source(rows(), *(rows(lead=0.05, **other) for other in others))
    assert len(as_csv(path)) == 4
    alone = as_csv(path, "--dataset", "scenes", "--protocol", "avfs", "--degradation", "none")
    assert alone["BR"].tolist() == pytest.approx([rows()["BR"].mean()], 1e-5)


@pytest.mark.parametrize(
    ("options", "kept"),
    [
        (["--method", "avfs"], 8),
        (["--method", "avfs:"], 4),
        (["--method", "avfs:rho=2:alpha=1.0"], 4),
        (["--method", "my.py:segment"], 1),
        (["--k", "400"], 5),
        (["--m", "0.1", "--k", "400:1200:800"], 5),
    ],
)
def test_filters(source, options, kept):
    sweep = {"ks": (400, 1200), "ms": (0.1, 1)}
    path = source(rows(**sweep), rows(params="alpha=1:rho=2", **sweep), rows("my.py:segment", ms=(math.nan,)))
    assert len(as_csv(path, *options)) == kept


@pytest.mark.parametrize(
    "options", [["--method", "slik"], ["--k", "500"], ["--k", "x"], ["--against", "slic"]]
)
def test_a_slip_in_a_filter_is_an_error(source, options):
    with pytest.raises(InputError, match=options[0]):
        superbench("table", source(rows()), *options)


def test_results_without_ground_truth_or_times(source):
    bare = rows(ms=(math.nan,), **dict.fromkeys(["UE", "ASA", "BR", "BP", "seconds"], math.nan))
    text = superbench("table", source(bare)).stdout
    assert (
        "no ground truth, so UE, ASA" in text and "CO↑" in text and "ASA↑" not in text and " ms" not in text
    )


@pytest.mark.parametrize("columns", [200, 80, 40])
def test_a_narrow_terminal_cuts_no_number(source, columns):
    frame = rows("skimage-quickshift", params="ratio=0.25:sigma=2", ks=(12000,), ms=(0.001,), seconds=44.73)
    text = superbench("table", source(frame, rows()), "--intervals", columns=columns).stdout
    numbers = ["0.001", "12000", *(f"{frame[name].mean():.3f}" for name in METRICS), "44730"]
    assert {number.lstrip("0") for number in numbers} <= {word.lstrip("0") for word in text.split()}
    assert max(map(len, text.splitlines())) <= columns


def test_files_go_into_the_first_results_folder(tmp_path, source):
    folder = tmp_path / "results"
    with RunWriter(folder, {"planned": {}}) as writer:
        writer.add(rows().to_dict("records"))
    text = superbench("table", source(rows("slic")), folder, "--format", "latex").stdout
    assert (folder / "table.tex").read_text() == text and "SLIC" in text and "AVFS" in text
    superbench("table", folder, "--out", tmp_path / "new" / "mine.md")
    assert (tmp_path / "new" / "mine.md").read_text().startswith("###")
    with pytest.raises(InputError, match="overwrite"):
        superbench("table", tmp_path / "rows.parquet", "--format", "csv", "--out", tmp_path / "rows.parquet")


def test_hostile_names_stay_text(hostile):
    terminal = superbench("table", hostile, columns=200).stdout
    assert "[bold]x[/bold]" in terminal and "\x1b[31m" not in terminal
    assert "'=1+1" in as_csv(hostile)["method"].tolist()
    markdown = pytest.importorskip("markdown_it").MarkdownIt().enable("table")
    page = markdown.render(superbench("table", hostile, "--format", "md", "--out", "-").stdout)
    assert all(f">{name}</td>" in page for name in ["a_b&amp;c%&lt;i&gt;", *HOSTILE[1:6]])


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex with booktabs")
def test_latex_compiles(tmp_path, source):
    papers = [
        rows(name, dataset="bsds500", ks=(400, 1200), ms=np.geomspace(0.01, 100, 5))
        for name in ("avfs", "sh")
    ]
    names = together(*(rows(name, title=name, dataset="my_set&<b>", oracle=True) for name in HOSTILE))
    options = ["--intervals", "--against", "avfs", "--published", "--highlight", "sh", "--label", "sh=S&H_%"]
    superbench("table", source(*papers, names), "--out", tmp_path / "table.tex", *options)
    document = r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{table}\end{document}"
    (tmp_path / "paper.tex").write_text(document)
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    log = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert log.returncode == 0, log.stdout
    assert "Float too large" not in log.stdout


def test_a_table_loads_nothing_slow(source):
    command = [sys.executable, "-X", "importtime", "-m", "superbench", "table", source(rows()), "--k", "400"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert not {"numba", "matplotlib", "scipy.stats"} & {line.split()[-1] for line in imports.splitlines()}
