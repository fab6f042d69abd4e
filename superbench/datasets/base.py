"""What a data set is."""

import hashlib
import json
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from superbench.datasets.annotations import unknown_values
from superbench.datasets.catalogue import Definition
from superbench.datasets.layout import NO_SPLIT
from superbench.errors import InputError
from superbench.files.downloads import file_digest
from superbench.files.images import image_shape, load_image, read_mask
from superbench.files.labels import Labels
from superbench.files.listing import bullets, spread
from superbench.files.pixels import Image

SPLITS = ("train", "val", "test")
_SAMPLED = 32


def joint_digest(parts: Iterable[str]) -> str:
    """The SHA-256 of the parts, one a line."""
    return hashlib.sha256("".join(f"{part}\n" for part in parts).encode()).hexdigest()


def files_digest(paths: Iterable[Path]) -> str:
    """A short digest of the files' content, such as an image and its annotations."""
    return joint_digest(map(file_digest, paths))[:16]


def changed_digest(digest: str, changes: Iterable[object]) -> str:
    """A digest of files, changed by each thing that makes them read differently."""
    for change in filter(None, changes):
        digest = joint_digest([digest, str(change)])[:16]
    return digest


class Dataset(ABC):
    """Images with any number of annotations each.

    `open_dataset(source)` opens the same set again, with the same options and pairing. `location` is the
    folder or the datasets.toml behind it, and None for a built-in set.
    """

    _splits: Mapping[str, str]

    def __init__(self, definition: Definition, address: str, keys: Mapping[str, object]) -> None:
        self.definition = definition.with_keys(keys)
        self.name = definition.name
        stated = self.definition.model_dump(mode="json", include=set(keys))
        self.source = json.dumps({"dataset": address} | stated) if keys else address
        self.location = definition.file or (None if address == self.name else Path(address))

    def ids(self, split: str = "test") -> list[str]:
        """The sorted ids of one split or of `all`. A set without splits gives every image."""
        if split not in (*SPLITS, NO_SPLIT):
            raise InputError(f"the split must be {', '.join(SPLITS)} or {NO_SPLIT}, not {split!r}")
        present = set(self._splits.values())
        if split == NO_SPLIT or present == {NO_SPLIT}:
            return sorted(self._splits)
        if split not in present:
            choices = ", ".join([*sorted(present - {NO_SPLIT}), NO_SPLIT])
            raise InputError(f"{self.name} has no {split} split; choose from: {choices}")
        return sorted(image_id for image_id, own in self._splits.items() if own == split)

    def split_of(self, image_id: str) -> str:
        """The image's split, or `all` in a set without splits."""
        return self._splits[image_id]

    def origin_of(self, image_id: str) -> tuple[str, str]:
        """The data set and split in which a learned method may have seen the image. Mostly, its own."""
        origin = self.definition.origin
        if origin and any(first <= image_id <= last for first, last in origin.ids):
            return origin.dataset, origin.split
        return self.name, self.split_of(image_id)

    def load(self, image_id: str) -> Image:
        """The image as a method receives it, with its bands and mask."""
        own, mask = self.definition, self.mask_file(image_id)
        exif = own.exif != "ignore"
        return load_image(
            self._image_file(image_id),
            own.value_range,
            mask=read_mask(mask, exif=exif) if mask else None,
            bands=own.bands,
            channel_axis=own.channel_axis,
            exif=exif,
        )

    def image(self, image_id: str) -> NDArray[np.uint8]:
        """The image: (H, W, 3) uint8."""
        return self.load(image_id).rgb

    def truths(self, image_id: str) -> list[Labels]:
        """An (H, W) integer array per annotator, in which −1 is unknown."""
        maps = self._maps(image_id)
        for value in unknown_values(self.definition.ignore):
            for labels in maps:
                labels[labels == value] = -1
        return maps

    def mask_file(self, image_id: str) -> Path | None:
        """The file with the pixels to segment, if the image has one."""
        outside = self.definition.outside_mask
        return Path(outside.replace("{id}", image_id)) if outside else self._own_mask_file(image_id)

    def digest(self, image_id: str) -> str:
        """Changes whenever the image, its mask or its annotations do, or the way in which they are read."""
        own, mask = self.definition, self.mask_file(image_id)
        ignored = unknown_values(own.ignore)
        changes = [
            own.value_range,
            own.bands and f"bands {own.bands}",
            own.channel_axis is not None and f"channel axis {own.channel_axis}",
            mask and f"mask {file_digest(mask)}",
            ignored and sorted(self._values(image_id).intersection(ignored)),
        ]
        return changed_digest(self._digest(image_id), changes)

    def summary(self) -> str:
        """One line with the counts, an example of the pairing, and how the files are read."""
        ids, own = self.ids(NO_SPLIT), self.definition
        sizes = Counter(self._splits.values())
        splits = ", ".join(f"{sizes[split]} {split}" for split in SPLITS if split in sizes)
        annotated = list(filter(self._is_annotated, ids))
        total = sum(map(self.annotators, annotated)) if all(map(self._is_counted, annotated)) else 0
        image, *truths = self.file_names((annotated or ids)[0])
        parts = [
            f"{self.name}: {_counted(len(ids), 'image')}{f' ({splits})' if splits else ''}, "
            + (f"{len(annotated)} annotated" if annotated else "none annotated")
            + (f", {total} annotations" if total > len(annotated) else ""),
            f"for example {image}"
            + (f" with {truths[0]}" if truths else "")
            + (f" and {len(truths) - 1} more" if len(truths) > 1 else ""),
            own.masks and f"masks {', '.join(own.masks)}",
            own.ignore and f"unknown: {', '.join(map(str, own.ignore))}",
            own.threshold is not None and f"annotations cut at {own.threshold}",
            own.exif and f"EXIF: {own.exif}",
            *self._remarks(),
        ]
        return "; ".join(map(str, filter(None, parts)))

    def check(self, ids: Iterable[str]) -> None:
        """Refuse the set, before any work, if those images' files cannot be used as they are paired.

        A few others are checked too, as what a value such as 255 means shows only across the set.
        """
        everything = self.ids(NO_SPLIT)
        chosen = {*ids, *spread(list(filter(self._is_annotated, everything)), _SAMPLED)}
        checked = [image_id for image_id in everything if image_id in chosen]
        self._check_annotations(checked)
        masks = {key: mask for key in checked if (mask := self.mask_file(key))}
        faults = []
        shapes: dict[Path, tuple[int, int]] = {}
        for image_id, mask in masks.items():
            try:
                if mask not in shapes:
                    shapes[mask] = image_shape(mask, exif=self.definition.exif != "ignore")
                if shapes[mask] != (shape := self.shape(image_id)):
                    faults.append(f"{mask}: does not have the size of {image_id}, {shape[1]} × {shape[0]}")
            except InputError as error:
                faults.append(str(error))
        if faults:
            raise InputError(f"these masks cannot be used:{bullets(dict.fromkeys(faults))}")

    @abstractmethod
    def shape(self, image_id: str) -> tuple[int, int]:
        """Height and width, without decoding the image."""

    @abstractmethod
    def annotators(self, image_id: str) -> int:
        """How many annotations the image has."""

    @abstractmethod
    def file_names(self, image_id: str) -> list[str]:
        """The names, within the set, of the image's file and then of its annotations'."""

    def require_ucm(self, ids: Iterable[str]) -> None:
        """Make sure that `ucm` works for these images, fetching the maps if need be."""
        raise self._no_ucm()

    def ucm(self, image_id: str) -> NDArray[np.float32]:
        """The ultrametric contour map: (2H + 1, 2W + 1)."""
        raise self._no_ucm()

    def _no_ucm(self) -> InputError:
        return InputError(f"{self.name} has no UCMs; edges=ucm needs the test split of bsds500")

    def _is_annotated(self, image_id: str) -> bool:
        return bool(self.annotators(image_id))

    def _is_counted(self, image_id: str) -> bool:
        """Whether `annotators` needs to read no file."""
        return True

    @abstractmethod
    def _check_annotations(self, ids: Sequence[str]) -> None: ...

    @abstractmethod
    def _image_file(self, image_id: str) -> Path: ...

    @abstractmethod
    def _own_mask_file(self, image_id: str) -> Path | None: ...

    @abstractmethod
    def _maps(self, image_id: str) -> list[Labels]:
        """The annotations, before any value is ignored, in arrays that the caller may change."""

    @abstractmethod
    def _values(self, image_id: str) -> set[int]:
        """The values in those."""

    @abstractmethod
    def _digest(self, image_id: str) -> str:
        """That of the image and its annotations."""

    def _remarks(self) -> list[str]:
        return []


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"
