"""The Python functions that segment one image."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from superbench.kernels.threads import using_threads
from superbench.methods import get_method
from superbench.methods.base import Parameter, check_k
from superbench.pixels import as_rgb8

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_THREADS = Parameter(1, "Threads for one image.", minimum=1, maximum=1024)


def segment(
    image: ArrayLike,
    method: str = "avfs",
    k: int = 400,
    m: float = 1.0,
    *,
    value_range: tuple[float, float] | None = None,
    threads: int = 1,
    **parameters: Any,
) -> np.ndarray:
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
    chosen = get_method(method)
    setting = chosen.configure(m, **parameters)
    rgb = as_rgb8(image, value_range)
    k = check_k(k, rgb.shape[0] * rgb.shape[1])
    with using_threads(_THREADS.checked("threads", threads)):
        prepared = chosen.prepare(rgb, **setting.shared)
        return chosen.labels(prepared, chosen.size_for(prepared, k, setting), setting)
