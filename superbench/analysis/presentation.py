"""What tables and figures call each method, and the order that they show them in."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from superbench.analysis.selection import names_variant, spec
from superbench.errors import InputError
from superbench.methods import METHODS

_RANK = {name: rank for rank, name in enumerate(METHODS)}
_TIME = dict.fromkeys(("ms", "time"), "seconds")


class Contender(NamedTuple):
    """A method with one choice of parameters: one curve in a figure. `alias` is the user's name for it."""

    method: str
    params: str
    title: str
    alias: str = ""
    highlighted: bool = False

    @property
    def spec(self) -> str:
        return spec(self.method, self.params)

    @property
    def label(self) -> str:
        return self.alias or (
            f"{self.title} ({self.params.replace(':', ', ')})" if self.params else self.title
        )


@dataclass(frozen=True)
class Presentation:
    """The options --columns, --order, --label and --highlight, as they were typed."""

    columns: Sequence[str] = ()
    order: Sequence[str] = ()
    labels: Sequence[str] = ()
    highlight: Sequence[str] = ()


class Lineup:
    """The contenders of some results, named, highlighted and ordered as a presentation asks.

    `found` holds the method, parameters and title of each, and the source that it came from.
    `metrics` are the names that --order may hold in place of methods.
    """

    def __init__(
        self,
        found: Iterable[tuple[str, str, str, str]],
        presentation: Presentation,
        metrics: Iterable[str] = (),
    ) -> None:
        found = list(found)
        titles = _distinct_titles({method: title for method, _, title, _ in found})
        self._sources = {(method, params): source for method, params, _, source in found}
        self.contenders = {
            key: Contender(*key, titles[key[0]]) for key in sorted(self._sources, key=_usual_order)
        }
        for keys, label in [self._labelled(text) for text in presentation.labels]:
            for key in keys:
                self.contenders[key] = self.contenders[key]._replace(
                    title=label, alias=label * (len(keys) == 1)
                )
        order = presentation.order
        self.sorted_by = {name.lower(): name for name in metrics}.get(",".join(order).lower(), "")
        first = [key for text in (() if self.sorted_by else order) for key in self._named(text, "--order")]
        self.places = {key: place for place, key in enumerate(dict.fromkeys([*first, *self.contenders]))}
        for key in [key for text in presentation.highlight for key in self._named(text, "--highlight")]:
            self.contenders[key] = self.contenders[key]._replace(highlighted=True)
        uses = Counter(contender.label for contender in self.contenders.values())
        if presentation.labels and (twice := [label for label, count in uses.items() if count > 1]):
            raise InputError(f"--label would give two rows the name {twice[0]!r}")

    def one(self, text: str, option: str) -> Contender:
        """The one contender that an option names. A method's name stands for its defaults first."""
        keys = self._named(text, option)
        keys = [key for key in keys if len(keys) > 1 and not key[1]] or keys
        if len(keys) > 1:
            raise InputError(f"{option} {text} must name one of: {', '.join(spec(*key) for key in keys)}")
        return self.contenders[keys[0]]

    def _matches(self, text: str) -> list[tuple[str, str]]:
        """By the closest kind of name: as typed for `run`, the title, the file or function, or the source."""
        word = text.strip().lower()
        tests = (
            lambda one: text == one.method or names_variant(text, one.method, one.params),
            lambda one: word in (one.method.lower(), one.title.lower(), one.label.lower()),
            lambda one: word in _short_names(one.method),
            lambda one: word in _short_names(self._sources[one.method, one.params]),
        )
        matches = ([key for key, one in self.contenders.items() if test(one)] for test in tests)
        return next(filter(None, matches), []) if word else []

    def _named(self, text: str, option: str) -> list[tuple[str, str]]:
        if keys := self._matches(text):
            return keys
        known = ", ".join(spec(*key) for key in self.contenders)
        raise InputError(f"{option} {text} names no method; the rows have: {known}")

    def _labelled(self, text: str) -> tuple[list[tuple[str, str]], str]:
        """Both sides of NAME=LABEL may hold `=`. The longest name that exists is meant."""
        splits = [(text[: sign.start()], text[sign.end() :].strip()) for sign in re.finditer("=", text)]
        if not splits or not splits[-1][1]:
            raise InputError(f"--label takes NAME=LABEL, such as mine=Ours, not {text!r}")
        name, label = next((split for split in reversed(splits) if self._matches(split[0])), splits[-1])
        keys = self._named(name, "--label")
        if len(methods := dict.fromkeys(method for method, _ in keys)) > 1:
            raise InputError(f"--label {name} must name one of: {', '.join(methods)}")
        return keys, label


def chosen_columns(wanted: Sequence[str], known: Sequence[str]) -> list[str]:
    """The columns that --columns names, in any letter case."""
    names = _TIME | {name.lower(): name for name in known} | {name: name for name in known}
    if unknown := [text for text in wanted if text.lower() not in names]:
        choices = ", ".join("ms" if name == "seconds" else name for name in known)
        raise InputError(f"--columns has no {unknown[0]!r}; the results have: {choices}")
    return list(dict.fromkeys(names.get(text) or names[text.lower()] for text in wanted))


def _short_names(name: str) -> set[str]:
    """For `lab/mine.py:segment`: itself, `lab/mine.py`, `mine.py`, `mine` and `segment`."""
    name = name.lower().rstrip("/\\")
    path, _, function = name.rpartition(":")
    file = re.split(r"[/\\]", path or name)[-1]
    return {name, path, file, file.rpartition(".")[0], function}


def _distinct_titles(titles: Mapping[str, str]) -> dict[str, str]:
    """Methods that share a title go by their names."""
    uses = Counter(titles.values())
    return {method: title if title and uses[title] == 1 else method for method, title in titles.items()}


def _usual_order(key: tuple[str, str]) -> tuple[object, ...]:
    """Users' methods, then ours as the registry lists them; numbers in parameters sort by value."""
    method, params = key
    pairs = (part.partition("=") for part in params.split(":"))
    return _RANK.get(method, -1), method, [(name, _as_number(value), value) for name, _, value in pairs]


def _as_number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.inf
