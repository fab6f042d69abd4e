import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy.io import savemat

from superbench.errors import InputError
from superbench.files.labels import read_label_maps, read_labels, write_labels
from superbench.files.matching import match_label_files

LABELS = np.array([[0, 0, 7], [-1, 70_000, 7]])
CLEAN = "0,0,7\n-1,70000,7\n"


@pytest.mark.parametrize("suffix", ["png", "PNG", "tif", "npy", "NPY", "mat", "csv"])
@pytest.mark.parametrize("highest", [1, 65_535, 65_536, 2**24 - 1])
@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (9, 1), (5, 3)])
def test_round_trip_is_lossless(tmp_path, suffix, highest, shape):
    labels = np.random.default_rng(0).integers(0, highest, shape)
    labels[-1, -1] = highest
    write_labels(tmp_path / f"a.{suffix}", labels)
    np.testing.assert_array_equal(read_labels(tmp_path / f"a.{suffix}"), labels.astype(np.int32), strict=True)


def test_labels_that_a_format_cannot_hold_are_refused(tmp_path):
    for name, labels in (("a.png", [[-2]]), ("a.png", [[2**24]]), ("a.jpg", [[1]])):
        with pytest.raises(InputError, match="tif"):
            write_labels(tmp_path / name, labels)
    assert not list(tmp_path.iterdir())


def test_palette_png_gives_its_indices_even_where_colours_repeat(tmp_path):
    picture = Image.fromarray(np.array([[0, 1, 200]], np.uint8))
    picture.putpalette([9, 9, 9] * 256)
    picture.save(tmp_path / "a.png")
    assert read_labels(tmp_path / "a.png").tolist() == [[0, 1, 200]]


def _cell(*values):
    cell = np.empty((1, len(values)), object)
    for index, value in enumerate(values):
        cell[0, index] = value
    return cell


@pytest.mark.parametrize(
    ("variables", "count"),
    [
        ({"sp": LABELS.astype(float), "n": 4, "image": np.zeros((2, 3, 3)), "note": "text"}, 1),
        ({"Labels": LABELS, "edges": LABELS * 0}, 1),
        ({"segs": _cell(LABELS, LABELS)}, 2),
        ({"groundTruth": _cell(*[{"Boundaries": LABELS * 0, "Segmentation": LABELS}] * 3)}, 3),
    ],
)
def test_mat_layouts(tmp_path, variables, count):
    savemat(tmp_path / "a.mat", variables)
    np.testing.assert_array_equal(read_label_maps(tmp_path / "a.mat"), [LABELS] * count)


@pytest.mark.parametrize(
    ("name", "save", "cause"),
    [
        ("a.mat", lambda path: savemat(path, {"x": LABELS, "y": LABELS}), "x, y"),
        ("a.mat", lambda path: savemat(path, {"segs": _cell(LABELS, LABELS)}), "2 label maps"),
        ("a.mat", lambda path: path.write_bytes(b"MATLAB 7.3".ljust(124) + b"\0\2IM"), "-v7"),
        ("a.npy", lambda path: np.save(path, LABELS / 2), "whole numbers"),
        ("a.npy", lambda path: np.save(path, LABELS * np.nan), "NaN"),
        ("a.npy", lambda path: np.save(path, np.zeros((4, 4, 2))), "2-D"),
        ("a.npy", lambda path: np.save(path, _cell({}, {})), "objects"),
        ("a.jpg", lambda path: Image.new("L", (4, 4)).save(path), "lossless"),
        ("a.png", lambda path: Image.new("L", (4, 4)).save(path, "JPEG"), "lossless"),
    ],
)
def test_bad_label_file_names_cause_and_file(tmp_path, name, save, cause):
    save(tmp_path / name)
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        read_labels(tmp_path / name)


@pytest.mark.parametrize(
    "text",
    [
        *(CLEAN.replace(",", separator) for separator in (",", ";", " ", "\t", "|", ", ", "   ")),
        *(CLEAN.replace("\n", ending) for ending in ("\r\n", "\r", "\n\n", ",\n", " \n", "\n,,\n")),
        CLEAN.rstrip(),
        "0.0,0.0,7.0\n-1.0,70000.0,7.0\n",
        "0.000 0.000 7.000\n-1.000 70000.000 7.000\n",
        "0,0;0,0;7,0\n-1,0;70000,0;7,0\n",
        '"0,0","0,0","7,0"\n"-1,0","70000,0","7,0"\n',
        "0.0e+00 0.0e+00 7.0e+00\n-1.0e+00 7.0e+04 7.0e+00\n",
        '"0","0","7"\n"-1","70000","7"\n',
        "sep=;\n" + CLEAN.replace(",", ";"),
        "# 2 rows\nLabels,,\n\nVar1,Var2,Var3\n" + CLEAN,
        ",,0,0,7\n,,-1,70000,7\n",
        ",0,1,2\n0,0,0,7\n1,-1,70000,7\n",
        '"","V1","V2","V3"\n"1",0,0,7\n"2",-1,70000,7\n',
    ],
)
def test_csv_as_people_save_it(tmp_path, text):
    (tmp_path / "a.csv").write_bytes(text.encode())
    np.testing.assert_array_equal(read_labels(tmp_path / "a.csv"), LABELS)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("title", ["", "Größe\n"])
