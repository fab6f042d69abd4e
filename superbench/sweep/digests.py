"""The digests that tell whether a stored row still holds."""

from functools import cache
from importlib.metadata import version
from pathlib import Path

from superbench.datasets.base import files_digest, joint_digest
from superbench.errors import InputError
from superbench.files.listing import visible_files
from superbench.fingerprint import module_digest
from superbench.metrics import METRICS

# Those whose releases can change labels.
LIBRARIES = ("numpy", "numba", "scipy", "scikit-image", "onnxruntime")


def short_digest(*parts: object) -> str:
    """Sixteen hexadecimal digits that stand for the parts' text."""
    return joint_digest(ascii(str(part)) for part in parts)[:16]


@cache
def code_digest(*modules: str) -> str:
    """Covers modules of this package, their weights and the libraries that they run on."""
    return short_digest(module_digest(*modules), *map(version, LIBRARIES))


@cache
def scoring_digest(degraded: bool) -> str:
    """Covers the code that a row passes through outside its method."""
    metrics = [f"superbench.metrics.{metric.module}" for metric in METRICS.values()]
    return module_digest(
        "superbench.metrics.scoring", *metrics, *["superbench.sweep.degradations"] * degraded
    )


def content_digest(path: Path) -> str:
    """Covers a file, or every file in a folder apart from Python's caches and hidden files."""
    if not path.exists():
        raise InputError(f"{path} does not exist")
    if path.is_file():
        return files_digest([path])
    return files_digest(file for file in visible_files(path) if file.parent.name != "__pycache__")
