"""A user's Python function, `segment(image, k)`. Its module is only ever imported in a sandbox."""

import inspect
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from importlib import import_module
from importlib.machinery import SourceFileLoader
from importlib.util import module_from_spec, spec_from_loader
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from superbench.errors import InputError
from superbench.methods.base import Setting
from superbench.methods.parameters import check_m
from superbench.sweep.digests import content_digest, short_digest
from superbench.sweep.sandbox import CallFailed, Sandbox
from superbench.sweep.segmenters.base import Scene, Segment, Variant
from superbench.sweep.segmenters.reach import reach_digest
from superbench.sweep.stopwatch import Cost, Stopwatch


@dataclass(frozen=True)
class _Findings:
    """What importing a function shows: its identity, and the keywords that it takes after the image and K."""

    identity: str = ""
    keywords: tuple[str, ...] = ()
    required: tuple[str, ...] = ()
    defaults: dict[str, Any] = field(default_factory=dict)  # Those that a row can record.
    takes_any: bool = False


@dataclass(frozen=True)
class Function:
    """A `Segmenter`. `module` is a dotted name, or the name of a file in `imports_from`."""

    name: str
    module: str
    function: str
    imports_from: Path
    depends: tuple[Path, ...]
    found: _Findings = field(default=_Findings(), compare=False)

    @property
    def title(self) -> str:
        return self.name

    def inspected(self) -> Function:
        """The same, ready to plan with."""
        try:
            with Sandbox() as sandbox:
                (found,) = sandbox.call(_inspect, self)
        except CallFailed as failure:
            raise InputError(f"cannot load {self.module}:{self.function}: {failure}") from None
        return replace(self, found=found)

    def variant(self, m: float | None, given: dict[str, Any]) -> Variant:
        found, defaults = self.found, self.found.defaults
        if not found.takes_any and (unknown := given.keys() - found.keywords):
            known = ", ".join(found.keywords) or "none"
            raise InputError(f"there is no parameter {min(unknown)!r}; its parameters: {known}")
        if missing := set(found.required) - given.keys() - {"m"}:
            raise InputError(f"{min(missing)} has no default; add :{min(missing)}=VALUE")
        changed = {name: value for name, value in given.items() if value != defaults.get(name)}
        own = defaults | {name: _typed_like(defaults.get(name), value) for name, value in changed.items()}
        if "m" not in found.keywords:
            return Variant(Setting({}, own), found.identity, changed)
        m = m or check_m(defaults.get("m") or 1.0)
        own["m"] = _typed_like(defaults.get("m"), m)
        return Variant(Setting({}, own), found.identity, changed, m, "m")

    def identity_here(self, setting: Setting) -> str:
        return _load(self)[1]

    def start(self, scene: Scene, shared: dict[str, Any], stopwatch: Stopwatch) -> Segment:
        function, _ = _load(self)

        def segment(k: int, setting: Setting) -> tuple[np.ndarray, Cost]:
            # Each call gets a copy, which it is free to draw on.
            result, cost = stopwatch.warm(self, lambda: function(scene.pixels.copy(), k, **setting.own))
            return _as_array(result), cost

        return segment


def _typed_like(default: Any, value: Any) -> Any:
    """A number in its default's type where nothing is lost, since OpenCV and numba tell 2 from 2.0."""
    if {type(default), type(value)} == {int, float} and float(value).is_integer():
        return type(default)(value)
    return value


def _as_array(result: Any) -> np.ndarray:
    if not hasattr(result, "__array__") and not isinstance(result, list):
        raise InputError(f"the function must return a label array, not {type(result).__name__}")
    labels = np.asarray(result)
    whole_floats = (
        labels.dtype.kind == "f" and np.isfinite(labels).all() and (labels == np.rint(labels)).all()
    )
    return labels.astype(np.int64) if whole_floats else labels


@cache
def _import(name: str, folder: Path) -> ModuleType:
    # Python takes a cached module for current if it was edited within a second and kept its size.
    sys.dont_write_bytecode = True
    sys.path.insert(0, str(folder))
    if not name.lower().endswith(".py"):
        return import_module(name)
    # The prefix lets a file be called like a library.
    loader = SourceFileLoader(f"user_{name[:-3].replace('.', '_')}", str(folder / name))
    spec = spec_from_loader(loader.name, loader)
    assert spec
    module = sys.modules[loader.name] = module_from_spec(spec)
    loader.exec_module(module)
    return module


@cache
def _load(recipe: Function) -> tuple[Callable[..., Any], str]:
    module = _import(recipe.module, recipe.imports_from)
    function = getattr(module, recipe.function, None)
    if not callable(function):
        raise InputError(f"{recipe.module} has no function {recipe.function!r}")
    code = reach_digest(module.__name__, recipe.function)
    return function, short_digest(code, *map(content_digest, recipe.depends))


def _inspect(recipe: Function) -> Iterator[_Findings]:
    function, identity = _load(recipe)
    signature = inspect.signature(function)
    try:
        leading = signature.bind_partial("image", "k").arguments
    except TypeError:
        raise InputError(f"it must take an image and K, as in {recipe.function}(image, k)") from None
    rest = [parameter for name, parameter in signature.parameters.items() if name not in leading]
    keywords = {
        one.name: one.default for one in rest if one.kind in (one.POSITIONAL_OR_KEYWORD, one.KEYWORD_ONLY)
    }
    yield _Findings(
        identity,
        tuple(keywords),
        required=tuple(name for name, value in keywords.items() if value is inspect.Parameter.empty),
        defaults={name: value for name, value in keywords.items() if type(value) in (bool, int, float, str)},
        takes_any=any(one.kind == one.VAR_KEYWORD for one in rest),
    )
