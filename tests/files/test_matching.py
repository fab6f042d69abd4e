from pathlib import Path

import numpy as np
import pytest
from dataset_files import CLASSES, COLUMNS, PALETTE, PHOTO, ROWS, save

from superbench.errors import InputError
from superbench.files.labels import write_labels
from superbench.files.matching import find_label_maps

FINE = ROWS // 3 * 32 + COLUMNS // 2  # 512 labels.
COARSE = (ROWS // 8 * 8 + COLUMNS // 8).astype(np.uint8)
LINES = (ROWS % 8 == 0) | (COLUMNS % 8 == 0)
COLOURS = np.random.default_rng(0).integers(0, 256, (512, 3), np.uint8)


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def find(ks=None):
    return find_label_maps(Path("maps"), {"a": ROWS.shape}, ["a"], ks)


@pytest.mark.parametrize("top", ["maps", "maps/test_multiscale_enforce_connect"])
def test_spixelfcn_tree(top):
    expected = {k: {"a": Path(top, f"SPixelNet_nSpixel_{k}/map_csv/a_img.csv")} for k in (24, 96)}
    for k, files in expected.items():
        save(str(files["a"]), COARSE)
        save(f"{top}/SPixelNet_nSpixel_{k}/spixel_viz/a_img_sPixel.png", PHOTO)
    assert find() == expected


@pytest.mark.parametrize(
    ("name", "pixels", "cause"),
    [
        ("a.png", np.where(LINES[..., None], 255, PHOTO), "overlay"),
        ("a.png", np.where(LINES, 255, PHOTO[..., 0]), "overlay"),
        ("a.png", np.where(LINES[..., None], 255, PALETTE[CLASSES]), "overlay"),
        ("a.png", LINES, "overlay"),
        ("a.png", FINE.astype(np.uint8), "wrapped at 256"),
        ("a.csv", (FINE + 1).astype(np.int8), "wrapped at 256"),
        ("a.mat", FINE.clip(1, 255), "clipped at 255"),
    ],
)
@pytest.mark.parametrize("ks", [None, [512]])
def test_what_is_no_label_map_is_refused_with_the_likely_cause(name, pixels, cause, ks):
    save(f"maps/{name}", pixels)
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        find(ks)


@pytest.mark.parametrize(
    "pixels",
    [
        np.uint8(ROWS // 3 * 16 + COLUMNS // 4),
        np.uint8(COLUMNS),
        COLOURS[FINE],
        np.uint16(ROWS * 64 + COLUMNS),
        (ROWS + COLUMNS) % 2 == 0,
    ],
    ids=["exactly 256", "stripes", "colour-coded", "a label a pixel", "checkerboard"],
)
def test_odd_label_maps_are_still_label_maps(pixels):
    save("maps/a.png", pixels)
    assert list(find().values()) == [{"a": Path("maps/a.png")}]


@pytest.mark.parametrize("suffix", ["png", "tif", "npy", "csv"])
def test_the_outside_of_a_mask_is_not_scored_as_a_superpixel(suffix):
    rows, columns = np.indices((40, 60))
    cells, mask = rows // 10 * 6 + columns // 10, columns < 40
    Path("maps").mkdir()

    def find(labels, scored):
        write_labels(f"maps/a.{suffix}", labels)
        return find_label_maps(Path("maps"), {"a": mask.shape}, ["a"], [16], lambda _: scored)

    for scored in (None, columns < 50):
        with pytest.raises(InputError, match="--mask"):
            find(np.where(mask, cells, -1), scored)
    assert find(np.where(mask, cells, -1), mask) and find(cells - 1, None)
