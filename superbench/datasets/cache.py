"""Brings data sets into the cache: one process at a time, verified, and whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs

from superbench.datasets.archives import unpack
from superbench.datasets.base import file_digest, joint_digest
from superbench.datasets.catalogue import Definition
from superbench.datasets.converted import FORMAT, Converted, convert
from superbench.datasets.layout import Layout, group_by_image
from superbench.errors import InputError
from superbench.files.listing import bullets, visible_files


def cache_folder() -> Path:
    """Where converted data sets are kept."""
    chosen = os.environ.get("SUPERBENCH_DATA")
    return Path(chosen).expanduser() if chosen else platformdirs.user_cache_path("superbench") / "data"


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
            raise InputError(
                f"{definition.name} is not in {cache_folder()}; run `superbench data fetch {definition.name}`"
            )
        fetch(definition)
    return cached(definition)


def fetch(definition: Definition) -> None:
    """Download a set from the first address that serves a good copy, unless it is here and undamaged."""
    if cached(definition).is_intact():
        return
    way_out = (
        f"If you have a copy, as an archive or a folder, run `superbench data add {definition.name} PATH`."
    )
    if os.environ.get("SUPERBENCH_OFFLINE", "").lower() not in ("", "0", "false", "no"):
        raise InputError(
            f"{definition.name} is not in {cache_folder()}, and SUPERBENCH_OFFLINE forbids fetching it from:"
            f"{bullets(source.url for source in definition.sources)}\n{way_out}"
        )
    from superbench.datasets.download import download

    failures = []
    with _locked(definition) as scratch:
        if cached(definition).is_intact():  # Another process fetched it while we waited.
            return
        for source in definition.sources:
            try:
                _tell(
                    f"Fetching {definition.name} from {source.url}",
                    definition.terms and f"Terms: {definition.terms}",
                )
                download(source.url, scratch / "archive")
                _install(definition, scratch / "archive", scratch)
                return
            except InputError as error:
                failures.append(f"{source.url}: {error}")
    raise InputError(f"could not fetch {definition.name}. Tried:{bullets(failures)}\n{way_out}")


def add(definition: Definition, copy: Path) -> None:
    """Verify an archive or folder that the user has, and convert it into the cache."""
    if not copy.exists():
        raise InputError(f"{copy}: no such file or folder")
    with _locked(definition) as scratch:
        try:
            _install(definition, copy, scratch)
        except InputError as error:
            raise InputError(f"cannot use {copy} as {definition.name}: {error}") from error


def _tell(*lines: str) -> None:
    from rich.console import Console

    Console(stderr=True).out("\n".join(filter(None, lines)), highlight=False)


@contextmanager
def _locked(definition: Definition) -> Iterator[Path]:
    """Hold the definition's lock, and yield an empty scratch folder beside its place."""
    from filelock import FileLock, Timeout

    cache_folder().mkdir(parents=True, exist_ok=True)
    lock = FileLock(cache_folder() / f".{definition.name}.lock")
    try:
        lock.acquire(timeout=1)
    except Timeout:
        _tell(f"Waiting for another process that is preparing {definition.name}")
        lock.acquire()
    scratch = cache_folder() / f".{definition.name}.partial"
    try:
        shutil.rmtree(scratch, ignore_errors=True)  # A killed process may have left one.
        scratch.mkdir()
        yield scratch
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
        lock.release()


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
        _tell(f"Converting {definition.name}")
        shutil.rmtree(scratch / "converted", ignore_errors=True)  # From an earlier address.
        convert(definition, group_by_image(files).items(), scratch / "converted")
        if target.folder.exists():
            target.folder.rename(scratch / "damaged")
        (scratch / "converted").rename(target.folder)
