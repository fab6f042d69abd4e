"""Brings data sets into the cache: one process at a time, verified, and whole or not at all."""

import shutil
from pathlib import Path

from superbench.datasets.archives import unpack
from superbench.datasets.base import joint_digest
from superbench.datasets.catalogue import Definition
from superbench.datasets.converted import FORMAT, Converted, convert
from superbench.datasets.layout import Layout, group_by_image
from superbench.errors import InputError
from superbench.files import downloads
from superbench.files.downloads import cache_folder, file_digest, locked, tell
from superbench.files.listing import visible_files


def cached(definition: Definition) -> Converted:
    """The definition's place in the cache. Other content, layout or format means another folder."""
    content = (
        [definition.digest] if definition.digest else sorted(source.sha256 for source in definition.sources)
    )
    key = joint_digest([str(FORMAT), *definition.patterns.values(), *content])
    return Converted(cache_folder() / f"{definition.name}-{key[:8]}")


def require(definition: Definition, *, may_fetch: bool) -> Converted:
    """The converted set, fetched first if it is absent and that is allowed."""
    if not cached(definition).exists():
        if not may_fetch:
            raise downloads.absent(definition.name)
        fetch(definition)
    return cached(definition)


def fetch(definition: Definition) -> None:
    """Download a set from the first address that serves a good copy, unless it is here and undamaged."""
    if cached(definition).is_intact():
        return
    downloads.check_online(definition.name, (source.url for source in definition.sources))
    failures = []
    with locked(definition.name) as scratch:
        if cached(definition).is_intact():  # Another process fetched it while we waited.
            return
        for source in definition.sources:
            try:
                downloads.download(definition.name, definition.terms, source.url, scratch / "archive")
                _install(definition, scratch / "archive", scratch)
                return
            except InputError as error:
                failures.append(f"{source.url}: {error}")
    raise downloads.unfetched(definition.name, failures)


def add(definition: Definition, copy: Path) -> None:
    """Verify an archive or folder that the user has, and convert it into the cache."""
    with locked(definition.name) as scratch:
        try:
            _install(definition, copy, scratch)
        except InputError as error:
            raise InputError(f"cannot use {copy} as {definition.name}: {error}") from error


def _install(definition: Definition, copy: Path, scratch: Path) -> None:
    layout = Layout(definition.patterns)
    checksum = "" if copy.is_dir() else file_digest(copy)
    if copy.is_dir():
        files = layout.select((path.as_posix(), path) for path in visible_files(copy.resolve()))
    else:
        files = layout.select(unpack(copy, layout, scratch))
    if not (checksum and checksum in (source.sha256 for source in definition.sources)):
        digest = joint_digest(f"{file_digest(path)}  {match.relative}" for match, path in files.items())
        if digest != definition.digest:
            raise InputError(
                f"it is incomplete or differs from the known copy: its {len(files)} files have "
                f"the digest {digest}, but datasets.toml gives {definition.digest or 'none'}"
                + (f", and no source there has its sha256, {checksum}" if checksum else "")
            )
    target = cached(definition)
    if not target.is_intact():
        tell(f"Converting {definition.name}")
        shutil.rmtree(scratch / "converted", ignore_errors=True)  # From an earlier address.
        convert(definition, group_by_image(files).items(), scratch / "converted")
        downloads.move_into_place(scratch / "converted", target.folder)
