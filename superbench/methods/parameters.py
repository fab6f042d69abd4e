"""The types of a method's parameters, and the checks of K and M."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

# pydantic's validators on their own, which load in a fraction of the time that its models take.
from pydantic_core import SchemaValidator, ValidationError, core_schema

from superbench.edges import EDGE_NAMES, Edges, check_edges
from superbench.errors import InputError

_NO_LIMIT = 1e9


def _validated(validator: SchemaValidator, name: str, value: Any, wanted: str) -> Any:
    try:
        return validator.validate_python(
            value.item() if isinstance(value, np.generic) else value, strict=True
        )
    except ValidationError:
        raise InputError(f"{name} must be {wanted}, not {value!r}") from None


@dataclass(frozen=True)
class Parameter:
    """A method's option, of its default's type. `shared` options go to `prepare`, others to `segment`."""

    default: bool | int | float | str
    doc: str
    minimum: float = 0
    maximum: float = _NO_LIMIT
    positive: bool = False
    choices: tuple[str, ...] = ()
    shared: bool = False

    @cached_property
    def _rule(self) -> tuple[SchemaValidator, str]:
        """The validator, and what it wants in words."""
        lowest = "above 0 and up" if self.positive else f"from {self.minimum:g}"
        span, above = f"number {lowest} to {self.maximum:g}", 0 if self.positive else None
        match self.default:
            case bool():
                return SchemaValidator(core_schema.bool_schema()), "true or false"
            case str():
                return SchemaValidator(core_schema.literal_schema([*self.choices])), " or ".join(self.choices)
            case int():
                whole = core_schema.int_schema(gt=above, ge=int(self.minimum), le=int(self.maximum))
                return SchemaValidator(whole), f"a whole {span}"
        return SchemaValidator(
            core_schema.float_schema(gt=above, ge=self.minimum, le=self.maximum)
        ), f"a {span}"

    def checked(self, name: str, value: Any) -> Any:
        """The value in this parameter's type, or an error that says what it takes."""
        validator, wanted = self._rule
        return _validated(validator, name, value, wanted)

    @property
    def values(self) -> str:
        """What it takes, as the reference lists it."""
        if isinstance(self.default, bool | str):
            return ", ".join(self.choices or ("true", "false"))
        lowest = "above 0" if self.positive and self.minimum <= 0 else f"from {self.minimum:g}"
        return lowest if self.maximum >= _NO_LIMIT else f"{lowest} to {self.maximum:g}"


@dataclass(frozen=True)
class EdgeSource(Parameter):
    """Where a method's edges come from: a detector, the data set, or an array."""

    choices: tuple[str, ...] = EDGE_NAMES
    shared: bool = True

    def checked(self, name: str, value: Any) -> Edges:
        """A known name, or edges in the form that methods take."""
        return check_edges(value)


@dataclass(frozen=True)
class Reducing(Parameter):
    """Lets a method work on large images at a reduced size. The method's own functions never see it."""

    default: bool = True
    doc: str = "Work on a large image at a reduced size, where M means what it does on a small one."
    shared: bool = True


_K = SchemaValidator(core_schema.int_schema(ge=1))
# The limits keep every weighted distance inside float32.
_M = SchemaValidator(core_schema.float_schema(ge=1e-9, le=1e9))


def check_k(k: Any, pixels: float = math.inf) -> int:
    """K as an int, if an image of that many pixels has room for it."""
    count = _validated(_K, "K", k, "a whole number of at least 1")
    if count > pixels:
        raise InputError(f"K = {k} is above the image's pixel count, {pixels}")
    return count


def check_m(m: Any) -> float:
    """M as a float."""
    return _validated(_M, "M", m, "a positive number (from 1e-9 to 1e9)")
