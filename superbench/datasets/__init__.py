"""Data sets: the embedded sample, those of a datasets.toml, and folders of images."""

import json
from collections.abc import Sequence
from pathlib import Path

from superbench.datasets.base import Dataset
from superbench.datasets.cached_set import CachedSet
from superbench.datasets.catalogue import RESERVED, Definition, catalogue, find_definition
from superbench.datasets.folder_set import FolderSet
from superbench.errors import InputError

__all__ = ["Dataset", "open_dataset"]

_IN_FILE = "::"  # FILE::NAME finds a user's set from any working folder.


def open_dataset(
    name_or_folder: str | Path,
    *,
    fetch: bool = True,
    check: bool = True,
    ignore: int | str | Sequence[int | str] | None = None,
    value_range: Sequence[float] | None = None,
    bands: Sequence[int] | str | None = None,
    mask: str | Path | None = None,
    exif: str | None = None,
    channel_axis: int | None = None,
) -> Dataset:
    """Open a data set by name, a folder of images, or the `source` of a set that was open before.

    Parameters
    ----------
    name_or_folder : str or Path
        A Path is always a folder.
    fetch : bool
        Whether to download an absent set, and to check a folder's files. Workers do neither.
    check : bool
        False leaves the check to a caller that uses only some images: see `Dataset.check`.
    ignore, value_range, bands, exif, channel_axis : optional
        These replace the keys of the same name in datasets.toml.
    mask : str or Path, optional
        The file with the pixels to segment in every image, or a path with `{id}` for a file each.

    Examples
    --------
    >>> sample = open_dataset("sample")
    >>> sample.load("beach").shape, len(sample.truths("beach"))
    ((240, 320), 1)
    """
    keys: dict[str, object] = {}
    if isinstance(name_or_folder, str) and name_or_folder.startswith('{"dataset": '):
        keys = json.loads(name_or_folder)
        name_or_folder = str(keys.pop("dataset"))
    definition, address = _resolve(name_or_folder, as_stored=not fetch or bool(keys))
    if definition.ucms:
        raise InputError(
            f"{definition.name} holds contour maps, not images; a method reads them with edges=ucm"
        )
    masks = None if mask is None else str(Path(mask).expanduser().absolute())
    given = {"ignore": ignore, "value_range": value_range, "bands": bands, "masks": masks}
    given |= {"exif": exif, "channel_axis": channel_axis}
    keys |= {key: value for key, value in given.items() if value is not None}
    dataset = (
        FolderSet(definition, address, keys)
        if definition.path
        else CachedSet(definition, address, keys, fetch=fetch)
    )
    if fetch and check:
        dataset.check(dataset.ids("all"))
    return dataset


def _resolve(name_or_folder: str | Path, *, as_stored: bool) -> tuple[Definition, str]:
    """The definition, and the text that finds it again. A stored name never stands for a folder."""
    text = str(name_or_folder)
    file, _, name = text.rpartition(_IN_FILE)
    if file and Path(file).is_file():
        return find_definition(name, Path(file)), text
    sets = catalogue()
    if isinstance(name_or_folder, str) and (definition := sets.get(text)):
        if definition.file:
            return definition, f"{definition.file}{_IN_FILE}{text}"
        if text in RESERVED or as_stored or not Path(text).is_dir():
            return definition, text
    folder = Path(text).expanduser().resolve()
    if not text or not folder.is_dir():
        raise InputError(f"{text!r} is neither a folder nor a data set; the data sets: {', '.join(sets)}")
    # Rows of a folder must not pass for those of the set with its name.
    taken = folder.name in RESERVED or (folder.name in sets and sets[folder.name].file)
    return Definition(name=f"{folder.name}-folder" if taken else folder.name, path=str(folder)), str(folder)
