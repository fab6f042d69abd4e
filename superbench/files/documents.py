"""Reads the TOML files that users write, and checks their tables against pydantic models."""

import tomllib
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from superbench.errors import InputError
from superbench.files.reading import reading

_LARGEST_FILE = 2**22
_EXPECTED = {"string_type": "some text in quotes", "list_type": "a list", "tuple_type": "a list"}


def read_toml(path: Path) -> dict[str, Any]:
    """The file's tables and values. Errors name the file."""
    with reading(path):
        if not path.is_file():
            raise InputError("there is no such file")
        if path.stat().st_size > _LARGEST_FILE:
            raise InputError("is above the limit of 4 MiB for a TOML file")
        try:
            return tomllib.loads(path.read_text(encoding="utf-8-sig"))
        except UnicodeDecodeError:
            raise InputError("is not UTF-8 text; save it with that encoding") from None
        except tomllib.TOMLDecodeError as error:
            raise InputError(f"is not valid TOML: {error}") from None


class Written(BaseModel):
    """A table that a user wrote. Keys ignore letter case, `-` for `_`, and singular for plural."""

    model_config = ConfigDict(frozen=True, arbitrary_types_allowed=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _with_known_keys(cls, table: object) -> dict[str, object]:
        if not isinstance(table, dict):
            raise ValueError(f"expected a table of keys and values, not {table!r}")
        keys = [field.alias or name for name, field in cls.model_fields.items()]
        known = {key.removesuffix("s"): key for key in keys} | {key: key for key in keys}
        values = {}
        for written, value in table.items():
            plain = str(written).lower().replace("-", "_")
            key = known.get(plain) or known.get(plain.removesuffix("s"))
            if key is None:
                close = get_close_matches(plain, keys, 1)
                hint = f"did you mean {close[0]}?" if close else f"the keys here: {', '.join(keys)}"
                raise ValueError(f"unknown key {written!r}; {hint}")
            if key in values:
                raise ValueError(f"{key} is given twice")
            values[key] = value
        return values


def validated[Model: BaseModel](model: type[Model], data: object, context: object = None) -> Model:
    """`data` as that model, or an InputError of one line about its first fault.

    An InputError from a validator passes as it is. Any other fault is preceded by its place, as in
    `sweep 2: unknown key 'x'`.
    """
    try:
        return model.model_validate(data, context=context)
    except ValidationError as errors:
        fault = errors.errors()[0]
    cause = fault.get("ctx", {}).get("error")
    if isinstance(cause, InputError):
        raise cause
    steps = (f" {step + 1}" if isinstance(step, int) else f": {step}" for step in fault["loc"])
    place = "".join(steps).removeprefix(": ")
    if cause:
        raise InputError(f"{place}: {cause}" if place else str(cause))
    if fault["type"] == "missing":
        raise InputError(f"{place} is missing")
    demand = fault["msg"].partition(" should ")[2] or f"be valid ({fault['msg']})"
    if fault["type"] in _EXPECTED:
        demand = f"be {_EXPECTED[fault['type']]}"
    raise InputError(f"{place} must {demand}, not {fault['input']!r}")