def test_csv_encodings(tmp_path, encoding, title):
    (tmp_path / "a.txt").write_text(title + CLEAN, encoding=encoding)
    np.testing.assert_array_equal(read_labels(tmp_path / "a.txt"), LABELS)


@pytest.mark.parametrize("index", [True, False])
@pytest.mark.parametrize("header", [True, False])
def test_csv_from_pandas(tmp_path, index, header):
    for labels in (np.arange(12).reshape(3, 4).repeat(5, axis=1), np.arange(60).reshape(3, 20) // 4):
        pd.DataFrame(labels).to_csv(tmp_path / "a.csv", index=index, header=header)
        np.testing.assert_array_equal(read_labels(tmp_path / "a.csv", labels.shape), labels)


def test_only_the_shape_tells_a_counting_first_row_from_a_header(tmp_path):
    labels = np.vstack([np.arange(16), np.zeros((2, 16), int)])
    write_labels(tmp_path / "a.csv", labels)
    np.testing.assert_array_equal(read_labels(tmp_path / "a.csv", (3, 16)), labels)
    np.testing.assert_array_equal(read_labels(tmp_path / "a.csv", (2, 16)), labels[1:])
    with pytest.raises(InputError, match="first row counts up"):
        read_labels(tmp_path / "a.csv")


def test_a_label_per_pixel_is_not_taken_for_a_header(tmp_path):
    labels = np.arange(60).reshape(3, 20)
    write_labels(tmp_path / "a.csv", labels)
    np.testing.assert_array_equal(read_labels(tmp_path / "a.csv"), labels)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no labels"),
        ("a,b\n", "no numbers"),
        ("1,2\n\n3\n4,5\n", "line 3 has 1 values"),
        ("1,,2\n3,4,5\n", "line 1, column 2: the cell is empty"),
        (",1,2\n3,4,5\n", "line 1, column 1: the cell is empty"),
        ("1,2\n3,4.5\n", "line 2, column 2: '4.5'"),
        ("#N/A,2\n3,4\n", "line 1, column 1: '#N/A'"),
        ("1,inf\n3,4\n", "line 1, column 2"),
        ('1,"1,200"\n3,"1,201"\n', "line 1, column 2"),
        ("1;1.000\n3;4\n", "line 1: 1.000 is ambiguous"),
    ],
)
def test_bad_csv_names_the_place(tmp_path, text, cause):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(InputError, match=f"a.csv: .*{cause}"):
        read_labels(tmp_path / "a.csv")


def _touch(folder, names):
    for name in names:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).touch()


def test_files_are_matched_by_whole_ids(tmp_path):
    expected = {
        "100007": "100007_img.csv",
        "10000": "test/10000.PNG",
        "0000047": "slic-0000047-k400.mat",
        "cell": "cell.npy",
        "cell_2": "cell_2_out.npy",
        "Photo": "photo_superpixel-labels.png",
        "a_b&c%": "a_b&c%.tif",
    }
    others = ["100007.jpg", "._10000.png", "cell_3.npy", "photo_superpixel-means.png", "results.csv"]
    _touch(tmp_path, [*expected.values(), *others])
    assert match_label_files(tmp_path, expected) == (
        {key: tmp_path / name for key, name in expected.items()},
        [],
    )


def test_missing_and_ambiguous_files_are_all_listed(tmp_path):
    _touch(tmp_path, ["1_img.csv", "2.png", "2.csv", "30.png"])
    assert match_label_files(tmp_path, "1234")[1] == [
        "missing for 2 of 4 images: 3, 4",
        "several files for 2: 2.csv, 2.png",
    ]


def test_the_file_of_an_image_that_is_left_out_is_not_taken_for_another(tmp_path):
    (tmp_path / "cell_2.png").touch()
    assert not match_label_files(tmp_path, ["cell"], others=["cell", "cell_2"])[0]
