"""Finds each image's files in a copy of a data set, by patterns such as `images/{split}/{id}.jpg`."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from posixpath import dirname

from superbench.errors import InputError
from superbench.files.listing import bullets
from superbench.files.naming import SPLIT_NAMES, groups, named_split

NO_SPLIT = "all"
_WILDCARDS = {
    "{id}": r"(?P<id>[^/.][^/]*?)",
    "{split}": f"(?P<split>{'|'.join(SPLIT_NAMES)})",
    "**/": "(?:[^/]+/)*",
    "*": "[^/]*",
}
# A file belongs to the first kind that matches it, so that `{id}_mask.png` wins over `{id}.png`.
_KINDS = ("exclude", "masks", "truths", "images", "ucms")
_MAIN_KINDS = ("images", "ucms")


@dataclass
class Item:
    """One image's files. In a set of UCMs, `main` is the UCM."""

    split: str
    main: Path
    truths: list[Path] = field(default_factory=list)
    mask: Path | None = None


class Pattern:
    """One pattern, which ignores letter case."""

    def __init__(self, text: str) -> None:
        self.text = text = text.replace("\\", "/").removeprefix("./")
        self.match = _compile(text).fullmatch
        self.match_at_any_depth = _compile(text, "(?P<root>(?:[^/]*/)*?)").fullmatch
        before, _, after = text.partition("{id}")
        self._around_id = before.rpartition("/")[2], after.partition("/")[0]

    def possible_ids(self, found: re.Match[str]) -> Iterator[str]:
        """Beside a `*` the id may start and end in several places. The earliest and longest comes first."""
        if "*" not in "".join(self._around_id):
            yield found["id"]
            return
        part = found.string.split("/")[found.string.count("/", 0, found.start("id"))]
        before, after = map(_compile, self._around_id)
        cuts = [0, *(word.end() for word in re.finditer(r"\d+|[^\W\d_]+|.", part))]
        stops = [stop for stop in reversed(cuts) if after.fullmatch(part, stop)]
        for start in cuts:
            if before.fullmatch(part, 0, start):
                yield from (part[start:stop] for stop in stops if stop > start)


@lru_cache(256)
def _compile(pattern: str, start: str = "") -> re.Pattern[str]:
    pieces = re.split(r"(\{id\}|\{split\}|\*\*/|\*)", pattern)
    return re.compile(start + "".join(_WILDCARDS.get(one, re.escape(one)) for one in pieces), re.IGNORECASE)


class Layout:
    """One set's patterns, by kind of file."""

    def __init__(self, patterns: Mapping[str, Sequence[str]]) -> None:
        self._patterns = [(kind, Pattern(text)) for kind in _KINDS for text in patterns.get(kind, ())]

    def kind_of(self, name: str) -> str | None:
        """What the file of that name, below the set's root, is."""
        return next((kind for kind, pattern in self._patterns if pattern.match(name)), None)

    def root_of(self, name: str) -> str | None:
        """The folders above the part of the name that a pattern describes, if one does."""
        found = (pattern.match_at_any_depth(name) for kind, pattern in self._patterns if kind != "exclude")
        return next((match["root"] for match in found if match), None)

    def below_root(self, files: Mapping[str, Path], *, verified: bool) -> dict[str, Path]:
        """The matching files, by their names below the folder at which the patterns start.

        Archives differ in their top folders, so a copy that will be `verified` starts where most files
        match. Any other starts at its top, or else at the one folder that has images.
        """
        root = ""
        if verified or not any(self.kind_of(name) in _MAIN_KINDS for name in files):
            rooted = {name: top for name in files if (top := self.root_of(name)) is not None}
            if not rooted:
                described = (pattern.text for kind, pattern in reversed(self._patterns) if kind != "exclude")
                raise InputError(f"it holds no files laid out as {' and '.join(described)}")
            with_images = {
                root for name, root in rooted.items() if self.kind_of(name[len(root) :]) == "images"
            }
            if len(with_images) > 1 and not verified:
                raise InputError(
                    "the images pattern fits in several folders; start the patterns with one of them, or "
                    f"with **/ for all:{bullets(sorted(with_images))}"
                )
            tops = rooted.values() if verified or not with_images else with_images
            root = Counter(tops).most_common()[0][0]
        below = ((name[len(root) :], path) for name, path in files.items() if name.startswith(root))
        return {name: path for name, path in below if self.kind_of(name) not in (None, "exclude")}

    def pair(self, files: Mapping[str, Path]) -> dict[str, Item]:
        """Each image with its annotations and mask, by id. The names are those below the root."""
        matches: dict[str, dict[str, list[tuple[Pattern, re.Match[str]]]]] = defaultdict(dict)
        for name in files:
            own = self.kind_of(name)
            fitting = ((pattern, pattern.match(name)) for kind, pattern in self._patterns if kind == own)
            matches[own or ""][name] = [(pattern, found) for pattern, found in fitting if found]
        for kind, pattern in reversed(self._patterns):
            if kind != "exclude" and not matches[kind]:
                raise InputError(f"no file matches the {kind} pattern, {pattern.text}")
        # Where two patterns fit an image, the one that spells out more of its name gives the id.
        images = {
            name: min((found for _, found in fits), key=lambda found: len(found["id"]))
            for kind in _MAIN_KINDS
            for name, fits in matches[kind].items()
        }
        items = {name: Item(_split(found), files[name]) for name, found in images.items()}
        owners = Owners({name: found["id"] for name, found in images.items()})
        ids = _unique_ids(owners.ids)
        strays = []
        for kind in ("truths", "masks"):
            for name, fits in matches[kind].items():
                keys = [key for pattern, found in fits for key in pattern.possible_ids(found)]
                match owners.of(name, sorted(keys, key=len, reverse=True) if len(fits) > 1 else keys):
                    case [owner] if kind == "truths":
                        items[owner].truths.append(files[name])
                    case [owner] if items[owner].mask is None:
                        items[owner].mask = files[name]
                    case [owner]:
                        raise InputError(f"{owner} has more than one mask; one is {name}")
                    case []:
                        strays += [name] * (kind == "truths")
                    case several:
                        raise InputError(f"{name} may belong to any of these images:{bullets(several)}")
        if strays and not all(item.truths for item in items.values()):
            raise unmatched(strays)
        if matches["masks"] and (bare := [name for name, item in items.items() if item.mask is None]):
            raise InputError(f"these images have no mask:{bullets(bare)}")
        return {ids[name]: item for name, item in items.items()}


