"""Digests of our own modules, so that neither compiled code nor results are ever served stale."""

import hashlib
import re
from functools import cache
from pathlib import Path

_ROOT = Path(__file__).parent.parent
_IMPORT = re.compile(r"^from (superbench\.[\w.]+) import (\([^)]*\)|.*)", re.MULTILINE)


def _source_path(module: str) -> Path | None:
    stem = _ROOT.joinpath(*module.split("."))
    return next((path for path in (stem.with_suffix(".py"), stem / "__init__.py") if path.is_file()), None)


@cache
def _read(module: str) -> tuple[bytes, frozenset[str]]:
    """The digest of one module with its data files, and the names that it imports from the package."""
    path = _source_path(module)
    if path is None:
        return b"", frozenset()
    source = path.read_text(encoding="utf-8")
    digest = hashlib.sha256(source.encode())
    for data_file in sorted(set(path.parent.glob(f"{path.stem}.*")) - {path}):
        digest.update(data_file.read_bytes())
    imported = set()
    for parent, names in _IMPORT.findall(source):
        imported |= {parent} | {f"{parent}.{name}" for name in re.findall(r"\w+", names)}
    return digest.digest(), frozenset(imported)


@cache
def module_digest(*modules: str) -> str:
    """A digest of the modules, of all they import from the package, and of their weights.

    It follows top-level `from superbench.… import …` lines. Weights are the files beside a module
    that share its stem, such as `se.npz` beside `se.py`.
    """
    reached: set[str] = set()
    waiting = set(modules)
    while waiting:
        module = waiting.pop()
        reached.add(module)
        waiting |= _read(module)[1] - reached
    return hashlib.sha256(b"".join(_read(module)[0] for module in sorted(reached))).hexdigest()[:16]
