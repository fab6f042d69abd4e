"""Writes label maps. −1, the outside of a mask, survives in every format."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from superbench.errors import InputError
from superbench.files.atomic import writing
from superbench.files.georeference import Georeference, Tag, gdal_sidecar
from superbench.files.images import write_png
from superbench.files.rasters import OUTSIDE_KEY

_GREY_WHITE, _RGB_WHITE = 2**16 - 1, 2**24 - 1


def sidecar_of(path: Path) -> Path:
    """Where GDAL and QGIS look for the georeference of a PNG."""
    return path.with_name(f"{path.name}.aux.xml")


def save_labels(
    path: Path, labels: NDArray[np.signedinteger], georeference: Georeference, text: Mapping[str, str]
) -> None:
    """Save a checked label map in the format of the suffix. Only a PNG holds `text`."""
    suffix = path.suffix.lower()
    if suffix == ".png":
        if sidecar := gdal_sidecar(georeference):
            with writing(sidecar_of(path)) as temporary:
                temporary.write_text(sidecar, encoding="ascii")
        else:
            sidecar_of(path).unlink(missing_ok=True)
        _save_png(path, labels, text)
        return
    with writing(path) as temporary, temporary.open("wb") as file:
        if suffix in (".tif", ".tiff"):
            from tifffile import imwrite

            from superbench.files.tiff import GDAL_NODATA

            outside = [Tag(GDAL_NODATA, 2, 3, b"-1\0")] if labels.min() == -1 else []
            imwrite(
                file,
                labels,
                photometric="minisblack",
                compression="zlib",
                compressionargs={"level": 1},
                extratags=[(*tag, True) for tag in (*georeference, *outside)],
            )
        elif suffix == ".npy":
            np.save(file, labels)
        elif suffix == ".mat":
            from scipy.io import savemat

            savemat(file, {"labels": labels}, do_compression=True)
        elif suffix == ".csv":
            file.writelines(map(_csv_line, labels))
        else:
            raise InputError(f"{path}: label maps are written as png, tif, npy, mat or csv")


def _csv_line(row: NDArray[np.signedinteger]) -> bytes:
    """Formats each run of a label once, which is ten times as quick as each pixel."""
    starts = np.flatnonzero(np.append(True, row[1:] != row[:-1]))
    runs = zip(row[starts].tolist(), np.diff(starts, append=len(row)).tolist(), strict=True)
    return b"".join([b"%d," % label * length for label, length in runs])[:-1] + b"\n"


def _save_png(path: Path, labels: NDArray[np.signedinteger], text: Mapping[str, str]) -> None:
    """16-bit grey where that holds the labels, or else RGB. −1 becomes white, which is marked as outside."""
    lowest, highest = int(labels.min()), int(labels.max())
    masked = lowest < 0
    if lowest < -1 or highest + masked > _RGB_WHITE:
        raise InputError(f"a PNG cannot hold labels from {lowest} to {highest}; use tif or npy")
    if highest + masked <= _GREY_WHITE:
        pixels, white, colour = labels.astype(np.uint16), _GREY_WHITE, [_GREY_WHITE]
    else:
        pixels = np.stack([(labels >> shift).astype(np.uint8) for shift in (16, 8, 0)], axis=2)
        white, colour = _RGB_WHITE, [255] * 3
    if masked:
        write_png(path, pixels, {**text, OUTSIDE_KEY: str(white)}, transparent=colour)
    else:
        write_png(path, pixels, text)
