"""The form in which the cache holds a data set: the original images, and run-length coded maps."""

import json
import shutil
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import NotRequired, TypedDict

import numpy as np

from superbench.datasets.base import files_digest
from superbench.datasets.catalogue import Definition
from superbench.datasets.layout import Item
from superbench.errors import InputError
from superbench.files.downloads import file_digest
from superbench.files.images import image_shape
from superbench.files.labels import read_label_maps
from superbench.files.reading import reading

FORMAT = 1
INDEX = "index.json"


class Record(TypedDict):
    """What the index holds on one image. `count` maps are in the file `maps`."""

    split: str
    digest: str
    shape: tuple[int, int]
    image: NotRequired[str]
    count: int
    maps: str


class _Index(TypedDict):
    images: dict[str, Record]
    files: dict[str, str]  # Checksums.


def convert(definition: Definition, items: Iterable[tuple[str, Item]], folder: Path) -> None:
    """Write a verified copy's files into a new folder."""
    folder.mkdir()
    records = {}
    for number, (image_id, item) in enumerate(items):
        if definition.ucms:
            maps = [_read_ucm(item.main)]
            shape = maps[0].shape
        else:
            shape = image_shape(item.main)
            maps = [truth for path in item.truths for truth in read_label_maps(path, shape)]
        digest = files_digest([item.main, *item.truths])
        record = Record(split=item.split, digest=digest, shape=shape, count=len(maps), maps=f"{number}.npz")
        if not definition.ucms:
            record["image"] = shutil.copyfile(item.main, folder / f"{number}{item.main.suffix}").name
        _save_runs(folder / record["maps"], np.array(maps).ravel())
        records[image_id] = record
    checksums = {path.name: file_digest(path) for path in sorted(folder.iterdir())}
    (folder / INDEX).write_text(json.dumps({"images": records, "files": checksums}), encoding="utf-8")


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

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @cached_property
    def _index(self) -> _Index:
        with reading(self.folder / INDEX):
            return json.loads((self.folder / INDEX).read_bytes())

    @property
    def records(self) -> Mapping[str, Record]:
        """By image id."""
        return self._index["images"]

    def exists(self) -> bool:
        """Whether the set is there. The folder appears only once it is complete."""
        return (self.folder / INDEX).is_file()

    def is_intact(self) -> bool:
        """Whether every file is still as it was written."""
        try:
            return all(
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
