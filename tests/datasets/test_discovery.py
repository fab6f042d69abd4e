import re
import tomllib
from pathlib import Path

import numpy as np
import pytest
from dataset_files import CLASSES, COLUMNS, DISC, FIELD, PALETTE, PHOTO, ROWS, VOID, entries, save
from scipy.io import savemat
from skimage.data import astronaut
from typer.testing import CliRunner

from superbench.cli.data import data
from superbench.datasets import open_dataset
from superbench.errors import InputError
from superbench.files.appearance import images_among


@pytest.fixture(autouse=True)
def in_the_set(tmp_path, monkeypatch):
    (tmp_path / "set").mkdir()
    monkeypatch.chdir(tmp_path / "set")


def stated(entry, monkeypatch):
    """The set that an entry defines, from a file outside the folder."""
    Path("../sets.toml").write_text(entry, encoding="utf-8")
    monkeypatch.setenv("SUPERBENCH_DATASETS", "../sets.toml")
    return open_dataset(next(iter(tomllib.loads(entry))))


def pairs(dataset):
    return {key: dataset.file_names(key) for key in dataset.ids("all")}


def offered(match):
    with pytest.raises(InputError, match=match) as error:
        open_dataset(Path())
    return entries(error.value)


@pytest.mark.parametrize(
    ("images", "truths", "ids"),
    [
        ("images/a.jpg", "ground_truth_mask/a.png", "a"),
        ("JPEGImages/a.jpg JPEGImages/b.jpg", "SegmentationObject/a.png", "a b"),
        ("val/a.png", "valannot/a.png", "a"),
        ("train/1.png val/1.png", "trainannot/1.png valannot/1.png", "train-1 val-1"),
        ("train_x/1.png test_x/1.png", "train_y/1.png test_y/1.png", "train_x-1 test_x-1"),
        ("701_StillsRaw_full/0001TP_0690.png", "LabeledApproved_full/0001TP_0690_L.png", "0001TP_0690"),
        ("a.jpg b.jpg", "a.png b.png", "a b"),
        ("a.png", "a_outline.png", "a"),
        ("left/val/ulm/ulm_1_leftImg8bit.png", "gtFine/val/ulm/ulm_1_gtFine_labelIds.png", "ulm_1"),
        ("test/images/01_test.tif", "test/1st_manual/01_manual1.gif", "01"),
        ("x/image_1.png x/image_2.png", "y/label_1.png y/label_2.png", "1 2"),
        ("x/image001.png", "y/target001.png", "001"),
        ("case1/scan.png case2/scan.png", "case1/drawn.png case2/drawn.png", "case1 case2"),
        ("segmentation/photos/a.jpg", "segmentation/drawn/a.png", "a"),
        ("images/1.jpg images/10.jpg", "labels/1_a.png labels/10_a.png", "1 10"),
    ],
)
@pytest.mark.parametrize("truth", [DISC, 255 * DISC, PALETTE[CLASSES]], ids=["indices", "mask", "colours"])
def test_annotations_are_told_by_content_and_the_entry_says_the_same(images, truths, ids, truth, monkeypatch):
    save(images, PHOTO)
    save(truths, truth)
    dataset = open_dataset(Path())
    expected = {
        key: [image, *truths.split()[index : index + 1]]
        for index, (key, image) in enumerate(zip(ids.split(), images.split(), strict=True))
    }
    assert pairs(dataset) == expected
    assert pairs(stated(dataset.definition.as_toml(), monkeypatch)) == expected


def test_a_worker_does_not_discover_again(monkeypatch):
    save("photos/a.jpg", PHOTO)
    save("drawn/a.png", VOID)
    dataset = open_dataset(Path(), ignore=255, value_range=(0, 510), bands="3,2,1")
    monkeypatch.delattr("superbench.datasets.folder_set.discover")
    again = open_dataset(dataset.source, fetch=False)
    assert (again.source, again.digest("a"), again.location) == (
        dataset.source,
        dataset.digest("a"),
        Path.cwd(),
    )
    assert again.truths("a")[0].min() == -1 and again.image("a").max() < 128


def test_many_folders_and_empty_masks_give_a_short_entry():
    for number in range(15):
        save(f"photos/city{chr(97 + number)}/{number}.png", PHOTO)
        save(f"drawn/city{chr(97 + number)}/{number}_p{number}.png", DISC * (number % 2))
    assert open_dataset(Path()).definition.patterns == {
        "images": ("photos/*/{id}.png",),
        "truths": ("drawn/*/{id}_p*.png",),
    }


