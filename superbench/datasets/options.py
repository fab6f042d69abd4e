"""The options that change how a data set is read."""

import re
from numbers import Integral

from superbench.errors import InputError


def parse_ignore(values: object) -> tuple[int | str, ...]:
    """Annotation values and `#rrggbb` colours, from one, a list, or text such as `0,255` or `none`."""
    if isinstance(values, str):
        values = [] if values.strip().lower() == "none" else re.split(r"[\s,;]+", values.strip())
    items = values if isinstance(values, list | tuple) else [values]
    return tuple(dict.fromkeys(map(_value, items)))


def _value(item: object) -> int | str:
    text = str(item).strip().lower()
    if isinstance(item, str) and re.fullmatch("#[0-9a-f]{6}", text):
        return text
    if isinstance(item, Integral | str) and re.fullmatch("-?[0-9]{1,18}", text):
        return int(text)
    raise InputError(
        f'ignore takes whole numbers such as 255, colours such as "#e0e0c0", or none, not {item!r}'
    )
