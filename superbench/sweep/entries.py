"""A method as an experiment lists it: what to run, and the values to try."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

from superbench.errors import InputError
from superbench.experiment.shorthand import parse_method
from superbench.methods import METHODS
from superbench.sweep.fields import as_list, as_text, read_k, read_m
from superbench.sweep.segmenters.base import Segmenter
from superbench.sweep.segmenters.builtin import BuiltIn
from superbench.sweep.segmenters.function import Function
from superbench.sweep.segmenters.program import Program

_RECIPE_KEYS = ("method", "command", "name", "depends", "input_format", "output_format")
_FUNCTION = re.compile(r"(.+\.py|[\w.]+):(\w+)", re.IGNORECASE)


@dataclass(frozen=True)
class Entry:
    """`recipe` holds the keys that say what to run. Its paths start from `folder`."""

    recipe: dict[str, Any]
    folder: Path
    parameters: dict[str, list[Any]]
    k: list[int] | None = None
    m: list[float] | None = None

    def combinations(self) -> Iterator[dict[str, Any]]:
        """Every choice of one value per parameter."""
        for values in product(*self.parameters.values()):
            yield dict(zip(self.parameters, values, strict=True))

    @cached_property
    def segmenter(self) -> Segmenter:
        """The method itself. A user's function is imported here, in a sandbox."""
        recipe = self.recipe
        if "command" not in recipe and recipe["method"].lower() in METHODS:
            _allow_only(recipe, "a built-in method", "method")
            return BuiltIn(recipe["method"].lower())
        if recipe.get("name") in METHODS:
            raise InputError(f"{recipe['name']} is a built-in method; choose another name")
        depends = (
            tuple(map(self._path, as_list(recipe["depends"], "depends"))) if recipe.get("depends") else ()
        )
        return self._program(depends) if "command" in recipe else self._function(depends)

    def _path(self, text: Any) -> Path:
        return (self.folder / Path(as_text(text, "a path")).expanduser()).resolve()

    def _program(self, depends: tuple[Path, ...]) -> Program:
        command = self.recipe["command"]
        try:
            words = shlex.split(command) if isinstance(command, str) else command
        except ValueError as error:
            raise InputError(f"cannot split the command {command!r}: {error}") from None
        formats = {key: self.recipe.get(key, "png").lower().lstrip(".") for key in _RECIPE_KEYS[-2:]}
        command = tuple(map(str, as_list(words, "command")))
        return Program(self.recipe["name"], command, self.folder.resolve(), depends, **formats)

    def _function(self, depends: tuple[Path, ...]) -> Function:
        if not (match := _FUNCTION.fullmatch(self.recipe["method"])):
            raise InputError(
                f"unknown method {self.recipe['method']!r}. Give FILE.py:FUNCTION, MODULE:FUNCTION or one of "
                f"{', '.join(METHODS)}; parameters follow as :NAME=VALUE"
            )
        _allow_only(self.recipe, "a function", "method", "name", "depends")
        module, function = match.groups()
        folder = self.folder.resolve()
        if module.lower().endswith(".py"):
            if not (file := self._path(module)).is_file():
                raise InputError(f"{file} does not exist")
            module, folder = file.name, file.parent
        name = self.recipe.get("name", f"{module}:{function}")
        return Function(name, module, function, folder, depends).inspected()


def _allow_only(recipe: dict[str, Any], kind: str, *keys: str) -> None:
    if others := recipe.keys() - keys:
        raise InputError(f"{recipe['method']} is {kind}, which takes no {min(others)}")


def read_entry(value: Any, folder: Path) -> Entry:
    """From text such as `slic:compactness=5,10`, or from a table whose other keys are parameters."""
    table = dict(value) if isinstance(value, dict) else {"method": value}
    for key in [key for key in table if key.lower() in (*_RECIPE_KEYS, "folder", "k", "m")]:
        table[key.lower()] = table.pop(key)
    if "method" not in table and "command" not in table and "name" in table:
        table["method"] = table.pop("name")
    if ("method" in table) == ("command" in table) or ("command" in table and "name" not in table):
        raise InputError(f"a method's table needs either `method`, or `name` and `command`: {value!r}")
    if "method" in table:
        table["method"], typed = parse_method(as_text(table["method"], "a method"))
        if twice := typed.keys() & table.keys():
            raise InputError(f"{table['method']} is given {min(twice)} twice")
        table |= typed | ({"name": ",".join(map(str, typed["name"]))} if "name" in typed else {})
    if "folder" in table:
        folder = folder / Path(as_text(table.pop("folder"), "folder")).expanduser()
    recipe = {key: table.pop(key) for key in _RECIPE_KEYS if key in table}
    recipe |= {key: as_text(recipe[key], key) for key in recipe.keys() - {"command", "depends"}}
    k = read_k(table.pop("k")) if "k" in table else None
    m = read_m(table.pop("m")) if "m" in table else None
    return Entry(recipe, folder, {name: _values(name, given) for name, given in table.items()}, k, m)


def _values(name: str, given: Any) -> list[Any]:
    values = as_list(given, name)
    if not all(isinstance(value, bool | int | float | str) for value in values):
        raise InputError(f"{name} must be a number, text, true or false, or a list of those to sweep")
    return values
