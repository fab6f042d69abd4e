"""The Python functions that segment one image."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

from superbench.api.choosing import MethodLike, choose
from superbench.files.pixels import Image, as_image
from superbench.kernels.threads import using_threads
from superbench.methods.parameters import Parameter, check_k
from superbench.methods.shared.masking import Region

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_THREADS = Parameter(1, "Threads for one image.", minimum=1, maximum=1024)


def segment(
    image: ArrayLike | Image,
    method: MethodLike = "avfs",
    k: int = 400,
    m: float | None = None,
    *,
    mask: ArrayLike | None = None,
    channel_axis: int | None = None,
    bands: Sequence[int] | None = None,
    value_range: tuple[float, float] | None = None,
    threads: int = 1,
    **parameters: object,
) -> NDArray[np.int32]:
    """Divide an image into about `k` superpixels.

    Parameters
    ----------
    image : (H, W), (H, W, 3) or (H, W, 4) array
        Grey, RGB or RGBA, of any numeric type; bands, with `channel_axis`; or what `load_image` returns.
        NaN and the masked pixels of a masked array are outside the mask.
    method : str or function
        A name from `superbench methods`, your own ``function(image, k)``, or its ``"FILE.py:FUNCTION"``.
    k : int
        The number of superpixels to aim for, inside the mask.
    m : float, default 1
        Multiplies the method's weight on squared spatial distance. Higher is more regular; try 0.1 to 10.
    mask : (H, W) bool array, optional
        The pixels to segment.
    channel_axis : int, optional
        The axis of the bands. There may be any number, and none is taken for alpha.
    bands : sequence of int, optional
        The bands to use, counted from 1. Three are read as red, green and blue.
    value_range : (low, high), optional
        The values that stand for black and white, where the type and content do not tell.
    threads : int
        Threads to use. The labels are the same for any number.
    **parameters
        The method's own parameters, such as ``edges="prewitt"``.

    Returns
    -------
    (H, W) int32 array with the values 0..n-1, and −1 outside the mask.

    Raises
    ------
    ValueError, TypeError
        If an argument cannot be used.

    Examples
    --------
    >>> from skimage import data
    >>> image = data.astronaut()[:120, 150:310]
    >>> labels = segment(image, "avfs", k=50, edges="prewitt")
    >>> labels.shape, int(labels.max())
    ((120, 160), 49)
    >>> left_half = np.indices((120, 160))[1] < 80
    >>> int(segment(image, "slic", k=20, mask=left_half)[0, -1])
    -1
    """
    choice = choose(method, m, parameters)
    converted = as_image(image, value_range, mask=mask, channel_axis=channel_axis, bands=bands)
    with using_threads(_THREADS.checked("threads", threads)):
        return choice.labels(converted, k)


def memberships(
    image: ArrayLike | Image,
    k: int = 400,
    m: float = 1.0,
    *,
    mask: ArrayLike | None = None,
    channel_axis: int | None = None,
    bands: Sequence[int] | None = None,
    value_range: tuple[float, float] | None = None,
    threads: int = 1,
    **parameters: object,
) -> csr_array:
    """AVFS's fuzzy partition U: how much each pixel belongs to each superpixel.

    Parameters
    ----------
    image, k, m, mask, channel_axis, bands, value_range, threads, **parameters
        As for `segment` with ``"avfs"``, whose labels number the columns.

    Returns
    -------
    Sparse (H·W, n) float32 array, with pixels in raster order. Each row sums to 1, or to 0 outside the mask.

    Examples
    --------
    >>> from skimage import data
    >>> memberships(data.astronaut()[:120, 150:310], k=50, edges="prewitt").shape
    (19200, 50)
    """
    from superbench.methods.avfs import METHOD, full_memberships

    setting = METHOD.configure(m, **parameters)
    METHOD.fetch(setting)
    converted = as_image(image, value_range, mask=mask, channel_axis=channel_axis, bands=bands)
    k = check_k(k, converted.pixels)
    with using_threads(_THREADS.checked("threads", threads)):
        prepared = METHOD.start(converted, setting, k)
        size = METHOD.size_for(prepared, k, setting)
        fuzzy = full_memberships(prepared, size.cells, setting)
        if prepared.region is None:
            return fuzzy
        return _within(fuzzy, prepared.region, METHOD.labels(prepared, size, setting))


def _within(fuzzy: csr_array, region: Region, labels: NDArray[np.int32]) -> csr_array:
    """Memberships of a region's cells, as those of the superpixels that the mask made of the cells."""
    from scipy.sparse import csr_array

    inside = np.flatnonzero(labels >= 0)
    fuzzy = fuzzy[np.flatnonzero(region.crop(labels) >= 0)]
    lengths = np.diff(fuzzy.indptr)
    own = np.repeat(labels.reshape(-1)[inside], lengths)
    strongest = fuzzy.data == np.repeat(np.maximum.reduceat(fuzzy.data, fuzzy.indptr[:-1]), lengths)
    count = int(labels.max()) + 1
    votes = (np.ones(strongest.sum()), (fuzzy.indices[strongest], own[strongest]))
    overlaps = csr_array(votes, (fuzzy.shape[1], count))
    # A pixel's strongest membership goes to its own superpixel, and each other to the cell's main heir.
    heirs = np.where(np.diff(overlaps.indptr) > 0, overlaps.argmax(axis=1), -1)[fuzzy.indices]
    columns = np.where(strongest | (heirs < 0), own, heirs)
    return csr_array((fuzzy.data, (np.repeat(inside, lengths), columns)), (labels.size, count))