def test_an_empty_mask_goes_with_the_others():
    save("cat.jpg dog.jpg", PHOTO)
    save("cat.png", DISC)
    save("dog.png", 0 * DISC)
    assert pairs(open_dataset(Path())) == {"cat": ["cat.jpg", "cat.png"], "dog": ["dog.jpg", "dog.png"]}


def test_drawings_are_images():
    save("scenes/a.png scenes/b.png", PALETTE[CLASSES])
    save("regions/a.png", CLASSES)
    expected = {"a": ["scenes/a.png", "regions/a.png"], "b": ["scenes/b.png"]}
    assert pairs(open_dataset(Path())) == expected
    save("scenes/c.jpg", PHOTO)
    assert pairs(open_dataset(Path())) == expected | {"c": ["scenes/c.jpg"]}


def test_label_maps_are_segmented_only_if_the_user_says_so(monkeypatch):
    save("a.png b.png", CLASSES)
    (entry,) = offered("look like label maps")
    assert stated(entry, monkeypatch).ids() == ["a", "b"]


def test_label_maps_that_match_no_photograph_are_not_segmented(monkeypatch):
    save("x/cat.jpg", PHOTO)
    save("y/first.png", CLASSES)
    (entry,) = offered(r"(?s)match no image.*y/first\.png")
    assert stated(entry, monkeypatch).ids() == ["cat"]


@pytest.mark.parametrize(
    ("image", "first", "second"),
    [
        ("test/images/01_test.tif", "test/1st_manual/01_manual1.gif", "test/mask/01_test_mask.gif"),
        ("JPEGImages/a.jpg", "SegmentationClass/a.png", "SegmentationObject/a.png"),
        ("images/a.jpg", "annotations/instances/a.png", "annotations/semantic/a.png"),
        ("images/a.jpg", "labels13/a.png", "labels40/a.png"),
        ("a.png", "a_gt.png", "a_mask.png"),
        ("a_leftImg8bit.png", "a_gtFine_instanceIds.png", "a_gtFine_labelIds.png"),
    ],
)
def test_two_kinds_of_annotation_are_never_chosen_between(image, first, second, monkeypatch):
    save(image, PHOTO)
    save(first, 255 * DISC)
    save(second, FIELD)
    readings = [
        list(pairs(stated(entry, monkeypatch)).values()) for entry in offered("2 kinds of annotation")
    ]
    assert readings == [[[image, first]], [[image, second]], [[image, first, second]]]


@pytest.mark.parametrize(
    "truths",
    [
        "1st_manual/a.png 2nd_manual/a.png",
        "gt1/a.png gt2/a.png",
        "labels/ann/a.png labels/bob/a.npy",
        "gt/a_1.png gt/a_2.png",
    ],
)
def test_annotators_are_not_rivals(truths):
    save("images/a.jpg", PHOTO)
    for name, labels in zip(truths.split(), (DISC, CLASSES), strict=True):
        save(name, labels)
    assert open_dataset(Path()).annotators("a") == 2


@pytest.mark.parametrize(
    "names", ["depth/1.png images/1.jpg labels/1.png", "1_depth.png 1_rgb.png 1_label.png"]
)
def test_two_kinds_of_image_are_never_chosen_between(names, monkeypatch):
    depth, colour, truth = names.split()
    save(depth, PHOTO[..., 0].astype(np.uint16) * 30)
    save(colour, PHOTO)
    save(truth, CLASSES)
    readings = [pairs(stated(entry, monkeypatch)) for entry in offered("may be the annotation of")]
    assert readings == [{"1": [depth, truth]}, {"1": [colour, truth]}]


def test_a_field_of_view_is_offered_as_a_mask(monkeypatch):
    save("images/a.jpg", PHOTO)
    save("fov/a.png", FIELD)
    dataset = stated(offered("region of interest")[0], monkeypatch)
    assert not dataset.truths("a") and (dataset.load("a").mask == (FIELD > 0)).all()


BONNET = 255 * (40 + 6 * np.cos(COLUMNS / 5) > ROWS).astype(np.uint8)
TISSUE = 255 * ((COLUMNS < 12) | (ROWS < 10)).astype(np.uint8)


