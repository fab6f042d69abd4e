"""Reads and writes label maps."""

from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from superbench.errors import InputError
from superbench.files.georeference import Georeference
from superbench.files.label_pictures import picture_numbers
from superbench.files.label_text import parse_label_text, read_text
from superbench.files.label_writing import save_labels
from superbench.files.pixels import check_size
from superbench.files.rasters import open_raster
from superbench.files.reading import reading

PICTURE_SUFFIXES = (".png", ".tif", ".tiff", ".bmp", ".pgm", ".gif")
_TEXT_SUFFIXES = (".csv", ".tsv", ".txt")
LABEL_SUFFIXES = (*PICTURE_SUFFIXES, ".npy", ".mat", *_TEXT_SUFFIXES)
MAX_GREY_LABEL = 2**16 - 1
LOSSY = "holds a JPEG image, but a label map must be in a lossless format"
_MAT_NAMES = ("groundtruth", "segs", "labels", "label", "segmentation", "segments")


type Labels = NDArray[np.signedinteger]


def as_labels(labels: ArrayLike, name: str = "a label map") -> Labels:
    """A label map as C-ordered (H, W) int32, or int64 where its values need that. `name` starts errors."""
    array = np.asarray(labels)
    if array.ndim == 3 and 1 in (array.shape[0], array.shape[2]):
        array = array[..., 0] if array.shape[2] == 1 else array[0]
    if array.ndim != 2 or array.size == 0:
        raise InputError(
            f"{name} must be a 2-D (H, W) array with at least one pixel, not of shape {array.shape}"
        )
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name} must hold integers, not {array.dtype}")
    check_size(*array.shape)
    largest = 0 if np.can_cast(array.dtype, np.int32) else max(float(array.max()), -float(array.min()))
    if array.dtype.kind == "f" and not (largest < 2**53 and (array == np.rint(array)).all()):
        raise InputError(f"{name} must hold integers, or whole numbers below 2^53 with no NaN")
    return np.ascontiguousarray(array, np.int32 if largest < 2**31 else np.int64)


def read_label_maps(path: str | Path, shape: tuple[int, int] | None = None) -> list[Labels]:
    """Every map in a file. Only a MAT file with a cell array holds several. Each must have `shape`."""
    with reading(path):
        return [check_fit(as_labels(array), shape) for array in read_arrays(Path(path), shape)]


def check_fit(labels: Labels, shape: tuple[int, int] | None) -> Labels:
    """The label map, if it has the shape of its image."""
    if shape and labels.shape != tuple(shape):
        (rows, columns), (height, width) = labels.shape, shape
        hint = " (transposed?)" if (columns, rows) == (height, width) else ""
        raise InputError(f"is {columns} × {rows}, but its image is {width} × {height}{hint}")
    return labels


def read_labels(path: str | Path, shape: tuple[int, int] | None = None) -> Labels:
    """The one label map in a file, as a 2-D integer array.

    Parameters
    ----------
    path : str or Path
    shape : (height, width), optional
        The image's, which the map must have. It also tells a text file's row and column numbers from labels.

    Examples
    --------
    >>> np.savetxt("labels.csv", [[3, 3, 7], [3, 7, 7]], delimiter=",")
    >>> read_labels("labels.csv").tolist()
    [[3, 3, 7], [3, 7, 7]]
    """
    maps = read_label_maps(path, shape)
    if len(maps) != 1:
        raise InputError(f"{path}: holds {len(maps)} label maps, where one is needed")
    return maps[0]


def write_labels(path: str | Path, labels: ArrayLike, georeference: Georeference = ()) -> None:
    """Save a label map without loss, in the format of the suffix: png, tif, npy, mat or csv.

    Parameters
    ----------
    path : str or Path
        A PNG is 16-bit grey. With labels above 65535 it is RGB, and a label is 65536·R + 256·G + B.
    labels : (H, W) integer array
        −1 is the outside of a mask. In a PNG it is white, and marked as transparent.
    georeference : optional
        That of an image from `load_image`, which a TIFF or PNG keeps.

    Examples
    --------
    >>> write_labels("labels.png", [[-1, 0, 1]])
    >>> read_labels("labels.png").tolist()
    [[-1, 0, 1]]
    """
    save_labels(Path(path), as_labels(labels), georeference, {})


def read_arrays(path: Path, shape: tuple[int, int] | None) -> list[np.ndarray]:
    """The numbers in a label file, not yet checked."""
    suffix = path.suffix.lower()
    if suffix in PICTURE_SUFFIXES:
        with open_raster(path) as raster:
            if raster.lossy:
                raise InputError(LOSSY)
            labels = picture_numbers(raster).packed()
            if raster.nodata is not None and suffix == ".png":
                labels = np.where(labels == raster.nodata, np.int64(-1), labels)
            return [labels]
    if suffix in _TEXT_SUFFIXES:
        return [parse_label_text(read_text(path), shape)]
    if suffix == ".npy":
        mapped = np.lib.format.open_memmap(path, mode="r")  # Mapped, so that its size is checked first.
        check_size(*(*mapped.shape, 1, 1)[:2])
        return [np.array(mapped)]
    if suffix == ".mat":
        return _read_mat(path)
    raise InputError(f"a label map must be in a lossless format: {', '.join(LABEL_SUFFIXES)}")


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
