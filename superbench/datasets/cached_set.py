"""A data set that is read from the cache."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from superbench.datasets.annotations import ask_about_void
from superbench.datasets.base import Dataset
from superbench.datasets.cache import cached, require
from superbench.datasets.catalogue import Definition, find_definition
from superbench.datasets.converted import Converted
from superbench.errors import InputError
from superbench.files.labels import Labels
from superbench.files.pixels import Image
from superbench.files.reading import reading


class CachedSet(Dataset):
    """A set that was fetched or added, and converted."""

    def __init__(
        self, definition: Definition, address: str, keys: Mapping[str, object], *, fetch: bool
    ) -> None:
        super().__init__(definition, address, keys)
        self._fetch = fetch
        # A mask that an option names replaces the set's own, which stay part of its copy.
        converted = self.definition.model_copy(update={"masks": definition.masks})
        if not definition.file and cached(converted).folder != cached(definition).folder:
            raise InputError(f"{self.name} is built in, and takes neither exif nor channel_axis")
        self._files = require(converted, may_fetch=fetch)
        self._records = self._files.records
        self._splits = {key: record["split"] for key, record in self._records.items()}

    def shape(self, image_id: str) -> tuple[int, int]:
        height, width = self._records[image_id]["shape"]
        return height, width

    def annotators(self, image_id: str) -> int:
        return self._records[image_id]["count"]

    def file_names(self, image_id: str) -> list[str]:
        patterns = [self.definition.images[0], *self.definition.truths * bool(self.annotators(image_id))]
        return [
            text.replace("{id}", image_id).replace("{split}", self.split_of(image_id)) for text in patterns
        ]

    def load(self, image_id: str) -> Image:
        with self._naming_the_repair():
            return super().load(image_id)

    def _check_annotations(self, ids: Sequence[str]) -> None:
        if self.definition.file and self.definition.ignore is None:
            values = {value for image_id in ids for value in self._values(image_id)}
            with reading(self.name):
                ask_about_void(values, ())

    def _image_file(self, image_id: str) -> Path:
        return self._files.folder / self._records[image_id]["image"]

    def _own_mask_file(self, image_id: str) -> Path | None:
        name = self._records[image_id].get("mask")
        return self._files.folder / name if name else None

    def _maps(self, image_id: str) -> list[Labels]:
        with self._naming_the_repair():
            return self._files.maps(image_id)

    def _values(self, image_id: str) -> set[int]:
        with self._naming_the_repair():
            return self._files.values(image_id)

    def _digest(self, image_id: str) -> str:
        return self._records[image_id]["digest"]

    def require_ucm(self, ids: Iterable[str]) -> None:
        ids = list(ids)
        if missing := [image_id for image_id in ids if image_id not in self._ucms.records]:
            raise InputError(
                f"{self.definition.ucm} has no UCM for {len(missing)} of the {len(ids)} images, such as "
                f"{missing[0]} ({self.split_of(missing[0])} split); it holds {self._ucm_definition.ucms[0]}"
            )

    def ucm(self, image_id: str) -> NDArray[np.float32]:
        self.require_ucm([image_id])
        return self._ucms.maps(image_id)[0]

    @contextmanager
    def _naming_the_repair(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            if self._files.is_intact():
                raise
            raise InputError(
                f"{error}. The cache is damaged; run `superbench data fetch {self.name}`"
            ) from error

    @cached_property
    def _ucm_definition(self) -> Definition:
        if not self.definition.ucm:
            raise self._no_ucm()
        return find_definition(self.definition.ucm, self.definition.file)

    @cached_property
    def _ucms(self) -> Converted:
        return require(self._ucm_definition, may_fetch=self._fetch)
