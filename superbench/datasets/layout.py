"""Finds each image's files in a copy of a data set, by patterns such as `images/{split}/{id}.jpg`."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from superbench.datasets.base import NO_SPLIT, SPLITS
from superbench.errors import InputError

_WILDCARDS = {"{id}": r"(?P<id>[^/.][^/]*?)", "{split}": f"(?P<split>{'|'.join(SPLITS)})", "*": "[^/]*"}


@dataclass
class Item:
    """One image's files. In a set of UCMs, `main` is the UCM."""

    split: str
    main: Path
    truths: list[Path] = field(default_factory=list)


@dataclass(frozen=True)
class Match:
    """A file that a pattern describes. `relative` is its name below `root`."""

    kind: str
    root: str
    relative: str
    image_id: str
    split: str


class Layout:
    """One set's patterns. They may start at any depth, as archives differ in their top folders."""

    def __init__(self, patterns: Mapping[str, str]) -> None:
        # Annotations come first, so that `{id}_mask.png` wins over `{id}.png`.
        kinds = sorted(patterns, key=lambda kind: kind != "truths")
        self._expressions = {kind: _compile(patterns[kind]) for kind in kinds}
        self._description = " and ".join(patterns.values())

    def match(self, name: str) -> Match | None:
        """What the file of that name, with forward slashes, is."""
        for kind, expression in self._expressions.items():
            if found := expression.fullmatch(name):
                split = found.groupdict().get("split", NO_SPLIT).lower()
                return Match(kind, found["root"], found["relative"], found["id"], split)
        return None

    def select(self, files: Iterable[tuple[str, Path]]) -> dict[Match, Path]:
        """The matching files among (name, path) pairs, below the one root that has most of them."""
        matches = {match: path for name, path in files if (match := self.match(name))}
        if not matches:
            raise InputError(f"it holds no files laid out as {self._description}")
        root = Counter(match.root for match in matches).most_common(1)[0][0]
        ordered = sorted(matches, key=lambda match: match.relative)
        return {match: matches[match] for match in ordered if match.root == root}


def group_by_image(files: Mapping[Match, Path]) -> dict[str, Item]:
    """Each image with its annotations, by id."""
    items: dict[str, Item] = {}
    for match, path in files.items():
        if match.kind != "truths" and items.setdefault(match.image_id, Item(match.split, path)).main != path:
            raise InputError(f"two images have the id {match.image_id!r}; one is {match.relative}")
    for match, path in files.items():
        if match.kind == "truths":
            if match.image_id not in items:
                raise InputError(f"the annotation {match.relative} has no image")
            items[match.image_id].truths.append(path)
    return items


def _compile(pattern: str) -> re.Pattern[str]:
    pieces = re.split(r"(\{id\}|\{split\}|\*)", pattern.replace("\\", "/").removeprefix("./"))
    body = "".join(_WILDCARDS.get(piece, re.escape(piece)) for piece in pieces)
    return re.compile(f"(?P<root>(?:.*/)?)(?P<relative>{body})", re.IGNORECASE)
