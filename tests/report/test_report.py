import html
import math
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from report_rows import rows, saved, superbench

from superbench import citations
from superbench.report.html.page import references
from superbench.store import load_results, load_runs


def report_of(folder, *frames, runs=()):
    superbench("report", saved(folder / "rows", *frames, runs=runs), "--out", folder)
    return html.unescape((folder / "report.html").read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def text(tmp_path_factory):
    """LEAF's two M are alike. No sweep over M reaches another's BR."""
    frames = rows("leaf", lead=0.05, ms=(1, 1.001)), rows("slic", ms=(0.5, 1)), rows("mine", pieces=900.0)
    return report_of(tmp_path_factory.mktemp("text"), *frames)


def test_a_sentence_says_who_wins_even_when_two_of_its_settings_tie(text):
    assert re.search(r"At K = 400, [^<]*LEAF leads in [^;<]*ASA", text)
    assert "LEAF is superbench's own method, and it is learned" in text


def test_marks_and_pieces_stand_in_the_table_with_their_key_right_under_it(text):
    table, after = text.split("</table>")[:2]
    assert "MINE +" in table and ">pieces<" in table and ">900<" in table
    assert "+ Cannot win" in after.split("</ul>")[0]


def test_a_block_that_compares_nothing_is_left_out(text):
    assert "With 95 % intervals" in text and "At equal BR" not in text


def test_without_the_data_set_the_reason_is_stated_once_and_the_worst_images_are_named(text):
    assert text.count("the images of scenes are not on this machine") == 1
    worst = rows("slic", ms=(0.5, 1)).query("m == 1").nsmallest(3, "ASA")["image"].tolist()
    assert re.findall(r"<figcaption>(\d+)", text.split("<h4>SLIC</h4>")[1])[:3] == worst


def test_rows_without_times_get_pictures(real, tmp_path):
    untimed = load_results(real).query("method == 'slic'").assign(seconds=math.nan, cpu_seconds=math.nan)
    text = report_of(tmp_path, untimed, runs=load_runs(real))
    assert "data:image" in text and "Pictures are left out" not in text


def test_no_pictures_leaves_no_image_in_the_file(real, tmp_path):
    superbench("report", real, "--no-pictures", "--out", tmp_path / "public.html")
    text = (tmp_path / "public.html").read_text(encoding="utf-8")
    assert "data:image" not in text and "left out on request" in text and str(real.parent) not in text


def test_results_that_are_all_errors_still_get_a_page(tmp_path):
    assert "MINE has a row over 0 of the 20 images" in report_of(tmp_path, rows("mine", status="error"))


def test_bibtex_cites_the_data_set_and_the_methods_by_full_names():
    text = references(["bsds500"], ["slic", "mine"])
    assert re.findall(r"@\w+\{(\w+),", text) == ["superbench", "slic", "bsds500"]
    assert "Maire, Michael and Fowlkes, Charless" in text and "year = {2012}" in text


@pytest.mark.skipif(not (shutil.which("bibtex") and shutil.which("pdflatex")), reason="needs LaTeX")
def test_all_the_bibtex_compiles_with_a_users_own_citation(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("datasets.toml").write_text(
        "[slic]\npath = '.'\ncitation = 'Ö & Co_, 100% {open \\input{x} @misc'\n", encoding="utf-8"
    )
    shipped = Path(citations.__file__).with_name("references.bib").read_text(encoding="utf-8")
    keys = re.findall(r"@\w+\{(.+),", shipped)
    Path("works.bib").write_text(references(["slic"], keys), encoding="utf-8")
    Path("paper.tex").write_text(
        r"\documentclass{article}\begin{document}\nocite{*}"
        r"\bibliographystyle{plain}\bibliography{works}\end{document}"
    )
    latex = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper"]
    for command in (latex, ["bibtex", "paper"], latex):
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
        assert done.returncode == 0 and "Warning--" not in done.stdout, done.stdout
    assert Path("paper.bbl").read_text(encoding="utf-8").count(r"\bibitem") == len(keys) + 1
