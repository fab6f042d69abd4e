"""Reads datasets.toml: ours, and the user's own."""

import os
import re
import tomllib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from superbench.errors import InputError
from superbench.files.pixels import check_value_range
from superbench.files.reading import reading

SAMPLE = "sample"
_PACKAGE = Path(__file__).parent.parent
_PATTERN_KEYS = ("images", "truths", "ucms")
_TEXT_KEYS = ("title", "citation", "terms", "path", "digest", "ucm", *_PATTERN_KEYS)


@dataclass(frozen=True)
class Source:
    """An archive's address, and its checksum where it has a stable one."""

    url: str
    sha256: str = ""


@dataclass(frozen=True)
class Entry:
    """One table of a datasets.toml. A set with a `path` is read in place; others go into the cache."""

    name: str
    file: Path | None = None  # The user's file that defines it.
    title: str = ""
    citation: str = ""
    terms: str = ""
    path: str = ""
    images: str = ""
    truths: str = ""
    ucms: str = ""
    ucm: str = ""  # The entry that holds this one's UCMs.
    digest: str = ""
    sources: tuple[Source, ...] = ()
    value_range: tuple[float, float] | None = None

    @property
    def patterns(self) -> dict[str, str]:
        """Where each kind of file lies in a copy."""
        return {kind: getattr(self, kind) for kind in _PATTERN_KEYS if getattr(self, kind)}


def catalogue(user_file: Path | None = None) -> dict[str, Entry]:
    """The built-in sets, and those of `user_file`, else of SUPERBENCH_DATASETS, else of ./datasets.toml."""
    # The wheel carries the file inside the package; a checkout has it at the top.
    ours = next(
        file for folder in (_PACKAGE, _PACKAGE.parent) if (file := folder / "datasets.toml").is_file()
    )
    sample = Entry(SAMPLE, title="Synthetic scenes", terms="MIT", path=str(_PACKAGE / "datasets" / SAMPLE))
    entries = {SAMPLE: sample} | _read(ours)
    named = user_file or os.environ.get("SUPERBENCH_DATASETS")
    theirs = Path(named or "datasets.toml").expanduser().resolve()
    if named or theirs.is_file():
        for name, entry in _read(theirs).items():
            entries[name] = (
                _mirrored(entries[name], entry, theirs) if name in entries else _own(entry, theirs)
            )
    return entries


def find_entry(name: str, user_file: Path | None = None) -> Entry:
    """The entry of that name."""
    entries = catalogue(user_file)
    if name not in entries:
        raise InputError(f"unknown data set {name!r}; the data sets: {', '.join(entries)}")
    return entries[name]


def _read(file: Path) -> dict[str, Entry]:
    with reading(file):
        tables = tomllib.loads(file.read_text(encoding="utf-8-sig"))
        return {name: _entry(name, table) for name, table in tables.items()}


def _entry(name: str, table: Any) -> Entry:
    if not isinstance(table, dict) or not re.fullmatch(r"\w[\w.-]*", name):
        raise InputError(f"{name!r} must be a table such as [my-set], named with letters, digits and dashes")
    fields: dict[str, Any] = {}
    for key, value in table.items():
        if key == "sources" and isinstance(value, list):
            fields[key] = tuple(_source(name, source) for source in value)
        elif key == "value_range":
            fields[key] = check_value_range(value)
        elif key in _TEXT_KEYS and isinstance(value, str):
            fields[key] = _checksum(name, value) if key == "digest" else value
        else:
            raise InputError(
                f"[{name}] cannot have {key} = {value!r}; "
                f"it takes the lists sources and value_range, and text for {', '.join(_TEXT_KEYS)}"
            )
    entry = Entry(name, **fields)
    for kind, pattern in entry.patterns.items():
        if pattern.count("{id}") != 1 or pattern.count("{split}") > 1:
            raise InputError(f'[{name}] {kind} must hold {{id}} once, as in "images/{{id}}.jpg"')
    return entry


def _source(name: str, source: Any) -> Source:
    match source:
        case {"url": str(url), **rest} if rest.keys() <= {"sha256"} and url.startswith(
            ("http://", "https://")
        ):
            return Source(url, _checksum(name, rest["sha256"]) if rest else "")
    raise InputError(
        f'[{name}] a source must look like {{ url = "https://...", sha256 = "..." }}, not {source!r}'
    )


def _checksum(name: str, value: Any) -> str:
    if not re.fullmatch(r"[0-9a-fA-F]{64}", str(value)):
        raise InputError(f"[{name}] {value!r} is not a SHA-256 checksum of 64 hexadecimal digits")
    return str(value).lower()


def _own(entry: Entry, file: Path) -> Entry:
    if entry.truths and not entry.images:
        raise InputError(f"{file}: [{entry.name}] has truths, so it needs images too")
    if entry.path and not entry.sources:
        return replace(entry, file=file, path=str(file.parent / Path(entry.path).expanduser()))
    if entry.path or not (entry.sources or entry.digest) or not (entry.images or entry.ucms):
        raise InputError(f"{file}: [{entry.name}] needs either path, or both sources and images")
    return replace(entry, file=file)


def _mirrored(built_in: Entry, entry: Entry, file: Path) -> Entry:
    """A built-in set with the user's addresses first. What they serve must match our digest."""
    if entry == built_in:
        return built_in
    if built_in.path or entry != Entry(entry.name, sources=entry.sources):
        raise InputError(f"{file}: [{entry.name}] is built in; choose another name, or give only sources")
    return replace(built_in, sources=(*(Source(source.url) for source in entry.sources), *built_in.sources))
