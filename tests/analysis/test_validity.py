"""Useless segmentations of real images never win, and real methods still do."""

import math
import re

import numpy as np
import pandas as pd
import pytest
from report_rows import rows, tabled, together
from rich.console import Console

from superbench import evaluate, segment
from superbench.analysis.blocks import Equal
from superbench.analysis.validity import objections
from superbench.datasets import open_dataset
from superbench.report.tables.building import TableOptions, build_tables
from superbench.report.tables.formats import to_latex, to_markdown
from superbench.report.tables.terminal import print_tables

K = 100
GRID = "no better than a grid"


def giant(image, y, x):
    labels = np.zeros_like(y)
    labels[0, : K - 1] = np.arange(1, K)
    return labels


def scattered(image, y, x):
    labels = segment(image, "slic", k=K)
    labels[::4, ::4] = K
    return labels


CHEATS = {
    "giant": (giant, GRID),
    "stripes": (lambda image, y, x: x * K // x.shape[1], GRID),
    "grid": (lambda image, y, x: segment(image, "grid", k=K), GRID),
    "finer grid": (lambda image, y, x: segment(image, "grid", k=K + 8), GRID),
    "shifted grid": (lambda image, y, x: segment(image, "grid", k=K)[y, np.maximum(x - 3, 0)], GRID),
    "many labels": (lambda image, y, x: segment(image, "slic", k=4 * K), "too many pieces"),
    "scattered": (scattered, "too many pieces"),
    "checkerboard": (lambda image, y, x: segment(image, "sh", k=K // 2) * 2 + (x + y) % 2, "mostly boundary"),
}
HONEST = {name: lambda image, y, x, name=name: segment(image, name, k=K) for name in ("slic", "sh")}


@pytest.fixture(scope="module")
def scored():
    sample, found = open_dataset("sample"), {}
    for name in sample.ids():
        image, truths = sample.load(name).rgb, sample.truths(name)
        plain = evaluate(segment(image, "grid", k=K), truths, image=image)
        grid = {f"grid_{metric}": plain[metric] for metric in ("ASA", "EV", "CD")}
        for method, function in (HONEST | {name: own for name, (own, _) in CHEATS.items()}).items():
            labels = function(image, *np.indices(image.shape[:2]))
            found.setdefault(method, []).append(evaluate(labels, truths, image=image) | grid)
    return {
        method: rows(method, ks=(K,), images=len(scores)).assign(**pd.DataFrame(scores).to_dict("list"))
        for method, scores in found.items()
    }


@pytest.mark.parametrize("annotated", [True, False])
@pytest.mark.parametrize("cheat", CHEATS)
def test_a_cheat_wins_nothing_and_is_told_why(scored, cheat, annotated):
    frame = together(*(scored[name] for name in (cheat, *HONEST)))
    if not annotated:
        frame[["UE", "ASA", "BR", "BP", "grid_ASA"]] = math.nan
    table = tabled(frame)
    assert CHEATS[cheat][1] in table.loc[cheat, "invalid_because"]
    assert not table.filter(like="_best").loc[cheat].any()
    assert table.loc[list(HONEST), "valid"].all() and table.loc["slic", "CO_best"] == "win"
    assert CHEATS[cheat][1] in objections(frame[frame["method"] == cheat])
    assert not objections(frame[frame["method"] == "slic"])


def test_every_format_shows_the_mark_and_the_pieces_and_no_bold(scored):
    tables = build_tables(together(*scored.values()), TableOptions())
    console = Console(color_system=None)
    with console.capture() as capture:
        print_tables(tables, console, 200)
    for text, bold in [(capture.get(), "*"), (to_markdown(tables), "**"), (to_latex(tables), "textbf")]:
        lines = {name: re.search(f".*{name}.*", text)[0] for name in ("GIANT", "SCATTERED", "SLIC")}
        assert [bold in line for line in lines.values()] == [False, False, True]
        assert "#" in lines["GIANT"] and "+" in lines["SCATTERED"] and "Cannot win" in text
        assert f"{scored['scattered']['pieces'].mean():.0f}" in lines["SCATTERED"]


def test_rows_without_the_grids_scores_borrow_them_or_go_by_the_best(scored):
    old = {name: frame.drop(columns=frame.filter(like="grid_").columns) for name, frame in scored.items()}
    assert tabled(together(old["giant"], old["slic"]))["valid"].tolist() == [False, True]
    for lender in (scored["sh"], old["grid"]):
        table = tabled(together(old["shifted grid"], old["slic"], lender))
        assert table.loc[["shifted grid", "slic"], "valid"].tolist() == [False, True]


def test_the_limit_on_pieces_is_a_tenth_and_easy_images_do_not_pay_for_hard_ones():
    assert not objections(rows(n=430.0, pieces=10.0))
    assert objections(rows(n=430.0, pieces=11.0)) == ["too many pieces"]
    assert not objections(rows(n=470.0), excess=0.2)
    assert not objections(rows(n=np.tile([370.0, 450.0], 10)))
    assert objections(rows(n=np.tile([100.0, 700.0], 10))) == ["too many pieces"]


def test_half_the_superpixels_do_not_win_what_fewer_flatter():
    table = tabled(together(rows("few", count=0.45, CO=0.9), rows(), rows("slic", CD=0.3)))
    assert table[["CD_best", "CO_best"]].to_numpy().tolist() == [["", "win"], ["win", ""], ["", ""]]


def test_a_lucky_lead_over_the_grid_is_none():
    frame = rows(images=10, grid_ASA=0.9)
    assert objections(frame.assign(ASA=np.tile([0.87, 0.95], 5))) == [GRID]
    assert not objections(frame.assign(ASA=0.91))


def test_failing_on_the_hard_images_wins_nothing():
    frame = rows("mine")
    frame.loc[frame["ASA"] < 0.92, "status"] = "error"
    assert objections(frame) == ["incomplete"]
    assert not tabled(together(frame, rows(), rows("slic"))).filter(like="_best").loc["mine"].any()


def test_the_only_valid_row_wins_just_where_it_is_ahead_of_the_invalid():
    table = tabled(together(rows(lead=0.02, CD=0.4), rows("many", n=1446.0)))
    assert table.loc["avfs", ["ASA_best", "CD_best"]].tolist() == ["win", ""]


def test_at_equal_count_the_rules_hold_at_that_count():
    def sweep(method, **options):
        frame = rows(method, ks=(100, 200, 400, 800), **options)
        return frame.assign(grid_ASA=1 - 0.11 * (frame["k"] / 400) ** -0.43)

    overshooting, plain = sweep("many", count=3, lead=0.01), sweep("plain", count=2, noise=0)
    plain["ASA"] = 1 - 0.11 * (plain["n"] / 400) ** -0.43
    frame = together(sweep("avfs"), overshooting, plain, sweep("broken", lead=0.02, pieces=200.0))
    assert not tabled(frame).loc["many", "valid"].any()
    table = tabled(frame, equal=Equal("n", (500,)))
    assert table["invalid_because"].to_dict() == {
        "broken": "too many pieces",
        "many": "",
        "plain": GRID,
        "avfs": "",
    }
    assert table.loc["many", "ASA_best"] == "win"


def test_a_winner_says_that_a_rival_has_only_dashes_and_a_block_of_dashes_is_left_out():
    sweep = {"ms": (0.1, 1, 10)}
    frame = together(rows(lead=0.01, **sweep), rows("slic", **sweep), rows("sh", ms=(math.nan,)))
    options = TableOptions(Equal("BR", (0.78, 0.99)))
    (table,) = build_tables(frame, options)
    for text in (to_markdown([table]), to_latex([table])):
        assert re.search(r"AVFS (°|\$\^\\circ)", text) and "reaches this: SH." in text
        assert text.count("BR = 0.99") == 1 and "No row reaches" in text
    assert "SH" in table.summary[0]
    assert tabled(frame, equal=Equal("BR", (0.78,))).loc["avfs", "unreached_rivals"] == "SH"


def test_a_tie_between_two_settings_is_their_methods_lead():
    ours = together(*(rows(params=f"a={a}", lead=0.02) for a in (1, 2)))
    ours["ASA"] = np.tile(ours["ASA"][:20], 2)
    frame = together(ours, rows("slic"))
    assert tabled(frame)["ASA_best"].tolist() == ["win", "win", ""]
    assert tabled(ours)["ASA_best"].tolist() == ["tie", "tie"]
    assert re.search("AVFS leads in [^;]*ASA", build_tables(frame, TableOptions())[0].summary[0])
