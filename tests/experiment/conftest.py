import sys
import textwrap
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from PIL import Image

from superbench.cli import main
from superbench.experiment.naming import Names
from superbench.experiment.planning import plan

STRIPES = """\
import os, time
import numpy as np

def stripes(image, k):
    order = image.sum(axis=2, dtype=int) // 200
    return order * k + np.indices(order.shape)[1] * k // order.shape[1]

"""


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture(autouse=True)
def scenes(tmp_path, monkeypatch):
    """Every test runs in a folder of its own that holds `scenes`: three test and two validation images."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("COLUMNS", raising=False)  # pytest-xdist sets it, and names would wrap.
    random = np.random.default_rng(0)
    for index, (name, split) in enumerate(
        zip(["007", "b", "c", "v", "w"], ["test"] * 3 + ["val"] * 2, strict=True)
    ):
        rows, columns = np.indices((30, 44))
        truth = ((columns > 15 + index) + 2 * (rows + columns // 4 > 17)).astype(np.uint8)
        image = random.integers(0, 200, (4, 3))[truth] + random.integers(0, 50, (30, 44, 3))
        for kind, pixels in (("images", image), ("gt", truth)):
            Path("scenes", kind, split).mkdir(parents=True, exist_ok=True)
            Image.fromarray(pixels.astype(np.uint8)).save(Path("scenes", kind, split, f"{name}.png"))


@pytest.fixture
def cli(monkeypatch, capfd):
    """Run a command in this process. Its first argument is split at spaces."""

    def invoke(command, *words):
        monkeypatch.setattr(sys, "argv", ["superbench", *command.split(), *words])
        with pytest.raises(SystemExit) as exit:
            main()
        return Outcome(exit.value.code, *capfd.readouterr())

    return invoke


@pytest.fixture
def run(cli):
    """`run` on the scenes, into `out`."""
    return lambda options, *words: cli(f"run --dataset scenes --out out --jobs 1 {options}", *words)


@pytest.fixture
def write_method():
    """Write a user's file, in which `stripes(image, k)` is defined."""
    return lambda source, name="mine.py": Path(name).write_text(STRIPES + textwrap.dedent(source))


@pytest.fixture
def planned():
    """The plan of an experiment."""
    return lambda experiment: plan(experiment.sweeps, Names(Path("out"), []))