def unmatched(annotations: Sequence[str]) -> InputError:
    """The error for annotations that are left over while images lack theirs."""
    return InputError(
        f"some images have no annotation, and these annotations match no image:{bullets(annotations)}\n"
        "Rename them, or correct `truths` or list them under `exclude` in datasets.toml."
    )


def _split(found: re.Match[str]) -> str:
    return SPLIT_NAMES.get(found.groupdict().get("split", "").lower(), NO_SPLIT)


class Owners:
    """Finds the image that an annotation belongs to. `ids` has each image's `{id}`, by name."""

    def __init__(self, ids: Mapping[str, str]) -> None:
        self.ids = ids
        self.by_id: dict[str, list[str]] = defaultdict(list)
        for name, image_id in ids.items():
            self.by_id[image_id.casefold()].append(name)

    def of(self, annotation: str, possible_ids: Sequence[str]) -> list[str]:
        """The image with the first such id, outside other splits. Among namesakes the folders decide."""
        split = named_split(dirname(annotation))
        for image_id in possible_ids:
            namesakes = self.by_id.get(image_id.casefold(), ())
            images = [one for one in namesakes if not split or named_split(dirname(one)) in (split, None)]
            if len(images) == 1:
                return images
            if images:
                fits = [(*folder_fit(one, annotation), self.ids[one] == image_id) for one in images]
                best = max(fits)
                return [one for one, fit in zip(images, fits, strict=True) if fit == best]
        return []


def folder_fit(image: str, annotation: str) -> tuple[int, int]:
    """How many words the two files' folders share, and minus the number that only the image's have."""
    own, theirs = _folder_words(dirname(image)), _folder_words(dirname(annotation))
    return len(own & theirs), -len(own - theirs)


@lru_cache(4096)
def _folder_words(folder: str) -> frozenset[str]:
    words = re.findall(r"[^\W_]+", " ".join(groups(folder)).casefold())
    return frozenset(named_split(word) or word for word in words)


def _unique_ids(ids: Mapping[str, str]) -> dict[str, str]:
    """Each image's `{id}`, after its sub-folders where that alone is not unique."""
    uses = Counter(ids.values())
    unique = {
        name: "-".join([*groups(dirname(name)), own]) if uses[own] > 1 else own for name, own in ids.items()
    }
    uses = Counter(unique.values())
    if clashes := [name for name in ids if uses[unique[name]] > 1]:
        raise InputError(
            f"these images share a name; rename them, or move annotations into a folder `labels`:"
            f"{bullets(clashes)}"
        )
    return unique
