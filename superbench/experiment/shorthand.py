"""Reads the short forms in which users give methods and lists of values."""

import re
from contextlib import suppress
from decimal import Decimal
from typing import Any

from superbench.errors import InputError

_NEXT_PARAMETER = re.compile(r"[:,]\s*([A-Za-z_][\w-]*)\s*=")
_NUMBER = r"\s*(-?\d*\.?\d+)\s*"
_RANGE = re.compile(f"{_NUMBER}:{_NUMBER}(?::{_NUMBER})?")
_LONGEST_RANGE = 10_000


def parse_method(text: str) -> tuple[str, dict[str, list[Any]]]:
    """Split `slic:compactness=5,10:iterations=4` into the name and each parameter's values."""
    name, *rest = _NEXT_PARAMETER.split(text.strip())
    parameters: dict[str, list[Any]] = {}
    for parameter, values in zip(rest[::2], rest[1::2], strict=True):
        parameter = parameter.replace("-", "_")
        if parameter in parameters:
            raise InputError(f"{text!r} gives {parameter} twice; list its values as {parameter}=1,2")
        parameters[parameter] = parse_values(values, parameter)
    return name, parameters


def parse_values(text: str, name: str) -> list[Any]:
    """The values in `400,1200`, `100:1200:100` (both ends included) or a mix of the two."""
    items = [item.strip() for item in text.strip().rstrip(",").split(",")]
    if not all(items):
        raise InputError(f"a value of {name} is missing in {text!r}")
    return [value for item in items for value in _expand(item, name)]


def _expand(item: str, name: str) -> list[Any]:
    bounds = _RANGE.fullmatch(item)
    if not bounds:
        return [_scalar(item)]
    # Decimals make 0.1:0.3:0.1 end at exactly 0.3.
    first, last, step = (Decimal(number) for number in bounds.groups("0"))
    if step <= 0 or last < first:
        raise InputError(f"write the range of {name} as FIRST:LAST:STEP, such as 100:1200:100, not {item!r}")
    if (last - first) / step >= _LONGEST_RANGE:
        raise InputError(f"the range {item} of {name} has more than {_LONGEST_RANGE} values")
    return [_scalar(str(first + index * step)) for index in range(int((last - first) / step) + 1)]


def _scalar(text: str) -> Any:
    for number in (int, float):
        with suppress(ValueError):
            return number(text)
    return {"true": True, "false": False}.get(text.lower(), text)
