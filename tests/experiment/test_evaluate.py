from pathlib import Path

import numpy as np

import superbench
from superbench.datasets import open_dataset
from superbench.files.labels import write_labels
from superbench.store import load_results

FILES = ("007_img.csv", "b.png", "c.mat")
EVALUATE = "evaluate --dataset scenes --out out --jobs 1"


def stripes(count):
    return np.indices((30, 44))[1] * count // 44 + 1


def write_maps(folder, count):
    for name in FILES:
        write_labels(Path(folder, name), stripes(count))


def test_a_sub_folder_per_k_is_scored_and_a_replaced_file_alone_is_scored_again(cli):
    write_maps("slic/4", 4)
    write_maps("slic/k=10", 9)
    assert cli(EVALUATE, "slic").status == 0
    frame = load_results("out")
    assert set(zip(frame["method"], frame["k"], frame["n"], strict=True)) == {
        ("slic-imported", 4, 4),
        ("slic-imported", 10, 9),
    }
    assert frame["seconds"].isna().all()
    assert frame["ASA"][0] == superbench.evaluate(stripes(4), open_dataset("scenes").truths("007"))["ASA"]
    write_labels("slic/4/b.png", stripes(5))
    assert "1 of 6 rows" in cli(EVALUATE, "slic").err
    assert list(load_results("out")["n"]) == [4, 5, 4, 9, 9, 9]


def test_a_flat_folder_takes_its_mean_count_and_the_given_name_and_m(cli):
    write_maps("theirs", 7)
    assert cli(EVALUATE, "theirs", "--name", "=1+1", "--m", "2").status == 0
    assert load_results("out")[["method", "k", "m"]].drop_duplicates().to_numpy().tolist() == [["=1+1", 7, 2]]


def test_missing_misshapen_and_unreadable_maps_are_listed_together_before_any_work(cli):
    write_maps("theirs/4", 4)
    write_maps("theirs/8", 8)
    Path("theirs/4/c.mat").unlink()
    write_labels("theirs/4/007_img.csv", stripes(4).T)
    Path("theirs/8/b.png").write_text("not a picture")
    outcome = cli(EVALUATE, "theirs")
    assert outcome.status == 2 and not Path("out").exists()
    for fault in ("missing for 1 of 3 images: c", "007_img.csv: is 30 × 44", "transposed", "8/b.png"):
        assert fault in outcome.err
