"""A data set that is read in place, from a folder."""

from pathlib import Path

import numpy as np

from superbench.datasets.base import Dataset, files_digest, with_value_range
from superbench.datasets.catalogue import Definition
from superbench.datasets.discovery import discover
from superbench.datasets.layout import Layout, group_by_image
from superbench.errors import InputError
from superbench.files.images import image_shape, read_image
from superbench.files.labels import misfit, read_label_maps
from superbench.files.listing import bullets, visible_files
from superbench.files.reading import reading


class FolderSet(Dataset):
    """The images of a folder, found by the definition's patterns or else by the usual layouts."""

    def __init__(self, definition: Definition, source: str) -> None:
        self._folder = Path(definition.path)
        self._value_range = definition.value_range
        with reading(self._folder):
            files = visible_files(self._folder)
            if definition.images:
                named = ((path.relative_to(self._folder).as_posix(), path) for path in files)
                self._items = group_by_image(Layout(definition.patterns).select(named))
            else:
                self._items = discover(self._folder, files)
        super().__init__(definition.name, source, {key: item.split for key, item in self._items.items()})

    def shape(self, image_id: str) -> tuple[int, int]:
        return image_shape(self._items[image_id].main)

    def annotators(self, image_id: str) -> int:
        paths = self._items[image_id].truths
        return sum(len(read_label_maps(path)) if path.suffix.lower() == ".mat" else 1 for path in paths)

    def image(self, image_id: str) -> np.ndarray:
        return read_image(self._items[image_id].main, self._value_range)

    def truths(self, image_id: str) -> list[np.ndarray]:
        shape = self.shape(image_id)
        return [truth for path in self._items[image_id].truths for truth in read_label_maps(path, shape)]

    def digest(self, image_id: str) -> str:
        item = self._items[image_id]
        return with_value_range(files_digest([item.main, *item.truths]), self._value_range)

    def check(self) -> None:
        """List every image with a bad header, and every annotation that is unreadable or misshapen."""
        if faults := [fault for image_id in self._items for fault in self._faults(image_id)]:
            raise InputError(f"{self._folder} has files that cannot be used:{bullets(faults)}")

    def _faults(self, image_id: str) -> list[str]:
        try:
            shape = self.shape(image_id)
        except InputError as error:
            return [str(error)]
        return [fault for path in self._items[image_id].truths if (fault := misfit(path, shape))]
