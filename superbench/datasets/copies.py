"""Puts a data set together from archives or a folder, and decides whether it is the known one, and whole."""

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
from superbench.files.listing import bullets, visible_files

type Files = dict[str, Path]  # By name below the set's root.


class Copy:
    """The files gathered so far. Sources that share a checksum are mirrors; others may be parts."""

    def __init__(self, definition: Definition, scratch: Path) -> None:
        self._definition = definition
        self._scratch = scratch
        self._layout = Layout(definition.patterns)
        self._listed = {source.sha256 for source in definition.sources if source.sha256}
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
        if checksum in self._listed:
            self.checksums.add(checksum)
            self._verified = files | self._verified
        if known := self._definition.digest:
            choices = {frozenset(one.items()): one for one in (files, self._verified | files, self._all)}
            self.confirmed = next((one for one in choices.values() if _digest(one) == known), None)
        if not self.confirmed and checksum not in self._listed:
            raise InputError(
                f"it is incomplete or differs from the known copy: its {len(files)} files have "
                f"the digest {_digest(files)}, but datasets.toml gives {known or 'none'}"
                + (f", and no source there has its sha256, {checksum}" if checksum else "")
            )

    def whole(self) -> Files | None:
        """The set's files, sorted by name, once they have its digest or all of its archives are here."""
        files = self.confirmed or (None if self.missing() else self._verified)
        return dict(sorted(files.items())) if files else None

    def missing(self) -> list[str]:
        """An address for each archive that is not here. Ours without a checksum are known to be mirrors."""
        own = self._definition
        urls = {one.sha256 or one.url: one.url for one in own.sources if one.sha256 or own.file}
        return [url for key, url in urls.items() if key not in self.checksums]

    def advice(self) -> str:
        """What to do about archives that are missing while others are here."""
        if not self.checksums:
            return ""
        lacking = (
            f"\nThese may hold more of the set, and no sha256 shows that they came:{bullets(self.missing())}"
        )
        if self._definition.digest:
            return lacking
        return (
            f"{lacking}\nIf they are only mirrors, and the {len(self._verified)} files at hand are the whole "
            f'set, say so in its entry in datasets.toml:\ndigest = "{_digest(self._verified)}"'
        )


def archive_name(url: str) -> str:
    """The name under which a browser saves that address."""
    return basename(urlsplit(url).path)


def _digest(files: Mapping[str, Path]) -> str:
    return joint_digest(f"{file_digest(files[name])}  {name}" for name in sorted(files))
