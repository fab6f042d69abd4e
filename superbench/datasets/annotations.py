"""Reads an image's annotations as its data set's definition says, and refuses what is no annotation."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from superbench.datasets.catalogue import Definition
from superbench.datasets.layout import Item
from superbench.errors import InputError
from superbench.files.images import IMAGE_SUFFIXES
from superbench.files.label_content import count_shades, distinct_values, is_photograph
from superbench.files.label_pictures import colour_number, picture_numbers
from superbench.files.labels import (
    LOSSY,
    Labels,
    as_labels,
    check_fit,
    read_arrays,
)
from superbench.files.rasters import open_raster
from superbench.files.reading import reading

_VOC_VOID = "#e0e0c0"


@dataclass
class Annotations:
    """A map per annotator. `changes` names what they owe to more than the files' plain values."""

    maps: list[Labels] = field(default_factory=list)
    count: int = 0
    changes: list[str] = field(default_factory=list)
    values: Labels = field(default_factory=lambda: np.empty(0, np.int64))
    nodata: set[int] = field(default_factory=set)


def read_annotations(
    item: Item, shape: tuple[int, int], definition: Definition, *, check: bool = False
) -> Annotations:
    """An image's maps, before any value is ignored. With `check`, their content is looked at."""
    found = Annotations()
    by_file: dict[Path, list[Labels]] = {}
    for path in item.truths:
        with reading(path):
            arrays = _read(path, shape, definition, found)
            if definition.threshold is not None:
                arrays = [array >= definition.threshold for array in arrays]
            elif any(array.dtype.kind == "f" and (array % 1 > 0).any() for array in arrays):
                raise InputError(
                    "holds fractions, but labels are whole numbers. If it is a soft mask on 0–1, "
                    "give `threshold = 0.5` in datasets.toml"
                )
            by_file[path] = [check_fit(as_labels(array), shape) for array in arrays]
            for array, labels in zip(arrays, by_file[path], strict=True):
                narrow = array.reshape(labels.shape) if array.dtype == np.uint8 else labels  # Scans faster.
                values = distinct_values(narrow)
                if check and definition.check_content:
                    _check_content(narrow, values)
                found.values = np.union1d(found.values, values)
    found.maps = _without_copies(by_file)
    found.count = len(found.maps)
    if found.count < sum(map(len, by_file.values())):
        found.changes.append("copies")
    if definition.exif == "ignore" and orientation_of(item.main) != 1:
        found.changes.append("no EXIF")
    if item.truths and definition.threshold is not None:
        found.changes.append(f"threshold {definition.threshold}")
    return found


def orientation_of(path: Path) -> int:
    """A file's EXIF orientation, which is 1 if it is shown as it is stored."""
    if path.suffix.lower() not in IMAGE_SUFFIXES:
        return 1
    with reading(path), open_raster(path) as raster:
        return raster.applied_orientation


def _read(path: Path, shape: tuple[int, int], definition: Definition, found: Annotations) -> list[np.ndarray]:
    if path.suffix.lower() not in IMAGE_SUFFIXES:
        return read_arrays(path, shape)
    with open_raster(path, exif=definition.exif != "ignore") as raster:
        if definition.threshold is None and raster.lossy:
            raise InputError(
                f"{LOSSY}. If it is a mask of two classes, give `threshold = 128` in datasets.toml; "
                "otherwise save it again from its source, as PNG"
            )
        numbers = picture_numbers(raster, colours=definition.threshold is not None)
        if numbers.uses_alpha:
            found.changes.append("alpha")
        if raster.nodata is not None and float(raster.nodata).is_integer():
            found.nodata.add(int(raster.nodata))
    return [numbers.as_annotation() if definition.threshold is None else numbers.brightness()]


def _check_content(labels: Labels, values: np.ndarray) -> None:
    anyway = "if every value really is a segment, give `check_content = false` in datasets.toml"
    if is_photograph(labels):
        raise InputError(f"looks like a photograph, not like a label map; {anyway}")
    if shades := count_shades(labels, values):
        middle = (int(values[-1]) + 1) // 2 if values[-1] < 2**16 else 128
        raise InputError(
            f"looks smoothed, resampled or compressed: {shades} of its {values.size} values shade soft "
            f"edges or are specks. For a mask of two classes give `threshold = {middle}`; {anyway}"
        )


def _without_copies(by_file: dict[Path, list[Labels]]) -> list[Labels]:
    """The maps, without those that repeat another in a second format or with other numbers.

    People who agree save alike, so equal files of one format all count, as do maps that mark nothing.
    """
    kept: dict[Path, list[Labels]] = {}
    for path in sorted(by_file, key=lambda path: -len(by_file[path])):
        earlier = [(other.suffix.lower(), one) for other, maps in kept.items() for one in maps]
        kept[path] = [
            labels
            for labels in by_file[path]
            if not any(
                _same_segments(labels, one) and (kind != path.suffix.lower() or (labels != one).any())
                for kind, one in earlier
            )
        ]
    return [labels for path in by_file for labels in kept[path]]


def _same_segments(first: Labels, second: Labels) -> bool:
    a, b = first.reshape(-1), second.reshape(-1)
    changes = a[1:] != a[:-1]
    if not changes.any() or (changes != (b[1:] != b[:-1])).any():
        return False
    starts = np.flatnonzero(np.append(True, changes))
    pairs = np.unique([a[starts], b[starts]], axis=1)
    return np.unique(pairs[0]).size == np.unique(pairs[1]).size == pairs.shape[1]


def unknown_values(ignore: Iterable[int | str] | None) -> list[int]:
    """The numbers that those values and colours have in an annotation."""
    return sorted(
        {colour_number(value) if isinstance(value, str) else value for value in ignore or ()} - {-1}
    )


def ask_about_void(values: Collection[int], nodata: Collection[int]) -> None:
    """Stop if one of all the values in a set's annotations may mark unknown pixels as well as a segment."""
    known = sorted(value for value in values if value >= 0)
    doubtful: list[int | str] = [value for value in nodata if value in known]
    if colour_number(_VOC_VOID) in known:
        doubtful.append(_VOC_VOID)
    # Black and white alone make a mask, and evenly spread greys are classes made visible.
    if known and (top := known[-1]) in (2**8 - 1, 2**16 - 1) and top - 1 not in known:
        levels = sorted({0, *known})
        if not np.allclose(levels, np.linspace(0, top, len(levels)), rtol=0, atol=1.5) and len(levels) > 2:
            doubtful.append(top)
    if doubtful:
        value = doubtful[0]
        quoted = f'"{value}"' if isinstance(value, str) else value
        raise InputError(
            f"the annotations hold {value}, which often marks void pixels but may be a segment. "
            f"To leave those pixels out, give `--ignore {quoted}`, or `ignore = [{quoted}]` in "
            "datasets.toml. If it is a segment, give `--ignore none`, or `ignore = []`."
        )
