"""What a data set is."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from superbench.errors import InputError
from superbench.files.downloads import file_digest
from superbench.files.pixels import Image

SPLITS = ("train", "val", "test")
NO_SPLIT = "all"


def joint_digest(parts: Iterable[str]) -> str:
    """The SHA-256 of the parts, one a line."""
    return hashlib.sha256("".join(f"{part}\n" for part in parts).encode()).hexdigest()


def files_digest(paths: Iterable[Path]) -> str:
    """A short digest of the files' content, such as an image and its annotations."""
    return joint_digest(map(file_digest, paths))[:16]


def with_value_range(digest: str, value_range: tuple[float, float] | None) -> str:
    """An image's digest, changed by a value range since that changes the pixels."""
    return joint_digest([digest, str(value_range)])[:16] if value_range else digest


class Dataset(ABC):
    """Images with any number of annotations each. `open_dataset(source)` opens the same set again."""

    def __init__(self, name: str, source: str, splits: dict[str, str]) -> None:
        self.name = name
        self.source = source
        self._splits = splits

    def ids(self, split: str = "test") -> list[str]:
        """The sorted ids of one split or of `all`. A set without splits gives every image."""
        if split not in (*SPLITS, NO_SPLIT):
            raise InputError(f"the split must be {', '.join(SPLITS)} or {NO_SPLIT}, not {split!r}")
        present = set(self._splits.values())
        if split == NO_SPLIT or present == {NO_SPLIT}:
            return sorted(self._splits)
        if split not in present:
            raise InputError(
                f"{self.name} has no {split} split; choose from: {', '.join(sorted(present))}, all"
            )
        return sorted(image_id for image_id, own in self._splits.items() if own == split)

    def split_of(self, image_id: str) -> str:
        """The image's split, or `all` in a set without splits."""
        return self._splits[image_id]

    @abstractmethod
    def shape(self, image_id: str) -> tuple[int, int]:
        """Height and width, without decoding the image."""

    @abstractmethod
    def annotators(self, image_id: str) -> int:
        """How many annotations the image has."""

    @abstractmethod
    def image(self, image_id: str) -> np.ndarray:
        """The image: (H, W, 3) uint8."""

    def load(self, image_id: str) -> Image:
        """The image as a method receives it."""
        return Image(self.image(image_id))

    @abstractmethod
    def truths(self, image_id: str) -> list[np.ndarray]:
        """An (H, W) integer array per annotator, in which −1 is unknown."""

    @abstractmethod
    def digest(self, image_id: str) -> str:
        """Changes whenever the image or one of its annotations does."""

    def require_ucm(self, ids: Iterable[str]) -> None:
        """Make sure that `ucm` works for these images, fetching the maps if need be."""
        raise self._no_ucm()

    def ucm(self, image_id: str) -> np.ndarray:
        """The ultrametric contour map: (2H + 1, 2W + 1) float32."""
        raise self._no_ucm()

    def _no_ucm(self) -> InputError:
        return InputError(f"{self.name} has no UCMs; edges=ucm needs the test split of bsds500")
