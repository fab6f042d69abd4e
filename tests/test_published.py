"""The presets, the rows that ship with the package, and the docs."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

import superbench
from superbench.execution.segmenters.builtin import BuiltIn
from superbench.methods import METHODS

ROOT = Path(__file__).parent.parent


def command(*arguments, cwd=ROOT):
    full = [sys.executable, "-m", "superbench", *map(str, arguments)]
    return subprocess.run(full, cwd=cwd, check=True, capture_output=True, encoding="utf-8").stdout


@pytest.mark.parametrize(("preset", "methods"), [("avfs-paper", 12), ("pfs-paper", 8)])
def test_a_preset_runs_under_a_limit(preset, methods, tmp_path, bsds500, sbd):
    command("run", "--preset", preset, "--limit", 1, "--k", 200, "--m", 1, "--out", tmp_path)
    rows = superbench.load_results(tmp_path)
    assert (rows["status"] == "ok").all()
    assert rows["method"].nunique() == methods


def test_the_shipped_rows_cover_every_image_of_the_three_tables():
    rows = superbench.load_results("avfs-paper")
    sizes = rows.groupby(["dataset", "method", "params", "k", "m"], dropna=False).size()
    assert set(sizes["bsds500"]) == {200}
    assert set(sizes["sbd"]) == {715}
    assert rows[["UE", "ASA", "BR", "CO", "CD", "SRC"]].notna().all(axis=None)


def test_the_reference_has_every_method_in_its_current_version_on_whole_data_sets():
    rows = superbench.load_results("reference")
    sizes = rows.groupby(["dataset", "protocol", "method", "k", "m"], dropna=False).size()
    assert sizes.groupby("dataset").unique().map(list).to_dict() == {
        "bsds500": [200],
        "ecssd": [1000],
        "sbd": [715],
    }
    current = {name: [BuiltIn.named(name).variant(None, {}).identity] for name in METHODS}
    identities = rows.groupby("method")["identity"].unique().map(list).to_dict()
    assert identities == current | {"ssn": ["imported"], "seal": ["imported"]}
    assert rows[["UE", "ASA", "CO", "GR"]].notna().all(axis=None)


def test_a_new_method_pairs_with_the_shipped_rows(tmp_path, bsds500):
    command("run", "--dataset", "bsds500", "--limit", 5, "--method", "grid", "--k", 400, "--out", tmp_path)
    options = ["--dataset", "bsds500", "--k", 400, "--common-images", "--against", "grid"]
    table = command("table", tmp_path, "avfs-paper", *options)
    assert all(text in table for text in ("5 test images", "LEAF", "Grid", "Δ"))


def test_the_method_reference_is_current():
    assert command("methods", "--markdown") == (ROOT / "docs/methods.md").read_text(encoding="utf-8")


def test_links_in_the_docs_lead_somewhere():
    pages = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
    links = [
        page.parent / target
        for page in pages
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8"))
    ]
    assert links
    assert [link for link in links if not link.exists()] == []
