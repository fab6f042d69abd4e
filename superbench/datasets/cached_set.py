"""A data set that is read from the cache."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property

import numpy as np

from superbench.datasets.base import Dataset, with_value_range
from superbench.datasets.cache import require
from superbench.datasets.catalogue import Definition, find_definition
from superbench.datasets.converted import Converted
from superbench.errors import InputError
from superbench.files.images import read_image


class CachedSet(Dataset):
    """A set that was fetched or added, and converted."""

    def __init__(self, definition: Definition, source: str, *, fetch: bool) -> None:
        self._definition = definition
        self._fetch = fetch
        self._files = require(definition, may_fetch=fetch)
        self._records = self._files.records
        super().__init__(
            definition.name, source, {key: record["split"] for key, record in self._records.items()}
        )

    def shape(self, image_id: str) -> tuple[int, int]:
        height, width = self._records[image_id]["shape"]
        return height, width

    def annotators(self, image_id: str) -> int:
        return self._records[image_id]["count"]

    def image(self, image_id: str) -> np.ndarray:
        with self._naming_the_repair():
            return read_image(
                self._files.folder / self._records[image_id]["image"], self._definition.value_range
            )

    def truths(self, image_id: str) -> list[np.ndarray]:
        with self._naming_the_repair():
            return self._files.maps(image_id)

    def digest(self, image_id: str) -> str:
        return with_value_range(self._records[image_id]["digest"], self._definition.value_range)

    def require_ucm(self, ids: Iterable[str]) -> None:
        ids = list(ids)
        if missing := [image_id for image_id in ids if image_id not in self._ucms.records]:
            raise InputError(
                f"{self._definition.ucm} has no UCM for {len(missing)} of the {len(ids)} images, such as "
                f"{missing[0]} ({self.split_of(missing[0])} split); it holds {self._ucm_definition.ucms}"
            )

    def ucm(self, image_id: str) -> np.ndarray:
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
        if not self._definition.ucm:
            raise self._no_ucm()
        return find_definition(self._definition.ucm, self._definition.file)

    @cached_property
    def _ucms(self) -> Converted:
        return require(self._ucm_definition, may_fetch=self._fetch)
