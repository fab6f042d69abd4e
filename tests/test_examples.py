"""The examples in public docstrings, and in the pages about segmenting, work as written."""

import doctest
import re
from pathlib import Path

import numpy as np
import pytest

import superbench
from superbench import overlays
from superbench.files import images, labels

PUBLIC = [
    *(getattr(superbench, name) for name in superbench.__all__),
    *(images.load_image, images.read_image, images.read_mask, labels.read_labels, labels.write_labels),
    *(overlays.boundary_overlay, overlays.mean_colour_overlay),
]


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("public", PUBLIC, ids=lambda public: public.__name__)
def test_docstring(public):
    assert "Parameters\n" in public.__doc__
    names = {"np": np, "superbench": superbench} | {other.__name__: other for other in PUBLIC}
    example = doctest.DocTestParser().get_doctest(public.__doc__, names, public.__name__, None, 0)
    outcome = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(example)
    assert outcome.attempted and not outcome.failed


@pytest.mark.parametrize("page", ["segment.md", "images.md"])
def test_page(page):
    text = (Path(__file__).parents[1] / "docs" / page).read_text(encoding="utf-8")
    blocks = re.findall(r"```python\n(.*?)```", text, re.DOTALL)
    assert blocks
    exec("\n".join(blocks), {})
