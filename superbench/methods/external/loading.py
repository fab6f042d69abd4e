"""Finds and imports a user's function."""

import pickle
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from importlib.machinery import SourceFileLoader
from importlib.metadata import entry_points
from importlib.util import module_from_spec, spec_from_loader
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from superbench.errors import InputError
from superbench.files.labels import as_labels
from superbench.methods import METHODS

_ADDRESS = re.compile(r"(.+\.py|[\w.]+):(\w+)", re.IGNORECASE)


@dataclass(frozen=True)
class Address:
    """Where a function is. `module` is a dotted name or the name of a file, and is looked for in `folder`.

    A function that was handed over in Python has no module, and travels `pickled`.
    """

    module: str
    function: str
    folder: Path
    pickled: bytes = field(default=b"", repr=False)

    @classmethod
    def parse(cls, text: str, folder: Path) -> Address | None:
        """From `FILE.py:FUNCTION` or `MODULE:FUNCTION`. Any other text gives None."""
        if not (match := _ADDRESS.fullmatch(text)):
            return None
        if not match[1].lower().endswith(".py"):
            return cls(match[1], match[2], folder.resolve())
        file = (folder / Path(match[1]).expanduser()).resolve()
        return cls(file.name, match[2], file.parent)

    @property
    def file(self) -> Path | None:
        """The file, if the function was named by one."""
        return self.folder / self.module if self.module.lower().endswith(".py") else None

    def __str__(self) -> str:
        return f"{self.module}:{self.function}" if self.module else self.function


def installed(kind: str) -> dict[str, Address]:
    """The `methods` or `metrics` that installed packages add through their entry points."""
    found = entry_points(group=f"superbench.{kind}")
    return {one.name: Address(one.module, one.attr, Path(sys.prefix)) for one in found}


def find_address(text: str, folder: Path, kind: str = "methods") -> Address:
    """That of `FILE.py:FUNCTION`, of `MODULE:FUNCTION`, or of an installed method or metric."""
    if address := Address.parse(text, folder) or installed(kind).get(text):
        return address
    names = ", ".join([*METHODS, *installed(kind)] if kind == "methods" else installed(kind))
    raise InputError(
        f"unknown {kind[:-1]} {text!r}. Give FILE.py:FUNCTION or MODULE:FUNCTION"
        + f", or one of {names}" * bool(names)
        + "; parameters follow as :NAME=VALUE" * (kind == "methods")
    )


@cache
def load_function(address: Address) -> Callable[..., Any]:
    """Import the function, which runs the user's code in this process."""
    # Python takes a cached module for current if it was edited within a second and kept its size.
    sys.dont_write_bytecode = True
    if str(address.folder) not in sys.path[:1]:
        sys.path.insert(0, str(address.folder))
    if address.pickled:
        return pickle.loads(address.pickled)
    module = _import_file(address.file) if address.file else import_module(address.module)
    function = getattr(module, address.function, None)
    if not callable(function):
        raise InputError(f"{address.module} has no function {address.function!r}")
    return function


@cache
def _import_file(file: Path) -> ModuleType:
    if not file.is_file():
        raise InputError(f"{file} does not exist")
    # The prefix lets a file be called like a library.
    loader = SourceFileLoader(f"user_{file.stem.replace('.', '_')}", str(file))
    spec = spec_from_loader(loader.name, loader)
    assert spec
    module = sys.modules[loader.name] = module_from_spec(spec)
    loader.exec_module(module)
    return module


def returned_labels(result: Any, shape: tuple[int, int]) -> np.ndarray:
    """What a user's function returned, as a label map of the image's shape."""
    if not hasattr(result, "__array__") and not isinstance(result, list):
        raise InputError(f"the function must return a label array, not {type(result).__name__}")
    labels = as_labels(result, "the labels")
    if labels.shape != shape:
        raise InputError(f"the labels have shape {labels.shape}, but the image has {shape}")
    return labels
