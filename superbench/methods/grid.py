"""A plain grid, which ignores the image: the floor that every method should beat."""

import numpy as np

from superbench.methods.base import Method
from superbench.methods.shared.seeds import cell_labels, grid_shape


def _segment(image: np.ndarray, k: int) -> np.ndarray:
    shape = image.shape[:2]
    return cell_labels(shape, *grid_shape(shape, k))


METHOD = Method(
    title="Grid",
    segment=_segment,
    corrects_count=False,
)
