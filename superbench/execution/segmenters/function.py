"""A user's Python function, `segment(image, k)`. Its module is only ever imported in a sandbox."""

import inspect
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from superbench.errors import InputError
from superbench.execution.sandbox import CallFailed, Sandbox
from superbench.execution.segmenters.base import Variant
from superbench.execution.segmenters.own import Own
from superbench.execution.stopwatch import Cost, Stopwatch
from superbench.files.pixels import Image
from superbench.methods.external.loading import Address, load_function, returned_labels
from superbench.methods.external.watching import content_digest, watcher
from superbench.methods.notation import Value
from superbench.methods.parameters import check_m


@dataclass(frozen=True)
class Findings:
    """What importing a function shows: its modules, and the keywords that it takes after the image and K."""

    modules: set[Path]
    keywords: tuple[str, ...]
    required: tuple[str, ...]
    defaults: dict[str, Value]  # Those that a row can record.
    takes_any: bool


@dataclass(frozen=True)
class Function(Own):
    """Its files are the user's modules that importing it loads."""

    address: Address
    found: Findings = field(compare=False)

    @property
    def process(self) -> Hashable:
        return self.address.folder, self.address.module or self.address

    def variant(self, m: float | None, given: dict[str, Value]) -> Variant:
        found, defaults = self.found, self.found.defaults
        if not found.takes_any and (unknown := given.keys() - found.keywords):
            known = ", ".join(found.keywords) or "none"
            raise InputError(f"there is no parameter {min(unknown)!r}; its parameters: {known}")
        if missing := set(found.required) - given.keys() - {"m"}:
            raise InputError(f"{min(missing)} has no default; add :{min(missing)}=VALUE")
        changed = {name: value for name, value in given.items() if value != defaults.get(name)}
        values = defaults | {name: _typed_like(defaults.get(name), value) for name, value in changed.items()}
        if "m" not in found.keywords:
            return self._variant(values, changed, None)
        m = m or check_m(defaults.get("m") or 1.0)
        return self._variant(values | {"m": _typed_like(defaults.get("m"), m)}, changed, m)

    def is_current(self, variant: Variant) -> bool:
        return super().is_current(variant) and bool(watched_import(self.address))

    def loaded_files(self) -> dict[str, str]:
        fresh = set() if self.version else watcher().new_files() - {path for path, _ in self.files}
        # Relative where possible, so that a project can be moved with its results.
        near = {path.relative_to(self.folder) if path.is_relative_to(self.folder) else path for path in fresh}
        return {str(path): content_digest(self.folder / path) for path in near}

    def _call(self, image: Image, k: int, variant: Variant, stopwatch: Stopwatch) -> tuple[np.ndarray, Cost]:
        function, pixels = watched_import(self.address), image.rgb.copy()  # It is free to draw on its copy.
        with watcher().watching():
            result, cost = stopwatch.once(lambda: function(pixels, k, **variant.setting.own))
        return returned_labels(result, image.shape), cost


def _typed_like(default: Value | None, value: Value) -> Value:
    """A number in its default's type where nothing is lost, since OpenCV and numba tell 2 from 2.0."""
    if default is not None and {type(default), type(value)} == {int, float} and float(value).is_integer():
        return type(default)(value)
    return value


@cache
def watched_import(address: Address) -> Callable[..., Any]:
    """The function, with a note taken of the files that importing it loads."""
    with watcher().watching(own_package=address.module.partition(".")[0]):
        return load_function(address)


def inspected[Result](inspection: Callable[[Address], Iterator[Result]], address: Address) -> Result:
    """What an inspection of a function finds, in a process of its own."""
    try:
        with Sandbox() as sandbox:
            (found,) = sandbox.call(inspection, address)
    except CallFailed as failure:
        raise InputError(f"cannot load {address}: {failure}") from None
    return found


def inspect_method(address: Address) -> Iterator[Findings]:
    """An inspection of a method's function."""
    signature = inspect.signature(watched_import(address))
    try:
        leading = signature.bind_partial("image", "k").arguments
    except TypeError:
        raise InputError(f"it must take an image and K, as in {address.function}(image, k)") from None
    rest = [parameter for name, parameter in signature.parameters.items() if name not in leading]
    keywords = {
        one.name: one.default for one in rest if one.kind in (one.POSITIONAL_OR_KEYWORD, one.KEYWORD_ONLY)
    }
    yield Findings(
        watcher().modules,
        tuple(keywords),
        required=tuple(name for name, value in keywords.items() if value is inspect.Parameter.empty),
        defaults={name: value for name, value in keywords.items() if type(value) in (bool, int, float, str)},
        takes_any=any(one.kind == one.VAR_KEYWORD for one in rest),
    )
