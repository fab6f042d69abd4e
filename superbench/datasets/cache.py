"""Brings data sets into the cache: verified, converted, and whole or not at all."""

from pathlib import Path

from superbench.datasets.base import joint_digest
from superbench.datasets.catalogue import Definition
from superbench.datasets.converted import FORMAT, Converted, convert
from superbench.datasets.copies import Copy, Files, archive_name
from superbench.datasets.layout import Layout
from superbench.errors import InputError
from superbench.files import downloads
from superbench.files.listing import bullets
from superbench.files.reading import reading


def cached(definition: Definition) -> Converted:
    """The set's place in the cache. Other content, layout, conversion or format means another folder."""
    own = definition
    content = [own.digest] if own.digest else sorted(source.sha256 for source in own.sources)
    patterns = (text for texts in own.patterns.values() for text in texts)
    conversion = [
        own.threshold is not None and f"threshold {own.threshold}",
        own.exif == "ignore" and "no EXIF",
        own.channel_axis is not None and f"channel axis {own.channel_axis}",
    ]
    key = joint_digest([str(FORMAT), *patterns, *content, *(step for step in conversion if step)])
    return Converted(downloads.cache_folder() / f"{own.name}-{key[:8]}", annotated=bool(own.truths))


def require(definition: Definition, *, may_fetch: bool) -> Converted:
    """The converted set, fetched first if it is absent and that is allowed."""
    if (converted := cached(definition)).exists():
        return converted
    if not may_fetch:
        raise downloads.absent(definition.name)
    fetch(definition)
    return cached(definition)


def fetch(definition: Definition) -> None:
    """Download a set, unless it is here and undamaged. The addresses are tried in order until it is whole."""
    if cached(definition).is_intact():
        return
    name = definition.name
    downloads.check_online(name, (source.url for source in definition.sources))
    with downloads.locked(name) as scratch:
        if cached(definition).is_intact():  # Another process fetched it while we waited.
            return
        copy, failures = Copy(definition, scratch), []
        for source in definition.sources:
            if copy.whole():
                break
            if source.sha256 not in copy.checksums:
                try:
                    downloads.download(name, definition.terms, source.url, scratch / "archive")
                    copy.take(scratch / "archive")
                except InputError as error:
                    failures.append(f"{source.url}: {error}")
        if not (files := copy.whole()):
            raise InputError(f"{downloads.unfetched(name, failures)}{copy.advice()}")
        _install(definition, files, scratch)


def add(definition: Definition, *places: Path) -> None:
    """Verify the archives or the folder that the user has, and convert them into the cache."""
    names = {archive_name(source.url) for source in definition.sources}
    inside = [place / name for place in places for name in sorted(names) if (place / name).is_file() and name]
    with downloads.locked(definition.name) as scratch:
        copy, failures = Copy(definition, scratch), []
        for place in (*inside, *places):
            if copy.whole():
                break
            try:
                copy.take(place)
            except InputError as error:
                failures.append(f"{place}: {error}")
        if not (files := copy.whole()):
            raise InputError(f"cannot use this copy as {definition.name}:{bullets(failures)}{copy.advice()}")
        _install(definition, files, scratch)


def _install(definition: Definition, files: Files, scratch: Path) -> None:
    target = cached(definition)
    if not target.is_intact():
        downloads.tell(f"Converting {definition.name}")
        try:
            with reading(definition.name):
                convert(definition, Layout(definition.patterns).pair(files), scratch / "converted")
        except InputError as error:
            message = str(error)
            for name, path in files.items():  # The numbered files mean nothing to the user.
                message = message.replace(str(path), name)
            raise InputError(message) from None
        downloads.move_into_place(scratch / "converted", target.folder)
