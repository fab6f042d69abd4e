"""scikit-image's SLIC, with the library's own defaults."""

from typing import Any

import numpy as np
from skimage.segmentation import slic

from superbench.files.pixels import Image
from superbench.methods.base import Method, Regularity
from superbench.methods.parameters import Parameter
from superbench.methods.shared.features import band_scale

SLIC_OPTIONS = {
    "iterations": Parameter(10, "Rounds of k-means.", minimum=1, maximum=1000),
    "sigma": Parameter(0.0, "The Gaussian blur applied first, in pixels.", maximum=100),
    "min_size_factor": Parameter(
        0.5, "Pieces below this share of the mean size are absorbed. The authors' SLIC uses 0.25.", maximum=1
    ),
}


def run_slic(pixels: np.ndarray, k: int, iterations: int, lab: bool = True, **options: Any) -> np.ndarray:
    """`skimage.segmentation.slic` on (H, W, channels) pixels, which it stretches to 0–1."""
    return slic(pixels, k, max_num_iter=iterations, convert2lab=lab, start_label=0, **options)


def _segment(image: Image, k: int, compactness: float, **options: Any) -> np.ndarray:
    if image.bands is None:
        return run_slic(image.rgb, k, compactness=compactness, **options)
    compactness /= band_scale(len(image.bands))
    return run_slic(np.moveaxis(image.bands, 0, -1), k, lab=False, compactness=compactness, **options)


METHOD = Method(
    title="SLIC (scikit-image)",
    segment=_segment,
    parameters={
        "compactness": Parameter(
            10.0, "The Lab distance that counts as much as one grid step.", minimum=1e-6
        ),
        **SLIC_OPTIONS,
    },
    regularity=Regularity("compactness", 0.5),
    differences="This is not the authors' SLIC. It stretches the image's contrast, starts from colourless "
    "centres, searches a window twice as wide and absorbs pieces twice as large. So it often returns far "
    "fewer superpixels than asked for, above all at low compactness.",
    corrects_count=False,
    accepts="bands",
)
