"""The disk cache of compiled code, which rests on numba's internals."""

import importlib
import os
import subprocess
import sys

import pytest

SOURCES = {
    "__init__": "",
    "constants": "import numpy as np\nTABLE = np.zeros(2000, int)\nSTEP = 10\n",
    "callee": """
from superbench.kernels.jit import helper
from .constants import TABLE

@helper
def first(scale=1):
    return (TABLE[1000] + 1) * scale
""",
    "main": """
from superbench.kernels.jit import kernel
from . import constants
from .callee import first as renamed

@kernel
def answer():
    return renamed() + constants.STEP
""",
}


@pytest.fixture
def package(tmp_path, monkeypatch):
    folder = tmp_path / "cached_kernels"
    folder.mkdir()
    for name, source in SOURCES.items():
        (folder / f"{name}.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    return folder


def run():
    """The answer of a newly imported kernel, and whether it came from the cache."""
    for name in [name for name in sys.modules if name.startswith("cached_kernels")]:
        del sys.modules[name]
    answer = importlib.import_module("cached_kernels.main").answer
    return answer(), bool(answer.stats.cache_hits)


def test_another_process_reuses_the_code(package):
    assert run() == (11, False)
    code = "from cached_kernels.main import answer; print(answer(), len(answer.stats.cache_hits))"
    path = os.pathsep.join(sys.path)
    assert subprocess.check_output(
        [sys.executable, "-c", code], env=os.environ | {"PYTHONPATH": path}
    ).split() == [b"11", b"1"]


@pytest.mark.parametrize(
    ("module", "old", "new", "expected"),
    [
        ("callee", "+ 1", "+ 2", (12, False)),
        ("callee", "scale=1", "scale=5", (15, False)),
        ("constants", "STEP = 10", "STEP = 20", (21, False)),
        ("constants", "STEP", "TABLE[1000] = 7\nSTEP", (18, False)),
        ("callee", "@helper", "# A comment.\n@helper", (11, True)),
    ],
)
def test_an_edit_is_seen_through_any_import(package, module, old, new, expected):
    run()
    (package / f"{module}.py").write_text(SOURCES[module].replace(old, new))
    assert run() == expected


@pytest.mark.parametrize(
    "damage",
    [lambda code: b"", lambda code: code[:999], lambda code: code[:999] + b"\xff\0\xff" + code[1002:]],
)
def test_a_damaged_file_is_compiled_again(package, damage):
    run()
    (file,) = package.parent.glob("cache/*/*")
    file.write_bytes(damage(file.read_bytes()))
    assert [run(), run()] == [(11, False), (11, True)]


def test_a_cache_that_cannot_be_written_stops_nothing(package):
    (package.parent / "cache").write_text("a file, not a folder")
    assert [run(), run()] == [(11, False), (11, False)]
