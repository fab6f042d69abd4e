"""scikit-image's compact watershed, on the Sobel gradient of the grey image."""

import numpy as np
from skimage.color import rgb2gray
from skimage.filters import sobel
from skimage.segmentation import watershed

from superbench.methods.base import Method, Regularity
from superbench.methods.parameters import Parameter, Reducing
from superbench.methods.shared.seeds import centred_seeds, grid_shape


def _gradient(image: np.ndarray) -> np.ndarray:
    return sobel(rgb2gray(image))


def _segment(gradient: np.ndarray, k: int, compactness: float) -> np.ndarray:
    ys, xs = centred_seeds(gradient.shape, *grid_shape(gradient.shape, k)).T
    markers = np.zeros(gradient.shape, np.int32)
    markers[ys, xs] = np.arange(1, len(ys) + 1)
    return watershed(gradient, markers, compactness=compactness)


METHOD = Method(
    title="Compact watershed (scikit-image)",
    prepare=_gradient,
    segment=_segment,
    parameters={
        "compactness": Parameter(
            0.003, "What a pixel of distance from the seed adds to the gradient, on grey levels of 0–1."
        ),
        "reduce": Reducing(),
    },
    regularity=Regularity("compactness", 0.5),
    differences="It floods the Sobel gradient of the grey image. The markers are those of `grid`, since "
    "scikit-image's own are a whole number of pixels apart and can miss K by a wide margin.",
    version=2,
    corrects_count=False,
)
