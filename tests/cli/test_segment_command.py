import numpy as np
import pytest
from PIL import Image

import superbench
from superbench.citations import citation
from superbench.files.images import read_image
from superbench.files.labels import read_labels
from superbench.files.matching import match_label_files
from superbench.methods import METHODS


@pytest.mark.parametrize("options", ["--threads 1", "--threads 3 --format npy"])
def test_folder_gives_the_functions_labels_and_overlays(run, tmp_path, photo, options):
    assert run(f"segment in in/a.png --method slic:iterations=3 --k 50 --m 2 --out o {options}")[0] == 0
    files, _ = match_label_files(tmp_path / "o", ["a", "b"])
    expected = superbench.segment(photo, "slic", 50, 2, iterations=3)
    np.testing.assert_array_equal(read_labels(files["a"]), expected)
    assert files["b"].parent.name == "deep" and len(list((tmp_path / "o").rglob("[ab]_*"))) == 6
    for kind in ("boundaries", "means"):
        assert 0 < np.abs(read_image(f"o/a_superpixel-{kind}.png") - photo.astype(int)).mean() < 30


def test_labels_line_up_with_a_turned_photo(run, photo):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(photo).save("turned.png", exif=exif)
    assert run("segment turned.png --method slic --k 50 --no-overlays")[0] == 0
    expected = superbench.segment(np.rot90(photo, -1), "slic", 50)
    np.testing.assert_array_equal(read_labels("superpixels/turned_superpixel-labels.png"), expected)


def test_nothing_is_overwritten_unasked_and_output_is_not_input(run, tmp_path):
    def count():
        return read_labels("in/a_superpixel-labels.png").max() + 1

    line = "segment in --method grid --out in"
    assert run(f"{line} --k 1")[0] == 0
    status, text = run(f"{line} --k 12")
    assert status == 2 and "--overwrite" in text and count() == 1
    assert run(f"{line} --k 1 --skip-existing")[0] == 0 and count() == 1
    assert run(f"{line} --k 12 --overwrite")[0] == 0 and count() == 12
    assert len(list((tmp_path / "in").rglob("*.*"))) == 8


def test_bad_files_do_not_cost_the_others(run, tmp_path):
    (tmp_path / "in/0cut.jpg").write_bytes((tmp_path / "in/deep/b.jpg").read_bytes()[:2000])
    Image.new("L", (2, 2)).save("in/1tiny.png")
    status, text = run("segment in --method grid --k 12 --no-overlays --out o")
    assert status == 1 and "0cut.jpg: cannot be read" in text and "1tiny.png: K = 12" in text
    assert len(list((tmp_path / "o").rglob("*.png"))) == 2


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("A.jpg", "collide"),
        ("absent.jpg", "absent.jpg"),
        ("--k 0", "K must"),
        ("--m 0", "M must"),
        ("--value-range 5 1", "low then high"),
        ("--bands 0", "count from 1"),
        ("--mask absent.png", "absent.png"),
        ("--mask A.jpg", "empty"),
        ("--method absent.py:segment", "absent.py"),
        ("--method nope", "unknown method"),
        ("--method slic:nope=1", "no parameter"),
        ("--method slic:compactness=1,2", "one value"),
        ("--method avfs:edges=gt", "superbench run"),
    ],
)
def test_refusals_come_before_any_work(run, tmp_path, options, cause):
    Image.new("L", (30, 30)).save("A.jpg")
    status, text = run(f"segment in --method grid --out o {options}")
    assert status == 2 and cause in text and not (tmp_path / "o").exists()


def test_methods_lists_and_describes(run):
    listing, page = run("methods")[1], run("methods --markdown")[1]
    for name in METHODS:
        assert f"\n{name} " in listing and f"\n## {name}\n" in page and citation(name) in page
    assert "compactness × √M" in run("methods slic")[1]
    assert run("methods nope")[0] == 2


def test_data_commands(run, tmp_path, monkeypatch):
    monkeypatch.setenv("SUPERBENCH_DATA", str(tmp_path / "cache"))
    listing = run("data list")[1]
    assert "ready, 8 images" in listing and "Synthetic" in listing and "not fetched" in listing
    for line, cause in (("fetch sbd", "data add sbd"), ("add sbd in", "laid out"), ("fetch x", "bsds500")):
        status, text = run(f"data {line}")
        assert status == 2 and cause in text
