import re

import pytest
import typer

from benchmarks.options import CHECKOUT
from benchmarks.speed import SECTIONS, main, with_figures


def test_the_page_has_a_place_for_each_section_and_no_table_elsewhere():
    page = (CHECKOUT / "docs" / "speed.md").read_text("utf-8")
    assert sorted(re.findall(r"<!-- ([\w-]+) -->", page)) == sorted(SECTIONS)
    for section in SECTIONS:
        page = with_figures(page, section, "")
    assert "\n|" not in page


def test_figures_replace_only_their_own_section():
    page = "a\n<!-- x -->\nold\n<!-- /x -->\nb\n<!-- y -->kept<!-- /y -->"
    assert with_figures(page, "x", r"\1") == page.replace("\nold\n", "\n\n\\1\n\n")
    with pytest.raises(typer.BadParameter, match="lacks <!-- z -->"):
        with_figures(page, "z", "")


def test_a_section_that_fails_keeps_its_figures_and_the_next_still_runs(tmp_path, monkeypatch, capfd):
    for library in ("OMP", "OPENBLAS", "MKL"):  # So that what the benchmark sets is undone.
        monkeypatch.setenv(f"{library}_NUM_THREADS", "1")
    page = tmp_path / "page.md"
    page.write_text("<!-- absent -->old<!-- /absent --><!-- machine --><!-- /machine -->")
    with pytest.raises(typer.Exit):
        main(["absent", "machine"], dataset="sample", images=1, write=page)
    assert "These sections failed: absent" in capfd.readouterr().err
    assert "<!-- absent -->old<!-- /absent --><!-- machine -->\n\nY was " in page.read_text("utf-8")
