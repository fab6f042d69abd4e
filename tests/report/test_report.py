import re
import shutil

import pytest
from report_rows import rows, saved, superbench

from superbench.report.html.page import references

HOSTILE = '</script><img src=x onerror="document.title=1">'
OWN_METHOD = """
import numpy as np

def segment(image, k):
    return np.indices(image.shape[:2]).sum(axis=0) // 20
"""


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api", reason="needs playwright")
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("needs chromium on PATH")
    with playwright.sync_playwright() as driver:
        quiet = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
        yield driver.chromium.launch(executable_path=chromium, args=quiet)


@pytest.fixture
def visit(browser):
    """Opens a file offline, and afterwards checks that it asked for nothing and raised nothing."""
    page, trouble = browser.new_page(offline=True), []
    page.on("pageerror", trouble.append)
    page.on("console", lambda message: trouble.append(message.text))
    page.on("request", lambda request: request.is_navigation_request() or trouble.append(request.url))

    def go(path):
        page.goto(path.as_uri())
        return page

    yield go
    page.close()
    assert not trouble


@pytest.fixture(scope="module")
def made_up(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    sweep = {"ks": (400, 1200), "ms": (0.1, 1)}
    frames = rows(lead=0.01, **sweep), rows("slic", **sweep), rows(HOSTILE, title=HOSTILE, images=12)
    run = {"id": "run1", "command": "superbench run --out /home/someone/results", "planned": {}}
    superbench("report", saved(folder / "rows", *frames, runs=[run]), "--out", folder)
    return folder / "report.html"


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    """A built-in method and a user's, each with and without saved labels."""
    folder = tmp_path_factory.mktemp("real")
    for name in ("kept.py", "lost.py"):
        (folder / name).write_text(OWN_METHOD)
    run = ["run", "--out", folder / "results", "--k", 100, "--m", 4, "--limit", 3, "--jobs", 1]
    assert superbench(*run, "--method", "slic", "--method", f"{folder}/lost.py:segment").exit_code == 0
    assert superbench(*run, "--method", f"{folder}/kept.py:segment", "--save-labels").exit_code == 0
    return folder / "results"


def test_tables_sort_best_first_and_then_in_reverse(visit, made_up):
    table = visit(made_up).locator("table").first
    for descending in (True, False):
        table.get_by_role("button", name="BR↑").click()
        recalls = [float(text.rstrip("≈")) for text in table.locator("td:nth-child(6)").all_inner_texts()]
        assert len(recalls) == 5 and recalls == sorted(recalls, reverse=descending)


def test_a_point_shows_its_values_on_hover(visit, made_up):
    page = visit(made_up)
    assert page.locator("#hint").is_hidden()
    page.locator('.chart [data-hint^="AVFS"]').first.hover(force=True)
    recall = rows(lead=0.01, ms=(0.1,))["BR"].mean()
    assert f"AVFS\nK = 400, M = 0.1\nBR = {recall:.4g}" in page.locator("#hint").inner_text()


def test_names_stay_text_and_folders_stay_private(visit, made_up):
    page = visit(made_up)
    assert page.title() == "superbench report" and page.locator("img").count() == 0
    assert HOSTILE in page.locator("table").first.inner_text()
    assert "superbench run --out results" in page.locator("#provenance").inner_text()


def test_without_the_data_set_the_reason_is_stated_and_the_worst_images_are_named(made_up):
    text = made_up.read_text(encoding="utf-8")
    assert "Pictures are left out: the images of scenes are not on this machine" in text
    worst = rows("slic", ms=(0.1, 1)).query("m == 1").nsmallest(3, "ASA")["image"].tolist()
    assert re.findall(r"<figcaption>(\d+)", text.split("<h4>SLIC</h4>")[1])[:3] == worst


def test_overlays_come_from_saved_labels_or_a_new_run(visit, real):
    superbench("report", real)
    page = visit(real / "report.html")
    captions = page.locator(".strip").first.locator("figcaption").all_inner_texts()
    assert [caption.split("\n")[0] for caption in captions][:2] == ["Image", "Ground truth"]
    assert len(captions) == 4 and "kept" in captions[2] and "SLIC, M = 4" in captions[3]
    (omission,) = page.locator(".omission").all_inner_texts()
    assert "lost" in omission and "--save-labels" in omission
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")


def test_no_pictures_leaves_no_image_in_the_file(real, tmp_path):
    superbench("report", real, "--no-pictures", "--out", tmp_path / "public.html")
    text = (tmp_path / "public.html").read_text(encoding="utf-8")
    assert "data:image" not in text and "left out on request" in text and str(real.parent) not in text


def test_bibtex_cites_the_data_set_and_the_methods():
    text = references(rows("slic", dataset="bsds500"))
    assert re.findall(r"@\w+\{(\w+),", text) == ["superbench", "slic", "bsds500"]
    assert "Maire, Michael and Fowlkes, Charless" in text and "year = {2012}" in text
