"""Checks the values of an experiment, whether they come from a file or from the command line."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from difflib import get_close_matches
from typing import Any

from superbench.errors import InputError
from superbench.experiment.shorthand import parse_values
from superbench.methods.parameters import Parameter, check_k, check_m
from superbench.metrics import get_protocol
from superbench.sweep.degradations import check_degradation


@contextmanager
def concerning(subject: object) -> Iterator[None]:
    """Say what the errors raised inside are about."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{subject}: {error}") from None


def read_table(table: Any, readers: Mapping[str, Callable[[Any], Any]]) -> dict[str, Any]:
    """Each value through its key's reader. Keys ignore letter case, `-` for `_`, and singular for plural."""
    if not isinstance(table, dict):
        raise InputError(f"expected a table of keys and values, not {table!r}")
    known = {key.removesuffix("s"): key for key in readers}
    values = {}
    for written, value in table.items():
        key = known.get(written.lower().replace("-", "_").removesuffix("s"))
        if key is None:
            close = get_close_matches(written.lower(), readers, 1)
            hint = f"did you mean {close[0]}?" if close else f"the keys here: {', '.join(readers)}"
            raise InputError(f"unknown key {written!r}; {hint}")
        if key in values:
            raise InputError(f"{key} is given twice")
        values[key] = readers[key](value)
    return values


def as_list(value: Any, name: str) -> list[Any]:
    """One value or several."""
    if value == []:
        raise InputError(f"{name} must have at least one value")
    return value if isinstance(value, list) else [value]


def as_text(value: Any, name: str) -> str:
    """Text that is not blank."""
    if not isinstance(value, str) or not value.strip():
        raise InputError(f"{name} must be some text in quotes, not {value!r}")
    return value.strip()


def as_count(value: Any, name: str) -> int:
    """A whole number from 1."""
    number = int(value) if isinstance(value, str) and value.isdecimal() else value
    return Parameter(1, "", minimum=1).checked(name, number)


def _spelled_out(value: Any, name: str) -> list[Any]:
    """A list in which text such as `100:300:100` stands for its values."""
    groups = [parse_values(item, name) if isinstance(item, str) else [item] for item in as_list(value, name)]
    return [item for group in groups for item in group]


def read_k(value: Any) -> list[int]:
    """The requested counts."""
    return [check_k(k) for k in _spelled_out(value, "K")]


def read_m(value: Any) -> list[float]:
    """The values of M."""
    return [check_m(m) for m in _spelled_out(value, "M")]


def read_protocols(value: Any) -> list[str]:
    """The protocols' names."""
    names = [str(name).lower() for name in _spelled_out(value, "protocol")]
    for name in names:
        get_protocol(name)
    return names


def read_degradations(value: Any) -> list[tuple[str, float]]:
    """The clean image, then each kind and level in `{blur = [1, 2]}` or `blur=1,2`."""
    pairs: list[tuple[str, Any]] = []
    for item in as_list(value, "degrade"):
        if isinstance(item, dict):
            pairs += item.items()
        elif "=" in str(item):
            pairs.append(str(item).partition("=")[::2])
        else:
            raise InputError(f"write a degradation as KIND=LEVELS, such as gaussian=0.02,0.05, not {item!r}")
    return [("", 0.0)] + [
        check_degradation(kind.strip().lower().replace("_", "-"), level)
        for kind, levels in pairs
        for level in _spelled_out(levels, kind)
    ]
