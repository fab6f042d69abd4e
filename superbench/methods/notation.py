"""Parameters as text, the way they are typed."""

from collections.abc import Mapping

type Value = bool | int | float | str


def format_parameters(parameters: Mapping[str, Value]) -> str:
    """The sorted `a=1:b=x` text that follows a method's name."""
    return ":".join(f"{name}={format_value(value)}" for name, value in sorted(parameters.items()))


def format_value(value: object) -> str:
    """`true`, `2` for 2.0, and text as it is."""
    if isinstance(value, bool):
        return str(value).lower()
    return repr(value).removesuffix(".0") if isinstance(value, float) else str(value)
