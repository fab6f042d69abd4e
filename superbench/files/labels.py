"""Reads and writes label maps."""

import math
from pathlib import Path

import numpy as np

from superbench.errors import InputError
from superbench.files.atomic import writing
from superbench.files.images import write_png
from superbench.files.label_text import parse_label_text
from superbench.files.pixels import check_size
from superbench.files.rasters import open_raster
from superbench.files.reading import reading

_RASTER_SUFFIXES = (".png", ".tif", ".tiff", ".bmp", ".pgm", ".gif")
_TEXT_SUFFIXES = (".csv", ".tsv", ".txt")
LABEL_SUFFIXES = (*_RASTER_SUFFIXES, ".npy", ".mat", *_TEXT_SUFFIXES)
MAX_GREY_LABEL = 2**16 - 1
_MAX_TEXT_BYTES = 2**30
_MAT_NAMES = ("groundtruth", "segs", "labels", "label", "segmentation", "segments")


def read_label_maps(path: str | Path) -> list[np.ndarray]:
    """Every map in a file, as 2-D integer arrays. Only a MAT file with a cell array holds several."""
    path = Path(path)
    with reading(path):
        return [_as_labels(array) for array in _read_arrays(path)]


def read_labels(path: str | Path) -> np.ndarray:
    """The one label map in a file, as a 2-D integer array."""
    maps = read_label_maps(path)
    if len(maps) != 1:
        raise InputError(f"{path}: holds {len(maps)} label maps, where one is needed")
    return maps[0]


def misfit(path: Path, image_shape: tuple[int, int], *, single: bool = False) -> str | None:
    """Why the file cannot be the label maps (or the `single` one) of an image of that shape, if it cannot."""
    try:
        maps = [read_labels(path)] if single else read_label_maps(path)
    except InputError as error:
        return str(error)
    if not (wrong := {labels.shape for labels in maps} - {image_shape}):
        return None
    (rows, columns), (height, width) = min(wrong), image_shape
    hint = " (transposed?)" if (columns, rows) == image_shape else ""
    return f"{path}: is {columns} × {rows}, but its image is {width} × {height}{hint}"


def write_labels(path: str | Path, labels: np.ndarray) -> None:
    """Save a label map without loss, in the format of the suffix: png, tif, npy, mat or csv.

    A PNG is 16-bit grey. With labels above 65535 it is RGB, and a label is 65536·R + 256·G + B.
    """
    labels = _as_labels(np.asarray(labels))
    suffix = Path(path).suffix.lower()
    if suffix == ".png":
        write_png(path, _png_pixels(labels))
        return
    with writing(path) as temporary, temporary.open("wb") as file:
        if suffix in (".tif", ".tiff"):
            from tifffile import imwrite

            imwrite(file, labels, photometric="minisblack", compression="zlib", compressionargs={"level": 1})
        elif suffix == ".npy":
            np.save(file, labels)
        elif suffix == ".mat":
            from scipy.io import savemat

            savemat(file, {"labels": labels}, do_compression=True)
        elif suffix == ".csv":
            np.savetxt(file, labels, fmt="%d", delimiter=",")
        else:
            raise InputError(f"{path}: label maps are written as png, tif, npy, mat or csv")


def _png_pixels(labels: np.ndarray) -> np.ndarray:
    lowest, highest = labels.min(), labels.max()
    if lowest < 0 or highest >= 2**24:
        raise InputError(f"a PNG cannot hold labels from {lowest} to {highest}; use tif or npy")
    if highest <= MAX_GREY_LABEL:
        return labels.astype(np.uint16)
    return np.stack([(labels >> shift).astype(np.uint8) for shift in (16, 8, 0)], axis=2)


def _read_arrays(path: Path) -> list[np.ndarray]:
    suffix = path.suffix.lower()
    if suffix in _RASTER_SUFFIXES:
        with open_raster(path) as raster:
            if raster.lossy:
                raise InputError("holds a JPEG image, but a label map must be in a lossless format")
            return [_colours_as_numbers(raster.upright(colours=False))]
    if suffix in _TEXT_SUFFIXES:
        return [parse_label_text(_read_text(path))]
    if suffix == ".npy":
        return [np.lib.format.open_memmap(path, mode="r")]
    if suffix == ".mat":
        return _read_mat(path)
    raise InputError(f"a label map must be in a lossless format: {', '.join(LABEL_SUFFIXES)}")


def _read_text(path: Path) -> str:
    from charset_normalizer import from_path

    if path.stat().st_size > _MAX_TEXT_BYTES:
        raise InputError("is above the limit of 1 GiB for text; save it as TIFF or NPY")
    # No threshold, as a grid of digits looks like noise beside prose.
    return str(from_path(path, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=math.inf).best() or "")


def _colours_as_numbers(pixels: np.ndarray) -> np.ndarray:
    if pixels.ndim == 2 or pixels.shape[2] not in (3, 4) or pixels.dtype not in (np.uint8, np.uint16):
        return pixels
    return pixels[..., :3] @ (np.iinfo(pixels.dtype).max + 1) ** np.array([2, 1, 0], np.int64)


def _read_mat(path: Path) -> list[np.ndarray]:
    from scipy.io import loadmat

    try:
        content = loadmat(path, appendmat=False)
    except NotImplementedError:
        raise InputError("is a MAT file of version 7.3; save it again with save(..., '-v7')") from None
    found = {name: maps for name, value in content.items() if (maps := _maps_within(value))}
    # Counts, timings and a copy of the image are often saved beside the labels.
    chosen = (
        [name for name in found if name.lower() in _MAT_NAMES]
        or [name for name, maps in found.items() if min(maps[0].shape) > 1]
        or list(found)
    )
    if len(chosen) != 1:
        raise InputError(
            f"must hold one 2-D array, or one named `labels`; it has: {', '.join(found) or 'none'}"
        )
    return found[chosen[0]]


def _maps_within(value: object) -> list[np.ndarray]:
    """The matrices in a MATLAB value: itself, those of a cell array, or a BSDS struct's `Segmentation`."""
    if not isinstance(value, np.ndarray):
        return []
    if value.dtype.names:
        return _maps_within(value["Segmentation"]) if "Segmentation" in value.dtype.names else []
    if value.dtype == object:
        return [matrix for cell in value.flat for matrix in _maps_within(cell)]
    return [value] if value.ndim == 2 and value.dtype.kind in "biuf" else []


def _as_labels(array: np.ndarray) -> np.ndarray:
    """A C-ordered int32 copy, or int64 where the values need it."""
    if array.ndim == 3 and 1 in (array.shape[0], array.shape[2]):
        array = array[..., 0] if array.shape[2] == 1 else array[0]
    if array.ndim != 2 or array.size == 0 or array.dtype.kind not in "biuf":
        raise InputError(
            f"a label map must be a 2-D array of numbers, not {array.dtype} of shape {array.shape}"
        )
    check_size(*array.shape)
    largest = max(float(array.max()), -float(array.min()))
    if array.dtype.kind == "f" and not (largest < 2**53 and (array == np.rint(array)).all()):
        raise InputError("labels must be whole numbers below 2^53, with no NaN")
    return np.array(array, np.int32 if largest < 2**31 else np.int64, order="C")