@pytest.mark.parametrize("name", ["mask/{}.png", "images/{}_mask.png", "area/{}.npy", "labels/mask/{}.png"])
@pytest.mark.parametrize(
    ("region", "surround", "ids", "sign"),
    [
        (FIELD, PHOTO, "a", "convex shape"),
        (FIELD // 255, PHOTO, "ab", "convex shape"),
        (BONNET, PHOTO, "abc", "same in every image"),
        (TISSUE, 0 * PHOTO, "a", "blank surround"),
        (TISSUE, 0 * PHOTO + 250, "a", "blank surround"),
    ],
)
def test_a_region_that_is_the_only_candidate_is_told_by_content(
    name, region, surround, ids, sign, monkeypatch
):
    for key in ids:
        save(f"images/{key}.png", np.where(region[..., None], PHOTO, surround))
        save(name.format(key), region)
    as_mask, as_truth = (stated(entry, monkeypatch) for entry in offered(sign))
    assert not as_mask.truths("a") and (as_mask.load("a").mask == (region > 0)).all()
    assert as_truth.annotators("a") == 1 and as_truth.load("a").mask is None


@pytest.mark.parametrize(
    ("folder", "masks"), [("masks", [DISC] * 3), ("masks", [FIELD, TISSUE]), ("ground_truth", [FIELD])]
)
def test_masks_of_objects_are_annotations(folder, masks):
    for key, mask in enumerate(masks):
        save(f"images/{key}.png", PHOTO)
        save(f"{folder}/{key}.png", mask)
    assert open_dataset(Path()).annotators("0") == 1


BOXES = [
    np.pad(np.full((48, 64), 255, np.uint8), [(top, 48 - top), (left, 64 - left)])
    for top, left in [(8, 8), (40, 24), (24, 56)]
]


def save_boxes(folder, picture):
    for key, box in enumerate(BOXES):
        save(f"images/{key}.png", picture(box[..., None] > 0))
        save(f"{folder}/{key}.png", box)


def test_a_drawn_region_is_told_by_an_outline_that_follows_no_edge(monkeypatch):
    save_boxes("mask", lambda _: astronaut()[::4, ::4][:96])
    as_mask, as_truth = (stated(entry, monkeypatch) for entry in offered("follows no edge"))
    assert not as_mask.truths("0") and (as_mask.load("0").mask == (BOXES[0] > 0)).all()
    assert as_truth.annotators("0") == 1


@pytest.mark.parametrize("case", ["object", "noise", "texture", "clear name"])
def test_plain_shapes_are_annotations_where_nothing_speaks_against_it(case):
    photo = astronaut()[::4, ::4][:96]
    noise = np.random.default_rng(0).integers(0, 256, photo.shape, np.uint8)
    pictures = {
        "object": lambda box: np.where(box, photo[::-1, ::-1], photo),
        "noise": lambda _: noise,
        "texture": lambda box: np.where(box, noise, photo // 2 + 64),
        "clear name": lambda _: photo,
    }
    save_boxes("gt" if case == "clear name" else "masks", pictures[case])
    assert open_dataset(Path()).annotators("0") == 1


def test_a_region_is_no_truth_for_the_images_that_have_no_other(monkeypatch):
    save("train/images/a.png test/images/b.png", PHOTO)
    save("train/manual/a.png", 255 * DISC)
    save("test/mask/b.png", FIELD)
    readings = [stated(entry, monkeypatch) for entry in offered("convex shape")]
    assert [[one.annotators(key) for key in "ab"] for one in readings] == [[1, 0], [1, 1]]


@pytest.mark.parametrize("quality", [60, 95])
def test_classes_in_a_jpeg_are_no_photograph(quality):
    save("photos/a.jpg", PHOTO.repeat(4, 0).repeat(4, 1))
    save("drawn/a.jpg", PALETTE[CLASSES].repeat(4, 0).repeat(4, 1), quality=quality)
    with pytest.raises(InputError, match=r"drawn.a\.jpg: holds a JPEG"):
        open_dataset(Path())


def test_a_drawing_in_a_jpeg_is_an_image_where_there_is_no_photograph():
    save("scenes/a.jpg", PALETTE[CLASSES].repeat(4, 0).repeat(4, 1))
    save("drawn/a.png", 255 * DISC.repeat(4, 0).repeat(4, 1))
    assert pairs(open_dataset(Path())) == {"a": ["scenes/a.jpg", "drawn/a.png"]}


def test_a_list_of_class_names_is_no_lost_annotation():
    save("photos/1.jpg photos/2.jpg", PHOTO)
    save("annotations/pixel-level/1.mat", DISC)
    savemat("label_list.mat", {"label_list": np.array([["null", "disc"]], object)})
    assert open_dataset(Path()).summary() == (
        "set: 2 images, 1 annotated; for example photos/1.jpg with annotations/pixel-level/1.mat"
    )


def test_stated_patterns_take_every_name_of_a_split(monkeypatch):
    save("test/images/a.png training/images/b.png", PHOTO)
    entry = '[mine]\npath = "set"\nimages = "{split}/images/{id}.png"\n'
    assert stated(entry, monkeypatch).ids("train") == ["b"]
    with pytest.raises(InputError, match="no file matches the truths pattern"):
        stated(entry + 'truths = "{split}/manual/{id}.png"', monkeypatch)


def test_stated_patterns_drop_no_folder_silently(monkeypatch):
    save("one/a.png two/b.png two/c.png", PHOTO)
    with pytest.raises(InputError, match=r"(?s)several folders.*one/.*two/"):
        stated('[mine]\npath = "set"\nimages = "{id}.png"', monkeypatch)
    assert stated('[mine]\npath = "set"\nimages = "**/{id}.png"', monkeypatch).ids() == ["a", "b", "c"]


def test_a_folder_or_entry_named_ecssd_is_the_users_own(monkeypatch):
    save("ecssd/a.jpg", PHOTO)
    assert open_dataset("ecssd").ids() == stated('[ecssd]\npath = "set"', monkeypatch).ids() == ["a"]


def test_data_show_prints_a_datasets_toml(monkeypatch):
    save("photos/a.jpg", PHOTO)
    save("drawn/a.png", VOID)
    shown = CliRunner().invoke(data, ["show", ".", "--ignore", "255"]).stdout
    assert "a: photos/a.jpg -> drawn/a.png" in shown
    assert stated(shown, monkeypatch).digest("a") == open_dataset(Path(), ignore=255).digest("a")


@pytest.mark.parametrize(
    ("name", "folder", "images", "truth", "others"),
    [
        (
            "voc",
            "VOCdevkit/VOC2012",
            "JPEGImages/a.jpg JPEGImages/b.jpg",
            "SegmentationObject/a.png",
            "SegmentationClass/a.png",
        ),
        (
            "cityscapes",
            "cityscapes",
            "leftImg8bit/val/ulm/a_leftImg8bit.png",
            "gtFine/val/ulm/a_gtFine_instanceIds.png",
            "gtFine/val/ulm/a_gtFine_color.png",
        ),
        ("camvid", "CamVid", "val/a.png", "valannot/a.png", ""),
        ("nyuv2", "nyuv2", "val/rgb/a.png", "val/labels/a.png", "val/depth/a.png"),
    ],
)
def test_the_entries_in_the_docs(name, folder, images, truth, others, monkeypatch):
    text = (Path(__file__).parents[2] / "docs/datasets.md").read_text(encoding="utf-8")
    Path("datasets.toml").write_text(re.search(r"```toml\n(\[voc\].*?)```", text, re.DOTALL)[1])
    void = {"voc": 255, "camvid": 11}.get(name, 0)
    with monkeypatch.context() as inside:
        Path(folder, "ImageSets/Segmentation").mkdir(parents=True)
        inside.chdir(folder)
        Path("ImageSets/Segmentation/val.txt").write_text("a\n")
        save(images, PHOTO)
        save(truth, np.where(VOID == 255, void, VOID + 20).astype(np.uint8))
        save(others, FIELD)
    dataset = open_dataset(name)
    assert dataset.ids("val") == ["a"] and pairs(dataset) == {"a": [images.split()[0], truth]}
    np.testing.assert_array_equal(dataset.truths("a")[0] == -1, VOID == 255)


def test_segment_is_given_no_annotations():
    save("JPEGImages/a.jpg", PHOTO)
    save("SegmentationObject/a.png masks/b.png", VOID)
    save("colour/a_L.png drawings/c.png", PALETTE[CLASSES])
    found = images_among(Path(), sorted(Path().glob("*/*")))
    assert {path.as_posix() for path in found} == {"JPEGImages/a.jpg", "drawings/c.png"}
