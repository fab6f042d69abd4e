"""`segment` with masks, bands and users' functions, and what it does about earlier output."""

from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

import superbench
from superbench.files.labels import read_labels

DISC = np.hypot(*(np.indices((120, 160)) - 60.0)) < 45
LABELS = "superpixels/a_superpixel-labels"
STRIPES = """
import numpy as np
from pathlib import Path

def segment(image, k, start=5):
    return start + np.indices(image.shape[:2])[int(Path("axis.txt").read_text())] * k // 160
"""


@pytest.fixture(autouse=True)
def _files(run):
    Image.fromarray(DISC).save("roi.png")
    Path("mine.py").write_text(STRIPES)
    Path("axis.txt").write_text("1")


def test_masks_from_a_file_or_a_folder(run, photo):
    expected = superbench.segment(photo, "slic", 30, mask=DISC)
    assert run("segment in --method slic --k 30 --mask roi.png")[0] == 0
    np.testing.assert_array_equal(read_labels(f"{LABELS}.png"), expected)
    Path("in/roi/deep").mkdir(parents=True)
    Image.fromarray(DISC).save("in/roi/a_roi.png")
    assert run("segment in --method slic --k 30 --mask in/roi --out o")[0] == 2
    np.save("in/roi/deep/b.npy", ~DISC)
    assert "2 segmented" in run("segment in --method slic --k 30 --mask in/roi --out o --format csv")[1]
    np.testing.assert_array_equal(read_labels("o/a_superpixel-labels.csv"), expected)
    np.testing.assert_array_equal(read_labels("o/deep/b_superpixel-labels.csv") < 0, DISC)


def test_an_object_in_the_fourth_band_of_a_scene(run):
    scene = np.full((120, 160, 4), 100, np.uint16)
    scene[DISC, 3], scene[:5] = 3000, 65535
    tags = [(42113, "s", 0, "65535"), (33550, "d", 3, (10, 10, 0))]
    tifffile.imwrite("a.tif", scene, photometric="minisblack", planarconfig="contig", extratags=tags)
    status, text = run("segment a.tif --method slic --k 60")
    assert status == 1 and "--bands" in text
    assert "needs --format tif" in run("segment a.tif --method etps --k 60")[1]
    for options in ("--method etps", "--method slic --bands 4,3,2"):
        assert run(f"segment a.tif --k 60 --format tif --overwrite {options}")[0] == 0
        with tifffile.TiffFile(f"{LABELS}.tif") as tiff:
            labels = tiff.asarray()
            assert tiff.pages[0].tags[33550].value == (10, 10, 0)
        inner, outer = (np.bincount(labels[side] + 1, minlength=70) for side in (DISC, ~DISC))
        assert np.minimum(inner, outer).sum() < 40 and (labels < 0).sum() == 5 * 160


def test_own_function(run, photo):
    assert run("segment in --method mine.py:segment:start=9 --k 8")[0] == 0
    np.testing.assert_array_equal(read_labels(f"{LABELS}.png"), np.indices(DISC.shape)[1] // 20)
    assert run("segment in --method mine.py:segment:nope=9 --out o")[0] == 2
    assert superbench.segment(photo, "mine.py:segment", 8, mask=DISC).max() == 7

    def vandal(image, k, m=3):
        assert image.shape == (120, 160, 5) and m == 3
        image[:] = 0
        return np.full(image.shape[:2], 7.0)

    assert not superbench.segment(np.ones((5, 120, 160)), vandal, channel_axis=0).any()
    superbench.segment(mine := photo.copy(), lambda image, k: np.multiply(image, 0, out=image)[..., 0])
    np.testing.assert_array_equal(mine, photo)


def test_a_function_that_exits_is_a_failure(run):
    Path("quits.py").write_text("def segment(image, k):\n    raise SystemExit(0)")
    status, text = run("segment in --method quits.py:segment")
    assert status == 1 and "2 failed" in text


@pytest.mark.parametrize("form", ["png", "npy"])
@pytest.mark.parametrize(
    "change",
    [
        *("--k 13", "--m 2", "--method grid", "--method slic:iterations=2", "--bands 3,2,1"),
        *("--value-range 0 99", "--mask other.png", "roi.png", "in/a.png"),
    ],
)
def test_changed_output_is_never_skipped(run, form, change):
    line = (
        f"segment in/a.png --method slic --k 12 --mask roi.png --format {form} --no-overlays --skip-existing"
    )
    assert run(line)[0] == 0 and "1 done before" in run(line)[1]
    Image.fromarray(~DISC).save("other.png" if " " in change else change)
    line += f" {change}" * (" " in change)
    status, text = run(line)
    assert status == 2 and "has changed" in text
    assert "superpixels in" in run(f"{line} --overwrite")[1] and "1 done before" in run(line)[1]


def test_a_file_that_a_function_reads_counts_as_a_change(run):
    line = "segment in --method mine.py:segment --k 8 --skip-existing"
    assert run(line)[0] == 0 and "2 done before" in run(line)[1]
    Path("axis.txt").write_text("0")
    assert run(line)[0] == 2 and "2 segmented" in run(f"{line} --overwrite")[1]


def test_outputs_are_completed_and_never_contradict_each_other(run):
    line = "segment in/a.png --method grid"
    assert run(f"{line} --k 12 --no-overlays")[0] == run(f"{line} --k 12 --skip-existing")[0] == 0
    assert len(list(Path("superpixels").iterdir())) == 3
    assert run(f"{line} --k 6 --no-overlays --format npy")[0] == 2
    assert run(f"{line} --k 6 --no-overlays --format npy --overwrite")[0] == 0
    assert list(Path("superpixels").glob("a*")) == [Path(f"{LABELS}.npy")]
    status, text = run(f"{line} --mask {LABELS}.npy --overwrite")
    assert status == 2 and Path(f"{LABELS}.npy").exists(), text
