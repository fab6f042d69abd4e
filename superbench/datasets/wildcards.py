"""Shortens a list of patterns with `*`, as someone writing them by hand would."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial, reduce

from superbench.datasets.layout import Pattern

_FEW = 2  # So many patterns say more than one with a wildcard.
_MANY = 12


def shortened(patterns: Iterable[str], others: Sequence[str]) -> list[str]:
    """Fewer patterns for the same files, which match none of the `others` by a wildcard."""
    short = list({pattern.lower(): pattern for pattern in sorted(set(patterns), reverse=True)}.values())
    depth = max((pattern.count("/") for pattern in short), default=0)
    folders: list[Callable[[str], str]] = [partial(_any_folder, level) for level in reversed(range(depth))]
    # The narrowest wildcards are tried first, and the widest only on long lists.
    steps: list[tuple[list[Callable[[str], str]], int]] = [([one], _FEW) for one in [_any_number, *folders]]
    steps += [([_any_number, one], _FEW) for one in folders]
    steps += [([_any_ending], _MANY), ([_any_depth], _MANY), ([_any_ending, _any_depth], _MANY)]
    for widenings, most in steps:
        alike = defaultdict(list)
        for pattern in short:
            alike[reduce(lambda text, widen: widen(text), widenings, pattern)].append(pattern)
        short = []
        for wide, narrow in alike.items():
            fits = len(narrow) > most and not any(map(Pattern(wide).match, others))
            short += [wide] if fits else narrow
        if len(short) <= _FEW:
            break
    return sorted(short)


def _any_number(pattern: str) -> str:
    return re.sub(r"\d+", "*", pattern)


def _any_folder(level: int, pattern: str) -> str:
    parts = pattern.split("/")
    if level < len(parts) - 1 and "{" not in parts[level]:
        parts[level] = "*"
    return "/".join(parts)


def _any_ending(pattern: str) -> str:
    return re.sub(r"(\{id\}[\W_])[^/{]+(\.\w+)$", r"\1*\2", pattern)


def _any_depth(pattern: str) -> str:
    return re.sub(r"(?:(?<=\}/)|^)(?:[^/{]+/)+(?=[^/]*$)", "**/", pattern)
