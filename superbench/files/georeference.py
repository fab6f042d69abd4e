"""Carries a GeoTIFF's position on the Earth over to its label map."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from tifffile import TiffPage

_PIXEL_SCALE, _TIE_POINTS, _TRANSFORMATION, _KEYS = 33550, 33922, 34264, 34735
_KEY_NUMBERS, _KEY_TEXT, _RPC_MODEL = 34736, 34737, 50844
_RASTER_TYPE_KEY, _GEOGRAPHIC_KEY, _PROJECTED_KEY = 1025, 2048, 3072
_PIXEL_IS_POINT, _USER_DEFINED = 2, 32767


class Tag(NamedTuple):
    """A TIFF tag, in the form that tifffile writes."""

    code: int
    type: int
    length: int
    value: tuple[float, ...] | bytes


type Georeference = tuple[Tag, ...]


def georeference_of(page: TiffPage) -> Georeference:
    """The GeoTIFF tags of a page."""
    codes = (_PIXEL_SCALE, _TIE_POINTS, _TRANSFORMATION, _KEYS, _KEY_NUMBERS, _KEY_TEXT, _RPC_MODEL)
    tags = []
    for code in codes:
        if (tag := page.tags.get(code)) is not None:
            # Text stays as stored, as the keys point into it by position.
            value = tag.astuple()[3] if code == _KEY_TEXT else tuple(np.ravel(tag.value).tolist())
            tags.append(Tag(code, int(tag.dtype), len(value), value))
    return tuple(tags)


def gdal_sidecar(georeference: Georeference) -> str | None:
    """The `.aux.xml` file that places a PNG, if an EPSG code and an affine map say all there is to say."""
    tags = {tag.code: tag.value for tag in georeference}
    directory = tags.get(_KEYS, ())
    keys = dict(zip(directory[4::4], directory[7::4], strict=False))
    system = keys.get(_PROJECTED_KEY) or keys.get(_GEOGRAPHIC_KEY)
    if not system or system == _USER_DEFINED:
        return None
    if matrix := tags.get(_TRANSFORMATION):
        a, b, _, east, d, e, _, north = matrix[:8]
    elif _PIXEL_SCALE in tags and len(tags.get(_TIE_POINTS, ())) == 6:
        x, y, _, east, north, _ = tags[_TIE_POINTS]
        a, b, d, e = tags[_PIXEL_SCALE][0], 0, 0, -tags[_PIXEL_SCALE][1]
        east, north = east - a * x, north - e * y
    else:
        return None
    if keys.get(_RASTER_TYPE_KEY) == _PIXEL_IS_POINT:  # GDAL counts from a pixel's corner.
        east, north = east - (a + b) / 2, north - (d + e) / 2
    transform = ", ".join(repr(float(number)) for number in (east, a, b, north, d, e))
    return f"<PAMDataset><SRS>EPSG:{system}</SRS><GeoTransform>{transform}</GeoTransform></PAMDataset>\n"
