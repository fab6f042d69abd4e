"""A method as an experiment lists it: what to run, and the values to try."""

from collections.abc import Container
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import AfterValidator, BaseModel, ConfigDict, StrictBool, model_validator

from superbench.errors import InputError
from superbench.execution.segmenters.base import Segmenter
from superbench.execution.segmenters.builtin import BuiltIn
from superbench.execution.segmenters.function import Function, inspected
from superbench.execution.segmenters.own import Files, digested, named_files
from superbench.execution.segmenters.program import Program
from superbench.experiment.fields import Count, Ks, Listed, Ms, Place, Text, as_list, concerning
from superbench.experiment.shorthand import parse_method
from superbench.files.documents import validated
from superbench.methods import METHODS
from superbench.methods.external.command import Command, split_command
from superbench.methods.external.handover import hand_over
from superbench.methods.external.inspection import inspect_method
from superbench.methods.external.loading import Address, find_address
from superbench.methods.notation import Value

_Format = Annotated[Text, AfterValidator(lambda text: text.lower().lstrip("."))]


class _Options(BaseModel):
    """Keys of a user's method."""

    model_config = ConfigDict(coerce_numbers_to_str=True, defer_build=True)

    version: str = ""
    connect: StrictBool = False
    workers: Count | None = None


class Loaded(NamedTuple):
    """A method, with the values to try for each parameter."""

    segmenter: Segmenter
    parameters: dict[str, list[Value]]
    connect: bool = False


class Entry(BaseModel):
    """From text such as `slic:compactness=5,10`, a function, or a table whose other keys are parameters."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, defer_build=True)

    method: Any = None  # Text, or a function.
    command: Annotated[list[str], Listed] | None = None
    name: Text | None = None
    folder: Place  # Where its paths start.
    depends: Annotated[list[Path], Listed] = []
    input_format: _Format = "png"
    output_format: _Format = "png"
    k: Ks | None = None
    m: Ms | None = None
    parameters: dict[str, list[Value]]

    @model_validator(mode="before")
    @classmethod
    def _sorted_into_fields(cls, value: Any) -> dict[str, Any]:
        keys = cls.model_fields.keys() - {"parameters"}
        written = value if isinstance(value, dict) else {"method": value}
        table = {key.lower() if key.lower() in keys else key: item for key, item in written.items()}
        if not {"method", "command"} & table.keys() and "name" in table:
            table["method"] = table.pop("name")
        if ("method" in table) == ("command" in table) or ("command" in table and "name" not in table):
            raise InputError(f"a method's table needs either `method`, or `name` and `command`: {value!r}")
        if isinstance(table.get("command"), str):
            table["command"] = split_command(table["command"])
        if isinstance(table.get("method"), str):
            table["method"], typed = parse_method(table["method"])
            if twice := typed.keys() & table.keys():
                raise InputError(f"{table['method']} is given {min(twice)} twice")
            table |= typed | ({"name": ",".join(map(str, typed["name"]))} if "name" in typed else {})
        elif "method" in table and not callable(table["method"]):
            raise InputError(f"a method must be some text in quotes, not {table['method']!r}")
        if table.get("depends") == []:
            del table["depends"]
        parameters = {name: _values(name, table.pop(name)) for name in list(table) if name not in keys}
        return {"folder": ".", **table, "parameters": parameters}

    @property
    def is_built_in(self) -> bool:
        """Whether it names a method of the registry."""
        return isinstance(self.method, str) and self.method.lower() in METHODS

    @cached_property
    def _handed_over(self) -> tuple[Address, str]:
        if callable(self.method):
            return hand_over(self.method)
        address = find_address(self.method, self.folder)
        return address, address.function

    @property
    def default_name(self) -> str:
        """What results call it, unless they hold another method of that name."""
        if self.is_built_in:
            return self.method.lower()
        installed = isinstance(self.method, str) and ":" not in self.method
        name = self.name or (self.method if installed else str(self._handed_over[0]))
        if self.name in METHODS:
            raise InputError(f"{name} is a built-in method; choose another name")
        return f"{name}-function" if name in METHODS else name

    @property
    def file(self) -> Path | None:
        """The file after which it is named."""
        return None if self.name or self.is_built_in else self._handed_over[0].file

    def load(self, name: str) -> Loaded:
        """The method itself. A function is imported, in a sandbox."""
        if self.is_built_in:
            self._allow_only("a built-in method")
            return Loaded(BuiltIn.named(name), self.parameters)
        return self._program(name) if self.command else self._function(name)

    def _allow_only(self, kind: str, *keys: str) -> None:
        if others := self.model_fields_set - {"method", "folder", "k", "m", "parameters", *keys}:
            raise InputError(f"{self.method} is {kind}, which takes no {min(others)}")

    def _files(self, *own: Path) -> Files:
        listed = [(self.folder / path.expanduser()).resolve() for path in self.depends]
        if absent := [path for path in listed if not path.exists()]:
            raise InputError(f"{absent[0]} does not exist")
        return digested([*own, *listed])

    def _program(self, name: str) -> Loaded:
        words, folder = tuple(self.command or ()), self.folder.resolve()
        with concerning(name):
            command = Command(words, folder, self.input_format, self.output_format)
            files = self._files(command.executable, *named_files(words[1:], folder))
        text = repr((words, self.input_format, self.output_format))
        options, parameters = self._split(command.parameters)
        program = Program(name, name, folder, options.version, text, files, command, workers=options.workers)
        return Loaded(program, parameters, options.connect)

    def _function(self, name: str) -> Loaded:
        self._allow_only("a function", "name", "depends")
        address, text = self._handed_over
        found = inspected(inspect_method, address)
        signature, files = found.signature, self._files(*found.modules, *filter(None, [address.file]))
        options, parameters = self._split(
            self.parameters if signature.takes_any else signature.keywords, workers=found.workers
        )
        function = Function(
            name, name, Path.cwd(), options.version, text, files, address, signature, workers=options.workers
        )
        return Loaded(function, parameters, options.connect)

    def _split(self, taken: Container[str], **declared: object) -> tuple[_Options, dict[str, list[Value]]]:
        """The options and the parameters. A key that the method itself takes is a parameter."""
        keys = [key for key in _Options.model_fields if key in self.parameters and key not in taken]
        given = {key: values[0] if len(values := self.parameters[key]) == 1 else values for key in keys}
        parameters = {name: values for name, values in self.parameters.items() if name not in keys}
        return validated(_Options, declared | given), parameters


def _values(name: str, given: Any) -> list[Value]:
    values = [value.item() if isinstance(value, np.generic) else value for value in as_list(given, name)]
    if not all(isinstance(value, bool | int | float | str) for value in values):
        raise InputError(f"{name} must be a number, text, true or false, or a list of those to sweep")
    return values
