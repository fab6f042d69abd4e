from pathlib import Path

import pytest

from superbench.errors import InputError
from superbench.experiment.specification import load_experiment

SWEEPS = """\
description = "Two sweeps that overlap"
dataset = "../scenes"
k = "6:12:6"
jobs = 3

[[sweep]]
methods = ["slic:compactness=5,20", "grid"]
m = [1, 2]

[[sweep]]
limit = 1
protocol = ["avfs", "pfs"]
methods = [{ method = "slic", compactness = 5.0, k = [12, 18] }]
"""


def load(text, encoding="utf-8", **options):
    Path("files").mkdir(exist_ok=True)
    Path("files/study.toml").write_bytes(text.encode(encoding))
    return load_experiment(Path("files/study.toml"), options)


@pytest.fixture
def rows(planned):
    return lambda experiment: [
        step.case.key(name)._asdict() for step in planned(experiment).steps for name in step.protocols
    ]


def test_sweeps_share_tasks_and_what_overlaps_runs_once(planned):
    experiment = load(SWEEPS)
    assert (experiment.execution.jobs, experiment.execution.out) == (3, Path("results/local/study"))
    tasks = planned(experiment).tasks
    assert [len(task.steps) for task in tasks] == [9, 2, 8, 2, 8, 2]
    assert sum(len(step.protocols) for step in tasks[0].steps) == 11


def test_options_override_every_sweep(rows):
    experiment = load(SWEEPS, limit=2, k=["7"], jobs=1, out="elsewhere")
    assert (experiment.execution.jobs, experiment.execution.out) == (1, Path("elsewhere"))
    assert {(row["image"], row["k"]) for row in rows(experiment)} == {("007", 7), ("b", 7)}


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + SWEEPS.replace("\n", "\r\n"),
        SWEEPS.replace("k =", "K =")
        .replace("m =", "M =")
        .replace("methods", "Method")
        .replace("sweep]", "sweeps]"),
        SWEEPS.replace("[1, 2]", '"1, 2"').replace('"6:12:6"', "[6, 12]").replace("limit = 1", 'limit = "1"'),
    ],
)
def test_other_spellings_mean_the_same(rows, text):
    assert rows(load(text)) == rows(load(SWEEPS))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("limit", "limt", "sweep 2: unknown key 'limt'; did you mean limit"),
        ("limit = 1", "jobs = 1", "unknown key 'jobs'"),
        ("limit = 1", "limit = 1\nLimit = 2", "given twice"),
        ("[1, 2]", "[]", "at least one"),
        ("[1, 2]", "1, 2", "not valid TOML.*line 8"),
        ("5.0", "[[5]]", "compactness must be"),
        ('method = "slic", ', "", "needs either"),
        (SWEEPS, "", "is empty"),
    ],
)
def test_mistakes_are_named_with_their_file(old, new, message):
    with pytest.raises(InputError, match=f"study.toml.*{message}"):
        load(SWEEPS.replace(old, new))


def test_the_bare_run_sweeps_four_methods_and_three_values_of_m(rows):
    everything = rows(load_experiment(None, {}))
    assert {row["method"] for row in everything} == {"avfs", "pfs", "slic", "skimage-slic"}
    assert {row["m"] for row in everything} == {0.1, 1, 10}
