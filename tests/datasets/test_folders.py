import numpy as np
import pytest
from PIL import Image

from superbench.datasets import open_dataset
from superbench.datasets.catalogue import find_definition
from superbench.errors import InputError
from superbench.files.labels import write_labels


def _make(folder, names, value=0, shape=(4, 6)):
    for name in names.split():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.suffix.lower() == ".jpg":
            Image.new("RGB", shape[::-1], value).save(path)
        elif path.suffix in (".txt", ".json"):
            path.write_text("A note.")
        else:
            write_labels(path, np.full(shape, value))


@pytest.mark.parametrize(
    ("names", "annotators"),
    [
        ("a.jpg b.PNG face_mask.jpg a.txt list.csv ._a.jpg", {"a": 0, "b": 0, "face_mask": 0}),
        ("images/a.png images/b.jpg labels/a.png labels/classes.txt", {"a": 1, "b": 0}),
        ("images/a.jpg GT/a.png GT/removed.png", {"a": 1}),
        ("a.png a_1.png masks/a_1.png masks/a_2.png masks/a_3.png", {"a": 2, "a_1": 1}),
        ("img/1.jpg img/2.jpg ground_truth/1/1.png ground_truth/1/2.png", {"1": 2, "2": 0}),
        ("images/a.jpg annotations/ann/a.png annotations/bob/a.npy", {"a": 2}),
        ("a.png a_gt.png a.gt2.tif a-Mask.png b.jpg b.mat c.jpg mask_c.png", {"a": 3, "b": 1, "c": 1}),
        ("cats/1.jpg dogs/1.jpg dogs/2.jpg labels/dogs/1.png", {"cats-1": 0, "dogs-1": 1, "2": 0}),
        ("segmentation/images/a.png segmentation/labels/a.png", {"a": 1}),
        ("a.jpg out/a_superpixel-labels.png out/a_superpixel-means.png", {"a": 0}),
        ("a.jpg results/labels/slic/400/a.png results/plot.png results/runs/1.json", {"a": 0}),
        ("a_b&c%.jpg =1+1.jpg gt/=1+1.png", {"a_b&c%": 0, "=1+1": 1}),
    ],
)
def test_layouts(tmp_path, names, annotators):
    _make(tmp_path, names)
    dataset = open_dataset(open_dataset(tmp_path).source, fetch=False)
    assert {key: dataset.annotators(key) for key in dataset.ids("test")} == annotators
    for key, count in annotators.items():
        assert dataset.split_of(key) == "all" and dataset.image(key).shape == (*dataset.shape(key), 3)
        assert [truth.shape for truth in dataset.truths(key)] == [(4, 6)] * count


@pytest.mark.parametrize("layout", ["{kind}/{split}/{name}", "{split}/{kind}/{name}"])
def test_splits_keep_their_own_annotations(tmp_path, layout):
    for value, split in enumerate(["Training", "test"]):
        names = [layout.format(kind=kind, split=split, name="1.png") for kind in ("images", "labels")]
        _make(tmp_path, " ".join(names), value)
    dataset = open_dataset(tmp_path)
    assert (dataset.ids("train"), dataset.ids("test")) == (["Training-1"], ["test-1"])
    assert [[truth[0, 0] for truth in dataset.truths(key)] for key in dataset.ids("all")] == [[0], [1]]
    with pytest.raises(InputError, match="no val split"):
        dataset.ids("val")


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        ("notes.txt labels/a.png", "no images"),
        ("a.jpg a.png", r"(?s)share a name.*a\.jpg.*a\.png"),
        ("a.jpg labels/b.png", r"(?s)match no image.*b\.png"),
        ("a.jpg runs/1.json", "holds results"),
        ("a.jpg labels/a.jpg", "lossless"),
    ],
)
def test_doubtful_folder_is_refused(tmp_path, names, cause):
    _make(tmp_path, names)
    with pytest.raises(InputError, match=cause):
        open_dataset(tmp_path)


def test_every_bad_file_is_listed_on_opening(tmp_path):
    _make(tmp_path, "a.jpg b.jpg c.jpg")
    _make(tmp_path, "gt/a.csv", shape=(6, 4))
    _make(tmp_path, "gt/b_2.png", shape=(3, 3))
    (tmp_path / "gt/b_1.npy").touch()
    (tmp_path / "c.jpg").write_text("no picture")
    with pytest.raises(InputError, match=r"(?s)a\.csv: is 4 × 6.*transposed.*b_1\.npy.*b_2\.png.*c\.jpg"):
        open_dataset(tmp_path)


def test_digest_follows_image_and_annotations(tmp_path):
    digests = set()
    for name, value in (("a.png", 0), ("a.png", 9), ("gt/a.png", 0), ("gt/a.png", 1), ("b.png", 0)):
        _make(tmp_path, name, value)
        digests.add(open_dataset(tmp_path).digest("a"))
    assert len(digests) == 4


def test_folder_never_passes_for_a_built_in_set(tmp_path, monkeypatch):
    _make(tmp_path, "sample/a.jpg")
    monkeypatch.chdir(tmp_path)
    assert len(open_dataset("sample").ids()) == 8
    assert open_dataset("./sample").name == "sample-folder"
    with pytest.raises(InputError, match=r"neither a folder nor a data set.*bsds500"):
        open_dataset("bsds")


def test_own_datasets_toml(tmp_path, monkeypatch):
    _make(tmp_path, "scans/a.png scans/a-ref.png", 100)
    text = '[mine]\npath = "scans"\nimages = "{id}.png"\ntruths = "{id}-ref.png"\nvalue_range = [0, 500]\n'
    (tmp_path / "datasets.toml").write_text(text, encoding="utf-8-sig", newline="\r\n")
    monkeypatch.chdir(tmp_path)
    source = open_dataset("mine").source
    monkeypatch.chdir(tmp_path / "scans")
    mine = open_dataset(source, fetch=False)
    assert (mine.name, mine.ids(), mine.annotators("a"), mine.image("a").max()) == ("mine", ["a"], 1, 51)


def test_own_mirror_comes_first_but_cannot_vouch_for_itself(tmp_path):
    url = "http://127.0.0.1/sbd.tgz"
    (tmp_path / "a.toml").write_text(f'[sbd]\nsources = [{{url = "{url}", sha256 = "{"0" * 64}"}}]')
    mine, *ours = find_definition("sbd", tmp_path / "a.toml").sources
    assert (mine.url, mine.sha256, tuple(ours)) == (url, "", find_definition("sbd").sources)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[a\n", "line 1"),
        ('path = "x"', "must be a table"),
        ('["../a"]\npath = "x"', "must be a table"),
        ('[a]\nfolder = "x"', "unknown key .folder"),
        ('[a]\ntitle = "x"', "either path"),
        ('[a]\npath = "x"\nimages = "*.png"', "{id}"),
        ('[a]\npath = "x"\ntruths = "{id}.png"', "needs images"),
        ('[a]\nsources = ["x"]', "must look like"),
        ('[a]\ndigest = "abc"', "SHA-256"),
        ('[sbd]\npath = "x"', "built in"),
    ],
)
def test_bad_datasets_toml(tmp_path, text, cause):
    (tmp_path / "a.toml").write_text(text)
    with pytest.raises(InputError, match=rf"a\.toml: .*{cause}"):
        find_definition("a", tmp_path / "a.toml")
