"""The types of an experiment's values, whether they come from a file, the command line or Python."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator, BeforeValidator, PlainValidator, StringConstraints, ValidationInfo

from superbench.errors import InputError
from superbench.execution.degradations import Degradation, check_degradation
from superbench.experiment.shorthand import parse_values
from superbench.methods.parameters import Parameter, check_k, check_m
from superbench.metrics import get_protocol


@contextmanager
def concerning(subject: object) -> Iterator[None]:
    """Say what the errors raised inside are about."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{subject}: {error}") from None


def as_list(value: Any, name: str) -> list[Any]:
    """One value or several."""
    values = list(value) if isinstance(value, list | tuple | range | np.ndarray) else [value]
    if not values:
        raise InputError(f"{name} must have at least one value")
    return values


def spelled_out(value: Any, name: str) -> list[Any]:
    """A list in which text such as `100:300:100` stands for its values."""
    groups = [parse_values(item, name) if isinstance(item, str) else [item] for item in as_list(value, name)]
    return [item for group in groups for item in group]


def _each(name: str, check: Callable[[Any], Any]) -> PlainValidator:
    return PlainValidator(lambda value: [check(item) for item in spelled_out(value, name)])


def _protocol(name: object) -> str:
    get_protocol(text := str(name).lower())
    return text


def _count(value: Any, info: ValidationInfo) -> int:
    number = int(value) if isinstance(value, str) and value.isdecimal() else value
    return Parameter(1, "", minimum=1).checked(str(info.field_name), number)


def _degradations(value: Any) -> list[Degradation]:
    """The clean image, then each kind and level in `{blur = [1, 2]}` or `blur=1,2`."""
    pairs: list[tuple[str, Any]] = []
    for item in as_list(value, "degrade"):
        if isinstance(item, dict):
            pairs += item.items()
        elif "=" in str(item):
            pairs.append(str(item).partition("=")[::2])
        else:
            raise InputError(f"write a degradation as KIND=LEVELS, such as gaussian=0.02,0.05, not {item!r}")
    return [Degradation()] + [
        check_degradation(kind.strip().lower().replace("_", "-"), level)
        for kind, levels in pairs
        for level in spelled_out(levels, kind)
    ]


def _seeds(value: Any) -> list[int]:
    """A range of seeds needs no step."""
    items = [
        re.sub(r"(?<![:\d])(\d+:\d+)(?![:\d])", r"\1:1", one) if isinstance(one, str) else one
        for one in as_list(value, "seeds")
    ]
    seed = Parameter(0, "", maximum=2**31 - 1)
    return list(dict.fromkeys(seed.checked("a seed", item) for item in spelled_out(items, "seeds")))


Listed = BeforeValidator(lambda value, info: as_list(value, str(info.field_name)))
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
# The context of every validation is the folder where paths start.
Place = Annotated[Path, AfterValidator(lambda path, info: info.context / path.expanduser())]
Count = Annotated[int, PlainValidator(_count)]
Ks = Annotated[list[int], _each("K", check_k)]
Ms = Annotated[list[float], _each("M", check_m)]
Protocols = Annotated[list[str], _each("protocol", _protocol)]
Degradations = Annotated[list[Degradation], PlainValidator(_degradations)]
Seeds = Annotated[list[int], PlainValidator(_seeds)]
