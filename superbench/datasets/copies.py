"""Puts a data set together from archives or a folder, and decides whether it is the known one, and whole."""

import re
from collections.abc import Mapping
from pathlib import Path
from posixpath import basename
from urllib.parse import urlsplit

from superbench.datasets.archives import unpack
from superbench.datasets.base import joint_digest
from superbench.datasets.catalogue import Definition
from superbench.datasets.layout import Layout
from superbench.errors import InputError
from superbench.files.downloads import file_digest
from superbench.files.listing import visible_files
from superbench.files.naming import SPLIT_WORD

type Files = dict[str, Path]  # By name below the set's root.


class Copy:
    """The files gathered so far. Sources that share a checksum are mirrors; others may be parts."""

    def __init__(self, definition: Definition, scratch: Path) -> None:
        self._definition = definition
        self._scratch = scratch
        self._layout = Layout(definition.patterns)
        self._urls = {source.sha256: source.url for source in definition.sources if source.sha256}
        self._taken = 0
        self._all: Files = {}
        self._verified: Files = {}
        self.checksums: set[str] = set()  # Of the sources' archives that are here.
        self.confirmed: Files | None = None  # The files, once they have the set's digest.

    def take(self, place: Path) -> None:
        """Add an archive or a folder. The error says why it is neither a known part nor completes the set."""
        checksum = "" if place.is_dir() else file_digest(place)
        self._taken += 1
        if place.is_dir():
            named = {path.as_posix(): path for path in visible_files(place.resolve())}
        else:
            named = unpack(place, self._layout, self._scratch / f"part-{self._taken}")
        files = self._layout.below_root(named, verified=True)
        self._all |= files
        if checksum in self._urls:
            self.checksums.add(checksum)
            self._verified = files | self._verified
        if known := self._definition.digest:
            choices = {frozenset(one.items()): one for one in (files, self._verified | files, self._all)}
            self.confirmed = next((one for one in choices.values() if _digest(one) == known), None)
        if not self.confirmed and checksum not in self._urls:
            raise InputError(
                f"it is incomplete or differs from the known copy: its {len(files)} files have "
                f"the digest {_digest(files)}, but datasets.toml gives {known or 'none'}"
                + (f", and no source there has its sha256, {checksum}" if checksum else "")
            )

    def is_finished(self) -> bool:
        """Whether no further source can add anything."""
        return bool(self.confirmed or (self.checksums and not self.missing()))

    def whole(self) -> Files | None:
        """The set's files, sorted by name, unless one of its archives is known or likely to be missing."""
        enough = self.is_finished() or self._is_a_mirror()
        files = self.confirmed or (self._verified if enough else None)
        return dict(sorted(files.items())) if files else None

    def missing(self) -> list[str]:
        """An address for each of the sources' archives that is not here."""
        return [url for checksum, url in self._urls.items() if checksum not in self.checksums]

    def _is_a_mirror(self) -> bool:
        """Whether the one archive at hand has every kind of file, and no name marks it as one of a series."""
        kinds = set(map(self._layout.kind_of, self._verified))
        names = {archive_name(url) for url in self._urls.values()}
        series = {re.sub(r"\d+", "", SPLIT_WORD.sub("", name)) for name in names}
        alone = len(self.checksums) == 1 and kinds >= self._definition.patterns.keys() - {"exclude"}
        return alone and len(series) == len(names) and not self._definition.digest


def archive_name(url: str) -> str:
    """The name under which a browser saves that address."""
    return basename(urlsplit(url).path)


def _digest(files: Mapping[str, Path]) -> str:
    return joint_digest(f"{file_digest(files[name])}  {name}" for name in sorted(files))
