"""Sends a function that exists only in the caller's process, such as a notebook's, to the workers."""

import hashlib
import inspect
import io
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from types import CodeType
from typing import Any

import cloudpickle

from superbench.errors import InputError
from superbench.methods.external.loading import Address
from superbench.methods.external.watching import is_users


class _Placeless(cloudpickle.Pickler):
    """Leaves out what changes with each execution: files and lines, the order of sets, the ids of classes."""

    def persistent_id(self, value: Any) -> Any:
        if type(value) in (set, frozenset) and all(isinstance(item, str | bytes) for item in value):
            return sorted(map(repr, value))
        return None

    def reducer_override(self, value: object) -> Any:
        if isinstance(value, CodeType):
            return tuple, ((value.co_code, value.co_consts, value.co_names, value.co_varnames),)
        reduced = super().reducer_override(value)
        if isinstance(value, type) and reduced is not NotImplemented and len(reduced) > 2:  # Sent whole.
            members = {name: one for name, one in reduced[2][0].items() if name != "__firstlineno__"}
            return list, ([value.__qualname__, value.__bases__],), members
        return reduced


def hand_over(function: Callable[..., Any]) -> tuple[Address, str]:
    """The function's address, and a digest of its code and of the values that it refers to."""
    named = getattr(function, "func", function)  # Within a partial.
    name = getattr(named, "__name__", type(named).__name__)
    module = inspect.getmodule(named)
    # Sent whole, it runs as the caller holds it, even if its globals were set or its file was edited.
    if module and is_users(Path(getattr(module, "__file__", ""))):
        cloudpickle.register_pickle_by_value(module)
        try:
            with suppress(InputError):  # Workers then import the module, and load its models themselves.
                return _pickled(function, name)
        finally:
            cloudpickle.unregister_pickle_by_value(module)
    return _pickled(function, name)


def _pickled(function: Callable[..., Any], name: str) -> tuple[Address, str]:
    try:
        _Placeless(content := io.BytesIO()).dump(function)
        address = Address("", name, Path.cwd(), cloudpickle.dumps(function))
    except Exception as error:
        raise InputError(
            f"{name} cannot be sent to the workers ({error}); put it in a file, and give FILE.py:{name}"
        ) from error
    return address, hashlib.sha256(content.getvalue()).hexdigest()
