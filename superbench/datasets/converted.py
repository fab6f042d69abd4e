"""The form in which the cache holds a data set: the original images, and run-length coded maps."""

import json
import shutil
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import NotRequired, TypedDict

import numpy as np

from superbench.datasets.annotations import Annotations
from superbench.datasets.base import changed_digest, files_digest
from superbench.datasets.catalogue import Definition
from superbench.datasets.checking import checked_annotations, shape_of
from superbench.datasets.layout import Item
from superbench.errors import InputError
from superbench.files.downloads import file_digest
from superbench.files.reading import reading

FORMAT = 1
INDEX = "index.json"


class Record(TypedDict):
    """What the index holds on one image. `count` maps are in the file `maps`."""

    split: str
    digest: str
    shape: tuple[int, int]
    image: NotRequired[str]
    mask: NotRequired[str]
    count: int
    maps: str


class _Index(TypedDict):
    images: dict[str, Record]
    files: dict[str, str]  # Checksums.


def convert(definition: Definition, items: Mapping[str, Item], folder: Path) -> None:
    """Write a verified copy's files into a new folder."""
    folder.mkdir()
    records = {}
    for number, (image_id, shape, found) in enumerate(_contents(definition, items)):
        item = items[image_id]
        digest = changed_digest(files_digest([item.main, *item.truths]), found.changes)
        record = Record(split=item.split, digest=digest, shape=shape, count=found.count, maps=f"{number}.npz")
        if not definition.ucms:
            record["image"] = shutil.copyfile(item.main, folder / f"{number}{item.main.suffix}").name
        if item.mask:
            record["mask"] = shutil.copyfile(item.mask, folder / f"{number}-mask{item.mask.suffix}").name
        _save_runs(folder / record["maps"], np.array(found.maps).ravel())
        records[image_id] = record
    checksums = {path.name: file_digest(path) for path in sorted(folder.iterdir())}
    (folder / INDEX).write_text(json.dumps({"images": records, "files": checksums}), encoding="utf-8")


def _contents(
    definition: Definition, items: Mapping[str, Item]
) -> Iterator[tuple[str, tuple[int, int], Annotations]]:
    if definition.ucms:
        for image_id, item in items.items():
            ucm = _read_ucm(item.main)
            yield image_id, ucm.shape, Annotations([ucm], 1)
        return
    # What is void can be settled whenever the set is opened, with no second download.
    for image_id, found in checked_annotations(items, definition.model_copy(update={"ignore": ()})):
        yield image_id, shape_of(items[image_id].main, definition), found


def _read_ucm(path: Path) -> np.ndarray:
    from scipy.io import loadmat

    with reading(path):
        return loadmat(path)["ucm2"].astype(np.float32)


def _save_runs(path: Path, values: np.ndarray) -> None:
    changes = np.ones(values.size, bool)
    changes[1:] = values[1:] != values[:-1]
    starts = np.flatnonzero(changes)
    np.savez_compressed(
        path, values=values[starts], lengths=np.diff(starts, append=values.size).astype(np.int32)
    )


class Converted:
    """A folder that `convert` wrote."""

    def __init__(self, folder: Path, *, annotated: bool) -> None:
        self.folder = folder
        self._annotated = annotated

    @cached_property
    def _index(self) -> _Index:
        with reading(self.folder / INDEX):
            return json.loads((self.folder / INDEX).read_bytes())

    @property
    def records(self) -> Mapping[str, Record]:
        """By image id."""
        return self._index["images"]

    def exists(self) -> bool:
        """Whether the set is there, with annotations if it should have some."""
        try:
            return any(record["count"] or not self._annotated for record in self.records.values())
        except InputError:
            return False

    def is_intact(self) -> bool:
        """Whether every file is still as it was written."""
        try:
            return self.exists() and all(
                file_digest(self.folder / name) == known for name, known in self._index["files"].items()
            )
        except InputError, OSError:
            return False

    def maps(self, image_id: str) -> list[np.ndarray]:
        """An image's annotations, or its UCM."""
        record = self.records[image_id]
        path = self.folder / record["maps"]
        with reading(path), np.load(path) as runs:
            return list(np.repeat(runs["values"], runs["lengths"]).reshape(record["count"], *record["shape"]))

    def values(self, image_id: str) -> set[int]:
        """The values in an image's annotations."""
        path = self.folder / self.records[image_id]["maps"]
        with reading(path), np.load(path) as runs:
            return set(np.unique(runs["values"]).tolist())
