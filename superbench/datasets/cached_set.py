"""A data set that is read from the cache."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property

import numpy as np

from superbench.datasets.base import Dataset, with_value_range
from superbench.datasets.cache import require
from superbench.datasets.catalogue import Entry, find_entry
from superbench.datasets.converted import Converted
from superbench.errors import InputError
from superbench.files.images import read_image


class CachedSet(Dataset):
    """A set that was fetched or added, and converted."""

    def __init__(self, entry: Entry, source: str, *, fetch: bool) -> None:
        self._entry = entry
        self._fetch = fetch
        self._files = require(entry, may_fetch=fetch)
        self._records = self._files.records
        super().__init__(entry.name, source, {key: record["split"] for key, record in self._records.items()})

    def shape(self, image_id: str) -> tuple[int, int]:
        return tuple(self._records[image_id]["shape"])

    def annotators(self, image_id: str) -> int:
        return self._records[image_id]["count"]

    def image(self, image_id: str) -> np.ndarray:
        with self._naming_the_repair():
            return read_image(self._files.folder / self._records[image_id]["image"], self._entry.value_range)

    def truths(self, image_id: str) -> list[np.ndarray]:
        with self._naming_the_repair():
            return self._files.maps(image_id)

    def digest(self, image_id: str) -> str:
        return with_value_range(self._records[image_id]["digest"], self._entry.value_range)

    def require_ucm(self, ids: Iterable[str]) -> None:
        ids = list(ids)
        if missing := [image_id for image_id in ids if image_id not in self._ucms.records]:
            raise InputError(
                f"{self._entry.ucm} has no UCM for {len(missing)} of the {len(ids)} images, such as "
                f"{missing[0]} ({self.split_of(missing[0])} split); it holds {self._ucm_entry.ucms}"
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
    def _ucm_entry(self) -> Entry:
        if not self._entry.ucm:
            raise self._no_ucm()
        return find_entry(self._entry.ucm, self._entry.file)

    @cached_property
    def _ucms(self) -> Converted:
        return require(self._ucm_entry, may_fetch=self._fetch)
