import importlib
from pathlib import Path

import pytest

from superbench.sweep.segmenters import reach

FILES = {
    "own_main.py": '''\
"""Two methods."""
import numpy as np
from own_tools import near, far
from own_package import part
SCALE = 2
TABLE = {}
TABLE["size"] = 30
STEPS = []
def register(step):
    STEPS.append(step)
@register
def smooth(): return "smooth"
def first(image, k):
    import own_late
    return near(image) * SCALE + TABLE["size"], STEPS
def second(image, k):
    return far(np.zeros(7)), part.inner()
if __name__ == "__main__":
    print("demo")
''',
    "own_tools.py": "def near(x): return deep(x)\ndef deep(x): return x + 11\ndef far(x): return x - 12\n",
    "own_late.py": "VALUE = 13\n",
    "own_package/__init__.py": "",
    "own_package/part.py": "from .core import inner\n",
    "own_package/core.py": "def inner(): return 14\n",
}


def digests(old="", new=""):
    Path("own_package").mkdir(exist_ok=True)
    for name, source in FILES.items():
        Path(name).write_text(source.replace(old, new))
    importlib.invalidate_caches()
    reach._find.cache_clear()
    reach._statements.cache_clear()
    return {name: reach.reach_digest("own_main", name) for name in ("first", "second")}


@pytest.mark.parametrize(
    ("old", "new", "affected"),
    [
        ("zeros(7)", "zeros(8)", {"second"}),
        ("SCALE = 2", "SCALE = 3", {"first"}),
        ("x + 11", "x + 1", {"first"}),
        ("x - 12", "x - 1", {"second"}),
        ("13", "1", {"first"}),
        ("14", "1", {"second"}),
        ('"smooth"', '"sharpen"', {"first"}),
        ("= 30", "= 31", {"first", "second"}),
        ("demo", "other", set()),
        ("Two methods.", "Mine.", set()),
        ("SCALE = 2", "\n# A comment.\ndef third(): pass\nSCALE  =  2", set()),
    ],
)
def test_an_edit_affects_just_the_functions_that_reach_it(monkeypatch, tmp_path, old, new, affected):
    monkeypatch.syspath_prepend(tmp_path)
    before, after = digests(), digests(old, new)
    assert {name for name in before if before[name] != after[name]} == affected
