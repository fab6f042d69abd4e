"""A data set that is read in place, from a folder."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from posixpath import dirname

from superbench.datasets.annotations import Annotations, read_annotations
from superbench.datasets.base import Dataset, changed_digest, files_digest
from superbench.datasets.catalogue import Definition
from superbench.datasets.checking import checked_annotations, shape_of
from superbench.datasets.discovery import Doubtful, discover
from superbench.datasets.layout import Layout, Pattern
from superbench.datasets.split_lists import listed_splits
from superbench.errors import InputError
from superbench.files.labels import Labels
from superbench.files.listing import visible_files
from superbench.files.naming import is_output
from superbench.files.reading import reading


class FolderSet(Dataset):
    """The images of a folder, found by patterns: those of its definition, or else the discovered ones."""

    def __init__(self, definition: Definition, address: str, keys: Mapping[str, object]) -> None:
        self._folder = Path(definition.path)
        self._known: dict[str, Annotations] = {}  # Without their maps.
        stated = definition.with_keys(keys)
        self._discovered = not stated.images
        with reading(self._folder):
            files = _own_files(self._folder, stated.outside_mask)
            if self._discovered:
                keys = {**keys, **_discovered(files, stated)}
            super().__init__(definition, address, keys)
            with self._showing_the_entry():
                layout = Layout(self.definition.patterns)
                self._items = layout.pair(layout.below_root(files, verified=False))
            self._splits = {key: item.split for key, item in self._items.items()}
            if stated.splits:
                self._splits = listed_splits(self._folder, stated.splits, self._items)

    def shape(self, image_id: str) -> tuple[int, int]:
        return shape_of(self._items[image_id].main, self.definition)

    def annotators(self, image_id: str) -> int:
        paths = self._items[image_id].truths
        if len(paths) < 2 and not any(path.suffix.lower() == ".mat" for path in paths):
            return len(paths)
        return self._facts(image_id).count

    def file_names(self, image_id: str) -> list[str]:
        item = self._items[image_id]
        return [path.relative_to(self._folder).as_posix() for path in (item.main, *item.truths)]

    def _is_annotated(self, image_id: str) -> bool:
        return bool(self._items[image_id].truths)

    def _is_counted(self, image_id: str) -> bool:
        return image_id in self._known

    def _check_annotations(self, ids: Sequence[str]) -> None:
        with reading(self._folder), self._showing_the_entry():
            items = {key: replace(self._items[key], mask=self.mask_file(key)) for key in ids}
            for image_id, found in checked_annotations(items, self.definition):
                self._known[image_id] = replace(found, maps=[])

    def _image_file(self, image_id: str) -> Path:
        return self._items[image_id].main

    def _own_mask_file(self, image_id: str) -> Path | None:
        return self._items[image_id].mask

    def _maps(self, image_id: str) -> list[Labels]:
        return self._read(image_id).maps

    def _values(self, image_id: str) -> set[int]:
        return set(self._facts(image_id).values.tolist())

    def _digest(self, image_id: str) -> str:
        item = self._items[image_id]
        return changed_digest(files_digest([item.main, *item.truths]), self._facts(image_id).changes)

    def _remarks(self) -> list[str]:
        copied = sum("copies" in found.changes for found in self._known.values())
        return [f"copies of annotations are counted once ({copied} of the images)"] * bool(copied)

    def _read(self, image_id: str) -> Annotations:
        return read_annotations(self._items[image_id], self.shape(image_id), self.definition)

    def _facts(self, image_id: str) -> Annotations:
        if image_id not in self._known:
            self._known[image_id] = replace(self._read(image_id), maps=[])
        return self._known[image_id]

    @contextmanager
    def _showing_the_entry(self) -> Iterator[None]:
        """A user who has written no entry needs one to follow the advice of an error."""
        try:
            yield
        except InputError as error:
            if not self._discovered:
                raise
            raise InputError(
                f"{error}\n\nThe folder was read by this entry. To change it, put it in datasets.toml and "
                f"give its name as the data set:\n\n{self.definition.as_toml()}".rstrip()
            ) from None


def _own_files(folder: Path, outside_mask: str) -> dict[str, Path]:
    """The files by name, without masks that an option names, and without what superbench itself wrote."""
    start = len(os.path.join(folder, ""))  # noqa: PTH118 (the separator is wanted)
    files = {str(path)[start:].replace(os.sep, "/"): path for path in visible_files(folder)}
    runs = {dirname(name) for name in files if name.endswith(".json")}
    results = tuple(place.removesuffix("runs") for place in runs if f"/{place}".endswith("/runs"))
    if "" in results:
        raise InputError("holds results as well as images; move them apart, and give --out another folder")
    real = folder.resolve().as_posix()
    is_mask = Pattern(Path(outside_mask).resolve().as_posix()).match
    return {
        name: path
        for name, path in files.items()
        if not (name.startswith(results) or is_output(name))
        and not (outside_mask and is_mask(f"{real}/{name}"))
    }


def _discovered(files: Mapping[str, Path], stated: Definition) -> dict[str, list[str]]:
    """The patterns for the files that the stated keys do not already account for."""

    def completed(patterns: dict[str, list[str]]) -> dict[str, list[str]]:
        return patterns | (
            {"exclude": [*stated.exclude, *patterns["exclude"]]} if "exclude" in patterns else {}
        )

    taken = Layout(stated.patterns)
    try:
        return completed(discover({name: path for name, path in files.items() if not taken.kind_of(name)}))
    except Doubtful as doubt:
        entries = (
            f"# {description}\n{stated.with_keys(completed(patterns)).as_toml()}"
            for description, patterns in doubt.readings.items()
        )
        which = "one of these entries" if len(doubt.readings) > 1 else "this entry"
        raise InputError(
            f"{doubt}\nPut {which} in datasets.toml, "
            f"and give its name as the data set:\n\n{'\n'.join(entries)}".rstrip()
        ) from None
