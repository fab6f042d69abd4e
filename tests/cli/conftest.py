import sys

import pytest
from PIL import Image

from superbench.cli import main


@pytest.fixture
def run(tmp_path, monkeypatch, capsys, photo):
    """Runs a command in a folder with in/a.png and in/deep/b.jpg, and gives its status and all it printed."""
    (tmp_path / "in/deep").mkdir(parents=True)
    for name in ("a.png", "deep/b.jpg"):
        Image.fromarray(photo).save(tmp_path / "in" / name)
    monkeypatch.chdir(tmp_path)

    def command(line):
        monkeypatch.setattr(sys, "argv", ["superbench", *line.split()])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, "".join(capsys.readouterr())

    return command
