import shutil

import pytest
from report_rows import rows, saved, superbench

HOSTILE = '</script><img src=x onerror="document.title=1">'
PHONE = {"viewport": {"width": 390, "height": 800}, "has_touch": True, "is_mobile": True}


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
    pages, trouble = [], []

    def go(path, **device):
        pages.append(page := browser.new_page(offline=True, **device))
        page.on("pageerror", trouble.append)
        page.on("console", lambda message: trouble.append(message.text))
        page.on("request", lambda request: request.is_navigation_request() or trouble.append(request.url))
        page.goto(path.as_uri())
        return page

    yield go
    for page in pages:
        page.close()
    assert not trouble


@pytest.fixture(scope="module")
def made_up(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    sweep = {"ks": (400, 1200), "ms": (0.1, 1)}
    # Their EV is the same to three places.
    frames = rows(lead=0.01, EV=0.8501, **sweep), rows("slic", EV=0.8503, **sweep)
    frames += (rows(HOSTILE, title=HOSTILE, images=12, EV=0.8502),)
    run = {"id": "run1", "command": "superbench run --out /home/someone/results", "planned": {}}
    superbench("report", saved(folder / "rows", *frames, runs=[run]), "--out", folder)
    return folder / "report.html"


@pytest.fixture(scope="module")
def pictured(real, tmp_path_factory):
    path = tmp_path_factory.mktemp("pictured") / "report.html"
    superbench("report", real, "--out", path)
    return path


def shown_curves(chart):
    return {marker.get_attribute("data-hint")[:4] for marker in chart.locator("[data-hint]:visible").all()}


def test_tables_sort_by_the_unrounded_value_best_first_and_then_in_reverse(visit, made_up):
    page = visit(made_up)
    table, best_first = page.locator("table").first, ["SLIC", "SLIC", "</sc", "AVFS", "AVFS"]
    table.get_by_role("button", name="EV↑").click()
    assert [name[:4] for name in table.locator("tbody th").all_inner_texts()] == best_first
    page.keyboard.press("Enter")
    assert [name[:4] for name in table.locator("tbody th").all_inner_texts()] == best_first[::-1]


def test_a_point_shows_its_values_on_hover(visit, made_up):
    page = visit(made_up)
    assert page.locator("#hint").is_hidden()
    page.locator('.chart [data-hint^="AVFS"]').first.hover(force=True)
    accuracy = rows(lead=0.01, ms=(0.1, 1)).query("m == 1")["ASA"].mean()
    assert f"AVFS\nK = 400, M = 1\nn = 400.0\nASA = {accuracy:.4g}" in page.locator("#hint").inner_text()
    page.mouse.move(0, 0)
    assert page.locator("#hint").is_hidden()


def test_the_keyboard_reads_every_curve_and_hides_one(visit, made_up):
    page = visit(made_up)
    page.get_by_role("button", name="Show all").first.focus()
    read = []
    for key in ("Tab", "ArrowDown", "ArrowRight", "ArrowDown"):
        page.keyboard.press(key)
        read.append(page.locator("#hint").inner_text().split("\n")[:2])
    assert [name[:4] for name, _ in read] == ["</sc", "AVFS", "AVFS", "SLIC"]
    assert {read[1][1], read[2][1]} == {"K = 400, M = 1", "K = 1200, M = 1"}
    assert page.locator("#spoken").text_content().startswith("SLIC")
    page.keyboard.press("Escape")
    assert page.locator("#hint").is_hidden()
    toggle = page.get_by_role("button", name="AVFS", exact=True).first
    toggle.press("Space")
    assert toggle.get_attribute("aria-pressed") == "false"
    assert shown_curves(page.locator(".chart").first) == {"</sc", "SLIC"}
    assert shown_curves(page.locator(".chart").last) == {"SLIC"}


def test_a_tap_reads_a_point_and_keeps_a_method_isolated(visit, made_up):
    page = visit(made_up, **PHONE)
    hint, chart = page.locator("#hint"), page.locator(".chart").first
    chart.locator('[data-hint^="SLIC"]').first.tap(force=True)
    box = hint.bounding_box()
    assert hint.inner_text().startswith("SLIC\nK = 400, M = 1") and 0 <= box["x"] <= 390 - box["width"]
    page.get_by_role("button", name="Only SLIC").first.tap()
    assert hint.is_hidden()
    page.locator("figcaption").first.tap()
    assert shown_curves(chart) == shown_curves(page.locator(".chart").last) == {"SLIC"}
    page.get_by_role("button", name="Show all").first.tap()
    assert len(shown_curves(chart)) == 3


def test_on_a_phone_names_stay_in_view(visit, made_up):
    page = visit(made_up, **PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert page.locator(".scroll").first.evaluate("box => (box.scrollLeft = 999, box.scrollLeft)") > 100
    assert page.locator("tbody th").first.bounding_box()["x"] >= 0


def test_names_stay_text_and_folders_stay_private(visit, made_up):
    page = visit(made_up)
    assert page.title() == "superbench report" and page.locator("img").count() == 0
    assert HOSTILE in page.locator("table").first.inner_text()
    assert "superbench run --out results" in page.locator("#provenance").inner_text()


def test_the_bibtex_is_copied_and_saved(visit, made_up):
    page = visit(made_up, permissions=["clipboard-read", "clipboard-write"])
    text = page.locator("#bibtex pre").text_content()
    page.get_by_role("button", name="Copy").click()
    page.get_by_text("Copied.").wait_for()
    assert "@article{slic," in text and page.evaluate("navigator.clipboard.readText()") == text
    with page.expect_download() as download:
        page.get_by_role("link", name="Save as").click()
    assert download.value.path().read_text(encoding="utf-8") == text


def test_pictures_come_from_saved_labels_or_a_new_run_but_never_from_users_code(visit, pictured):
    page = visit(pictured)
    captions = page.locator(".strip").first.locator("figcaption").all_inner_texts()
    assert len(captions) == 3 and captions[0].startswith("Ground truth")
    assert "kept" in captions[1] and "SLIC, M = 4" in captions[2]
    (omission,) = page.locator(".omission").all_inner_texts()
    assert "lost" in omission and "--save-labels" in omission
    assert page.locator(".worst img").count() == 2 * 3 * 2
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")


def test_a_picture_enlarges_by_keyboard(visit, pictured):
    page = visit(pictured)
    picture, large = page.locator(".enlarge").first, page.locator("#viewer img")
    picture.press("Enter")
    assert large.bounding_box()["width"] > 3 * picture.bounding_box()["width"]
    page.keyboard.press("ArrowRight")
    assert "kept" in large.get_attribute("alt")
    page.keyboard.press("Escape")
    assert large.is_hidden() and picture.evaluate("button => button === document.activeElement")


def test_on_a_phone_pictures_are_wide_and_enlarge_by_touch(visit, pictured):
    page = visit(pictured, **PHONE)
    assert page.evaluate("Math.min(...[...document.images].map(image => image.width))") > 300
    page.locator(".worst .enlarge").first.tap()
    page.locator("#viewer .view").tap()
    assert page.locator("#viewer img").bounding_box()["width"] > 700
    page.get_by_role("button", name="Close").tap()
    assert page.locator("#viewer").is_hidden()
