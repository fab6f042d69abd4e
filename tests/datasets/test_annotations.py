from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
import tifffile
from dataset_files import CLASSES, COLUMNS, DISC, FIELD, PALETTE, PHOTO, ROWS, VOID, entries, save
from PIL import Image
from scipy.io import savemat
from scipy.ndimage import binary_dilation, gaussian_filter

from superbench.datasets import annotations, open_dataset
from superbench.datasets.base import files_digest
from superbench.errors import InputError
from superbench.experiment.naming import Names
from superbench.experiment.planning import open_named
from superbench.experiment.specification import Sweep

SOFT = gaussian_filter(255.0 * DISC, 1).round().astype(np.uint8)


@pytest.fixture(autouse=True)
def one_image(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save("set/images/a.png", PHOTO)


def opened(keys="", **options):
    Path("datasets.toml").write_text(f'[mine]\npath = "set"\n{keys}')
    return open_dataset("mine", **options)


def assert_same_segments(found, expected):
    pairs = np.unique([found.ravel(), expected.ravel()], axis=1)
    assert pairs.shape[1] == np.unique(found).size == np.unique(expected).size


@pytest.mark.parametrize(
    ("pixels", "value"),
    [
        (VOID, "255"),
        (np.dstack([VOID] * 3), "255"),
        (np.where(VOID == 255, 65535, VOID.astype(np.uint16)), "65535"),
        (np.where(VOID[..., None] == 255, np.uint8([224, 224, 192]), PALETTE[DISC]), '"#e0e0c0"'),
    ],
)
def test_a_void_value_is_asked_about(pixels, value):
    save("set/labels/a.png", pixels)
    with pytest.raises(InputError, match=f"--ignore {value}.*--ignore none"):
        opened()
    void, segment = opened(f"ignore = [{value}]"), opened(ignore="none")
    np.testing.assert_array_equal(void.truths("a")[0] == -1, VOID == 255)
    assert np.unique(segment.truths("a")).size == 3 and void.digest("a") != segment.digest("a")


def test_a_no_data_value_is_asked_about():
    Path("set/labels").mkdir()
    tifffile.imwrite("set/labels/a.tif", CLASSES, extratags=[(42113, "s", 0, "2")])
    with pytest.raises(InputError, match="--ignore 2"):
        opened()


@pytest.mark.parametrize("pixels", [255 * DISC, np.uint8([0, 128, 255])[CLASSES], CLASSES + 253])
def test_255_in_a_mask_or_a_series_is_a_segment(pixels):
    save("set/labels/a.png", pixels)
    np.testing.assert_array_equal(opened().truths("a"), [pixels])


def test_ignore_leaves_the_digest_of_an_image_without_unknown_pixels():
    save("set/labels/a.png", CLASSES)
    assert opened(ignore=255).digest("a") == files_digest(
        [Path("set/images/a.png"), Path("set/labels/a.png")]
    )


def _jpeg_as_png(path):
    save("ringing.jpg", 255 * DISC)
    Image.open("ringing.jpg").save(path)


@pytest.mark.parametrize(
    ("name", "write", "cause"),
    [
        ("a.png", lambda path: save(path, SOFT), "smoothed"),
        ("a.npy", lambda path: save(path, SOFT), "smoothed"),
        ("a.png", lambda path: save(path, SOFT[..., None] * np.uint8([1, 0, 0])), "smoothed"),
        ("a.png", lambda path: save(path, np.dstack([0 * DISC] * 3 + [SOFT])), "smoothed"),
        ("a.png", _jpeg_as_png, "compressed"),
        ("a.jpg", lambda path: save(path, 255 * DISC), "JPEG"),
        ("a.tif", lambda path: tifffile.imwrite(path, 255 * DISC, compression="jpeg"), "JPEG"),
    ],
)
@pytest.mark.parametrize("folder", ["labels", "drawn"])
def test_a_soft_mask_is_refused_until_it_has_a_threshold(folder, name, write, cause):
    Path("set", folder).mkdir()
    write(f"set/{folder}/{name}")
    with pytest.raises(InputError, match=rf"{name}: .*{cause}.*threshold = 128") as error:
        open_dataset("set")
    Path("datasets.toml").write_text(entries(error.value)[0] + "\nthreshold = 128")
    assert (open_dataset("set").truths("a")[0] != DISC).mean() < 0.002


def test_a_soft_mask_of_fractions_needs_a_threshold_too():
    save("set/drawn/a.tif", np.float32(SOFT / 255))
    with pytest.raises(InputError, match=r"threshold = 0\.5"):
        opened()
    assert (opened("threshold = 0.5").truths("a")[0] != DISC).mean() < 0.002


def test_classes_that_were_resized_smoothly_are_refused():
    save(
        "set/labels/a.png",
        np.array(Image.fromarray((CLASSES * 7).repeat(2, 1)).resize((64, 48), Image.BILINEAR)),
    )
    with pytest.raises(InputError, match="resampled"):
        opened()


def test_classes_that_shade_edges_with_each_others_numbers_are_refused():
    save("set/images/a.png", np.tile(PHOTO, (3, 3, 1)))
    blocks = np.random.default_rng(0).integers(0, 8, (6, 8), np.uint8).repeat(16, 0).repeat(16, 1)
    save("set/labels/a.png", np.array(Image.fromarray(blocks).resize((192, 144), Image.BILINEAR)))
    with pytest.raises(InputError, match="resampled"):
        opened()


def test_a_few_consecutive_classes_that_were_resized_smoothly_are_refused():
    save("set/images/a.png", np.tile(PHOTO, (3, 3, 1)))
    classes = np.uint8([0, 3, 1, 2])[DISC + 2 * (COLUMNS > 45)].repeat(2, 0).repeat(2, 1)
    save("set/labels/a.png", np.array(Image.fromarray(classes).resize((192, 144), Image.BILINEAR)))
    with pytest.raises(InputError, match="resampled"):
        opened()


@pytest.mark.parametrize("size", [(192, 144), (180, 130), (384, 288)])
def test_three_classes_that_were_resized_smoothly_are_refused(size):
    save("set/images/a.png", np.array(Image.fromarray(PHOTO).resize(size)))
    rows, columns = np.indices((192, 256))
    classes = np.uint8(2 * (np.hypot(rows - 80, columns - 100) < 56) + (columns > 180))
    save("set/labels/a.png", np.array(Image.fromarray(classes).resize(size, Image.NEAREST)))
    assert opened().annotators("a") == 1
    save("set/labels/a.png", np.array(Image.fromarray(classes).resize(size, Image.BILINEAR)))
    with pytest.raises(InputError, match="resampled"):
        opened()


@pytest.mark.parametrize("offset", [4, 10, 20])
def test_a_layer_that_thins_out_to_a_pixel_is_a_segment(offset):
    save("set/images/a.png", np.tile(PHOTO, (3, 3, 1)))
    rows, columns = np.ogrid[-72:72, -96:96]
    wall, cavity = np.hypot(rows, columns) < 60, np.hypot(rows, columns - offset) < 59 - offset
    save("set/labels/a.png", np.uint8(wall) + cavity)
    assert np.unique(opened().truths("a")).size == 3


def test_a_class_for_outlines_is_a_segment():
    save("set/images/a.png", np.tile(PHOTO, (3, 3, 1)))
    objects = np.tile(DISC, (3, 3))
    save("set/labels/a.png", binary_dilation(objects) + objects)
    assert np.unique(opened().truths("a")).size == 3


def test_a_run_reads_its_own_annotations_and_a_bounded_sample(monkeypatch):
    for number in range(100):
        save(f"set/images/{number:02}.png", PHOTO[:8, :8])
        save(f"set/labels/{number:02}.mat", DISC[:8, :8])
    save("set/labels/01.mat", DISC)
    read = Mock(wraps=annotations.read_arrays)
    monkeypatch.setattr(annotations, "read_arrays", read)
    sweep = Sweep.model_validate({"dataset": "set", "limit": 1})
    _, dataset, ids = open_named("set", sweep, Names(Path("out"), []))
    assert ids == ["00"] and "100 annotated" in dataset.summary() and read.call_count <= 33
    with pytest.raises(InputError, match=r"01\.mat: is 64 × 48"):
        open_named("set", sweep.model_copy(update={"limit": 2}), Names(Path("out"), []))


def test_void_is_asked_about_where_only_other_images_show_it():
    save("set/images/b.png", PHOTO)
    save("set/labels/a.png", 255 * DISC)
    save("set/labels/b.png", CLASSES)
    with pytest.raises(InputError, match="--ignore 255"):
        opened(check=False).check(["a"])


def test_a_photograph_is_no_annotation_unless_the_user_insists():
    save("set/labels/a.png", PHOTO)
    with pytest.raises(InputError, match="looks like a photograph"):
        opened()
    assert opened("check_content = false").annotators("a") == 1


def test_thin_classes_are_segments():
    save("set/labels/a.png", np.uint8((COLUMNS % 8 == 0) * (1 + COLUMNS // 8 % 3)))
    assert np.unique(opened().truths("a")).size == 4


@pytest.mark.parametrize(
    ("pixels", "expected"),
    [
        (np.dstack([0 * PHOTO, 255 * DISC]), DISC),
        (np.dstack([0 * DISC, 255 * DISC]), DISC),
        (np.dstack([PHOTO, 255 * DISC]), DISC),
        (np.dstack([PHOTO * DISC[..., None], 255 * DISC]), DISC),
        (np.dstack([PALETTE[CLASSES // 2], np.uint8(255 * (CLASSES > 0))]), CLASSES),
        (np.dstack([PALETTE[CLASSES], 0 * DISC + 255]), CLASSES),
    ],
    ids=["black", "grey", "photograph", "cut-out", "painted", "opaque"],
)
def test_a_mask_in_alpha_is_read(pixels, expected):
    save("set/labels/a.png", pixels)
    assert_same_segments(opened().truths("a")[0], expected)


def test_copies_of_an_annotation_count_once():
    save("set/gt/a-0.csv", DISC)
    save("set/gt/a-1.csv", CLASSES)
    savemat("set/gt/a.mat", {"segs": np.array([DISC + 1, CLASSES + 1, None], object)[:2]})
    dataset = opened()
    assert dataset.annotators("a") == len(dataset.truths("a")) == 2 and "counted once" in dataset.summary()


def test_people_who_agree_all_count():
    save("set/gt/a-0.png set/gt/a-1.png", DISC)
    assert opened().annotators("a") == 2


def _turn(name, pixels, orientation):
    exif = Image.Exif()
    exif[274] = orientation
    save(name, pixels, exif=exif)


@pytest.mark.parametrize("orientation", [2, 3, 6])
def test_exif_is_a_choice_where_it_may_misalign(orientation):
    _turn("set/images/a.png", PHOTO, orientation)
    assert opened().ids() == ["a"]
    save("set/labels/a.png", DISC)
    with pytest.raises(InputError, match=r"(?s)a\.png.*--exif apply.*--exif ignore"):
        opened()
    stored = opened(exif="ignore")
    np.testing.assert_array_equal(stored.image("a"), PHOTO)
    if orientation != 6:
        shown = opened('exif = "apply"')
        assert (shown.image("a") != PHOTO).any() and shown.digest("a") != stored.digest("a")


def test_exif_is_no_question_where_shape_or_tag_shows_the_alignment():
    _turn("set/images/a.png", PHOTO, 6)
    save("set/labels/a.png", np.rot90(DISC, -1))
    _turn("set/images/b.png", PHOTO, 3)
    _turn("set/labels/b.png", DISC, 3)
    assert [opened().shape(key) for key in "ab"] == [(64, 48), (48, 64)]


@pytest.mark.parametrize(
    ("name", "keys", "options"),
    [
        ("set/roi/a.png", 'masks = "roi/{id}.png"', {}),
        ("set/roi.png", 'masks = "roi.png"', {}),
        ("set/roi/a.png", "", {"mask": "set/roi/{id}.png"}),
        ("roi.png", "", {"mask": "roi.png"}),
    ],
)
def test_masks_reach_the_image_and_its_digest(name, keys, options):
    save("set/labels/a.png", DISC)
    digests = {opened().digest("a")}
    for mask in (FIELD > 0, ROWS > 9):
        save(name, mask)
        dataset = open_dataset(opened(keys, **options).source, fetch=False)
        assert dataset.ids() == ["a"] and dataset.annotators("a") == 1
        np.testing.assert_array_equal(dataset.load("a").mask, mask)
        digests.add(dataset.digest("a"))
    assert len(digests) == 3
    save(name, FIELD.T)
    with pytest.raises(InputError, match="does not have the size"):
        opened(keys, **options)


def test_every_image_needs_its_mask():
    save("set/images/b.png", PHOTO)
    save("set/roi/a.png", FIELD)
    with pytest.raises(InputError, match=r"no mask:\s+images/b\.png"):
        opened('masks = "roi/{id}.png"')


@pytest.mark.parametrize(("lines", "cause"), [("a\nb\n", "line 2: no image"), ("", "names an image")])
def test_bad_split_lists(lines, cause):
    Path("set/val.txt").write_text(lines)
    with pytest.raises(InputError, match=cause):
        opened('splits = "{split}.txt"')
