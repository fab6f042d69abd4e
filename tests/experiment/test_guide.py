import os
import re
import sys
from pathlib import Path

import pytest

import superbench
from superbench.datasets import open_dataset
from superbench.experiment.specification import load_experiment
from superbench.files.labels import write_labels

DOCS = Path(__file__).parents[2] / "docs"


def test_the_commands_of_benchmark_your_method_work(cli, monkeypatch):
    pytest.importorskip("cv2.ximgproc")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    page = (DOCS / "your-method.md").read_text(encoding="utf-8")
    for name, content in re.findall(r"as `([\w.]+)`:\n\n```\w+\n(.*?)```", page, re.DOTALL):
        Path(name).write_text(content)
    sample = open_dataset("sample")
    for name in sample.ids("test"):
        write_labels(f"theirs/200/{name}.png", superbench.segment(sample.image(name), "grid", k=200))

    commands = re.findall(r"^(?: +- run: )?superbench (.*)", page, re.MULTILINE)
    printed = []
    for command in commands:
        outcome = cli(command)
        assert outcome.status == 0, (command, outcome)
        printed.append(outcome.out)
    assert any(all(name in out for name in ("Mine", "SLIC", "Squares", "Theirs")) for out in printed)
    assert "Spread↓" in printed[-1]
    assert r"\toprule" in Path("results/mine/table.tex").read_text(encoding="utf-8")


def test_the_experiment_file_of_the_manual_is_valid(planned):
    page = (DOCS / "run.md").read_text(encoding="utf-8")
    Path("study.toml").write_text(re.search(r"```toml\n(.*?)```", page, re.DOTALL)[1])
    assert planned(load_experiment(Path("study.toml"), {"dataset": "scenes", "k": 4})).tasks
