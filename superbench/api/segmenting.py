"""The Python functions that segment one image."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from superbench.files.pixels import Image, as_rgb8
from superbench.kernels.threads import using_threads
from superbench.methods import get_method
from superbench.methods.base import Method, Setting
from superbench.methods.parameters import Parameter, check_k

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_THREADS = Parameter(1, "Threads for one image.", minimum=1, maximum=1024)


@contextmanager
def _prepared(
    image: ArrayLike,
    name: str,
    k: int,
    m: float,
    value_range: tuple[float, float] | None,
    threads: int,
    parameters: dict[str, object],
) -> Iterator[tuple[Method, Any, Setting]]:
    """Check every argument, then run the method's first stage with the threads allowed."""
    method = get_method(name)
    setting = method.configure(m, **parameters)
    rgb = as_rgb8(image, value_range)
    check_k(k, rgb.shape[0] * rgb.shape[1])
    with using_threads(_THREADS.checked("threads", threads)):
        yield method, method.start(Image(rgb), setting, k), setting


def segment(
    image: ArrayLike,
    method: str = "avfs",
    k: int = 400,
    m: float = 1.0,
    *,
    value_range: tuple[float, float] | None = None,
    threads: int = 1,
    **parameters: object,
) -> NDArray[np.int32]:
    """Divide an image into about `k` superpixels.

    Parameters
    ----------
    image : (H, W), (H, W, 3) or (H, W, 4) array
        Grey, RGB or RGBA, of any numeric type.
    method : str
        A name from `superbench methods`.
    k : int
        The number of superpixels to aim for.
    m : float
        Multiplies the method's weight on squared spatial distance. Higher is more regular; try 0.1 to 10.
    value_range : (low, high), optional
        The values that stand for black and white, where the type and content do not tell.
    threads : int
        Threads to use. The labels are the same for any number.
    **parameters
        The method's own parameters, such as ``edges="prewitt"``.

    Returns
    -------
    (H, W) int32 array with the values 0..n-1.

    Raises
    ------
    ValueError, TypeError
        If an argument cannot be used.

    Examples
    --------
    >>> labels = segment(skimage.data.astronaut(), "avfs", k=400, edges="prewitt")
    """
    with _prepared(image, method, k, m, value_range, threads, parameters) as (chosen, prepared, setting):
        return chosen.labels(prepared, chosen.size_for(prepared, int(k), setting), setting)


def memberships(
    image: ArrayLike,
    k: int = 400,
    m: float = 1.0,
    *,
    value_range: tuple[float, float] | None = None,
    threads: int = 1,
    **parameters: object,
) -> csr_array:
    """AVFS's fuzzy partition U: how much each pixel belongs to each superpixel.

    The arguments are those of `segment`, whose labels number the columns.

    Returns
    -------
    Sparse (H·W, n) float32 array, with pixels in raster order. Each row sums to 1.
    """
    from superbench.methods.avfs import full_memberships

    with _prepared(image, "avfs", k, m, value_range, threads, parameters) as (_, prepared, setting):
        return full_memberships(prepared, int(k), setting)
