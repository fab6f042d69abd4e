"""The keywords that a user's function takes, and the values that it gets for them."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from superbench.errors import InputError
from superbench.methods.notation import Value


class Arguments(NamedTuple):
    """Every keyword's value, those given that differ from the defaults, and M if the method takes it."""

    values: dict[str, Value]
    changed: dict[str, Value]
    m: float | None


@dataclass(frozen=True)
class Signature:
    """The keywords after the image and K."""

    keywords: tuple[str, ...]
    required: tuple[str, ...]
    defaults: dict[str, Value]  # Those that a row can record.
    takes_any: bool

    @classmethod
    def of(cls, function: Callable[..., Any]) -> Signature:
        """That of a function, if it takes an image and K."""
        signature = inspect.signature(function)
        try:
            leading = signature.bind_partial("image", "k").arguments
        except TypeError:
            raise InputError("it must take an image and K, as in segment(image, k)") from None
        rest = [parameter for name, parameter in signature.parameters.items() if name not in leading]
        named = {
            one.name: one.default for one in rest if one.kind in (one.POSITIONAL_OR_KEYWORD, one.KEYWORD_ONLY)
        }
        return cls(
            tuple(named),
            required=tuple(name for name, value in named.items() if value is inspect.Parameter.empty),
            defaults={name: value for name, value in named.items() if type(value) in (bool, int, float, str)},
            takes_any=any(one.kind == one.VAR_KEYWORD for one in rest),
        )

    def arguments(self, m: float | None, given: dict[str, Value], seed: int | None = None) -> Arguments:
        """Check the given keywords and fill in the rest. An `m` of None asks for the default."""
        from superbench.methods.parameters import check_m  # It loads numba, which an inspection does without.

        defaults = self.defaults
        seeded: dict[str, Value] = {"seed": seed} if seed is not None and "seed" in self.keywords else {}
        if not self.takes_any and (unknown := given.keys() - self.keywords):
            known = ", ".join(self.keywords) or "none"
            raise InputError(f"there is no parameter {min(unknown)!r}; its parameters: {known}")
        if missing := set(self.required) - given.keys() - {"m", *seeded}:
            raise InputError(f"{min(missing)} has no default; add :{min(missing)}=VALUE")
        changed = {name: value for name, value in given.items() if value != defaults.get(name)}
        values = (
            defaults | seeded | {name: _typed_like(defaults.get(name), one) for name, one in changed.items()}
        )
        if "m" not in self.keywords:
            return Arguments(values, changed, None)
        m = m or check_m(defaults.get("m") or 1.0)
        return Arguments(values | {"m": _typed_like(defaults.get("m"), m)}, changed, m)


def _typed_like(default: Value | None, value: Value) -> Value:
    """A number in its default's type where nothing is lost, since OpenCV and numba tell 2 from 2.0."""
    if default is not None and {type(default), type(value)} == {int, float} and float(value).is_integer():
        return type(default)(value)
    return value
