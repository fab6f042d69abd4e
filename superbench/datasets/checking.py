"""Checks the files of a user's data set before any work is done on them."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from superbench.datasets.annotations import Annotations, ask_about_void, orientation_of, read_annotations
from superbench.datasets.catalogue import Definition
from superbench.datasets.layout import Item
from superbench.errors import InputError
from superbench.files.listing import bullets
from superbench.files.rasters import open_raster
from superbench.files.reading import reading


def shape_of(image: Path, definition: Definition) -> tuple[int, int]:
    """An image's height and width, as that set reads it."""
    return _header(image, definition)[0]


def _header(image: Path, definition: Definition) -> tuple[tuple[int, int], int]:
    """The shape and the EXIF orientation."""
    exif = definition.exif != "ignore"
    with reading(image), open_raster(image, exif=exif, channel_axis=definition.channel_axis) as raster:
        return raster.shape, raster.applied_orientation


def checked_annotations(
    items: Mapping[str, Item], definition: Definition
) -> Iterator[tuple[str, Annotations]]:
    """Each sound image's annotations. At the end, one error lists the files that cannot be used."""
    faults: list[str] = []
    turned: list[Item] = []
    values: set[int] = set()
    nodata: set[int] = set()
    for image_id, item in items.items():
        try:
            shape, orientation = _header(item.main, definition)
        except InputError as error:
            faults.append(str(error))
            continue
        try:
            found = read_annotations(item, shape, definition, check=True)
        except InputError:
            own = _faults(item, shape, definition)
            faults += own
            if definition.exif is None and "transposed" in own[0] and orientation != 1:
                turned.append(item)
            continue
        if definition.exif is None and _may_be_misaligned(item, shape, orientation):
            turned.append(item)
        values.update(found.values.tolist())
        nodata |= found.nodata
        yield image_id, found
    if turned:
        raise InputError(
            "EXIF turns or mirrors these images, and not every annotation tool heeds it:"
            f"{bullets(item.main for item in turned)}\n"
            'If they were annotated as viewers show them, give `--exif apply`, or `exif = "apply"` in '
            'datasets.toml. If as their pixels are stored, give `--exif ignore`, or `exif = "ignore"`.'
        )
    if faults:
        raise InputError(f"these files cannot be used:{bullets(faults)}")
    if definition.ignore is None:
        ask_about_void(values, nodata)


def _faults(item: Item, shape: tuple[int, int], definition: Definition) -> list[str]:
    faults = []
    for path in item.truths:
        try:
            read_annotations(replace(item, truths=[path]), shape, definition, check=True)
        except InputError as error:
            faults.append(str(error))
    return faults


def _may_be_misaligned(item: Item, shape: tuple[int, int], orientation: int) -> bool:
    """Whether EXIF turns the image in a way that its shape cannot show, and not all that goes with it."""
    if orientation == 1 or (orientation > 4 and shape[0] != shape[1]):
        return False
    return any(orientation_of(path) != orientation for path in (*item.truths, *filter(None, [item.mask])))
