"""Data sets: the embedded sample, those of a datasets.toml, and folders of images."""

from pathlib import Path

from superbench.datasets.base import Dataset
from superbench.datasets.cached_set import CachedSet
from superbench.datasets.catalogue import Entry, catalogue, find_entry
from superbench.datasets.folder_set import FolderSet
from superbench.errors import InputError

__all__ = ["Dataset", "open_dataset"]

_IN_FILE = "::"  # FILE::NAME finds a user's set from any working folder.


def open_dataset(name_or_folder: str | Path, *, fetch: bool = True) -> Dataset:
    """Open a data set by name, or a folder of images. A name wins over a folder that has the same one.

    With `fetch`, an absent set is downloaded and a folder's files are checked. Workers, which open a
    set again from its `source`, turn both off.
    """
    entry, source = _resolve(name_or_folder)
    if entry.ucms:
        raise InputError(f"{entry.name} holds contour maps, not images; a method reads them with edges=ucm")
    if not entry.path:
        return CachedSet(entry, source, fetch=fetch)
    dataset = FolderSet(entry, source)
    if fetch:
        dataset.check()
    return dataset


def _resolve(name_or_folder: str | Path) -> tuple[Entry, str]:
    """The entry, and the text that finds it again."""
    text = str(name_or_folder)
    file, _, name = text.rpartition(_IN_FILE)
    if file and Path(file).is_file():
        return find_entry(name, Path(file)), text
    entries = catalogue()
    if isinstance(name_or_folder, str) and text in entries:
        entry = entries[text]
        return entry, f"{entry.file}{_IN_FILE}{text}" if entry.file else text
    folder = Path(text).expanduser().resolve()
    if not text or not folder.is_dir():
        raise InputError(f"{text!r} is neither a folder nor a data set; the data sets: {', '.join(entries)}")
    # Rows of a folder must not pass for those of the verified set with its name.
    name = f"{folder.name}-folder" if folder.name in entries else folder.name
    return Entry(name, path=str(folder)), str(folder)
