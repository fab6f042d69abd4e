"""Takes the files that a data set uses out of an archive. No member's name is ever used as a path."""

import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from lzma import LZMAError
from pathlib import Path, PurePosixPath
from typing import IO

from superbench.datasets.layout import Layout
from superbench.errors import InputError

_MAX_MEMBER_BYTES = 2**30


def unpack(archive: Path, layout: Layout, folder: Path) -> dict[str, Path]:
    """Copy the regular files that fit the layout to numbered files in a new folder, and list them by name."""
    folder.mkdir()
    unpacked: dict[str, Path] = {}
    try:
        for number, (name, size, content) in enumerate(_regular_members(archive)):
            if layout.root_of(name) is None:
                continue
            if size > _MAX_MEMBER_BYTES:
                raise InputError(f"its member {name} is above the limit of 1 GiB")
            target = folder / f"{number}{PurePosixPath(name).suffix}"
            with target.open("wb") as file:
                shutil.copyfileobj(content, file)
            unpacked[name] = target
    except (tarfile.TarError, zipfile.BadZipFile, zlib.error, LZMAError, EOFError) as error:
        raise InputError(
            "it is not a whole tar or zip archive; it may be cut short, or a web page"
        ) from error
    return unpacked


def _regular_members(archive: Path) -> Iterator[tuple[str, int, IO[bytes]]]:
    if tarfile.is_tarfile(archive):
        with tarfile.open(archive, "r|*", bufsize=2**16) as tar:
            for member in tar:
                if member.isfile() and (content := tar.extractfile(member)):
                    yield member.name, member.size, content
    else:
        with zipfile.ZipFile(archive) as bundle:
            for info in bundle.infolist():
                with bundle.open(info) as zipped:
                    yield info.filename, info.file_size, zipped
