"""Data sets: the embedded sample, those of a datasets.toml, and folders of images."""

from pathlib import Path

from superbench.datasets.base import Dataset
from superbench.datasets.cached_set import CachedSet
from superbench.datasets.catalogue import Definition, catalogue, find_definition
from superbench.datasets.folder_set import FolderSet
from superbench.errors import InputError

__all__ = ["Dataset", "open_dataset"]

_IN_FILE = "::"  # FILE::NAME finds a user's set from any working folder.


def open_dataset(name_or_folder: str | Path, *, fetch: bool = True) -> Dataset:
    """Open a data set by name, or a folder of images. A name wins over a folder that has the same one.

    With `fetch`, an absent set is downloaded and a folder's files are checked. Workers, which open a
    set again from its `source`, turn both off.
    """
    definition, source = _resolve(name_or_folder)
    if definition.ucms:
        raise InputError(
            f"{definition.name} holds contour maps, not images; a method reads them with edges=ucm"
        )
    if not definition.path:
        return CachedSet(definition, source, fetch=fetch)
    dataset = FolderSet(definition, source)
    if fetch:
        dataset.check()
    return dataset


def _resolve(name_or_folder: str | Path) -> tuple[Definition, str]:
    """The definition, and the text that finds it again."""
    text = str(name_or_folder)
    file, _, name = text.rpartition(_IN_FILE)
    if file and Path(file).is_file():
        return find_definition(name, Path(file)), text
    sets = catalogue()
    if isinstance(name_or_folder, str) and text in sets:
        definition = sets[text]
        return definition, f"{definition.file}{_IN_FILE}{text}" if definition.file else text
    folder = Path(text).expanduser().resolve()
    if not text or not folder.is_dir():
        raise InputError(f"{text!r} is neither a folder nor a data set; the data sets: {', '.join(sets)}")
    # Rows of a folder must not pass for those of the verified set with its name.
    name = f"{folder.name}-folder" if folder.name in sets else folder.name
    return Definition(name=name, path=str(folder)), str(folder)
