"""GMMSP: each pixel is drawn from the Gaussians of the 3 × 3 grid cells around it."""

import numpy as np

from superbench.kernels.colour import lab_planes
from superbench.kernels.connectivity import components
from superbench.kernels.threads import over_range
from superbench.methods.base import Method, Regularity
from superbench.methods.gmmsp.mixture import TERMS, aligned_gaussians, expect, maximise
from superbench.methods.parameters import Parameter
from superbench.methods.shared.centres import centres_at, padded, unpadded_labels
from superbench.methods.shared.merging import merge_by_border
from superbench.methods.shared.seeds import cell_borders, centred_seeds, grid_shape


def _whole_lab(image: np.ndarray) -> np.ndarray:
    lab = lab_planes(image)
    lab[1:] += 0.5
    return np.floor(lab, out=lab)


def fit(lab: np.ndarray, k: int, eps_c: float, eps_s: float, spread: float, iterations: int) -> np.ndarray:
    """Each pixel's most likely Gaussian after EM."""
    shape = lab.shape[1:]
    cells = grid_shape(shape, k)
    ys, xs = map(cell_borders, shape, cells, strict=True)
    means = centres_at(lab, centred_seeds(shape, *cells))
    gaussians = aligned_gaussians(means, (spread, spread, spread, *np.divide(shape, cells)))
    lab = padded(lab)
    moments, labels = np.zeros((len(means), 9, TERMS), np.float32), np.zeros_like(lab[0])
    for iteration in range(iterations):
        if iteration:
            maximise(moments, eps_c, eps_s, gaussians)
        over_range(expect, len(ys) - 1, lab, ys, xs, gaussians, moments, labels, iteration == iterations - 1)
    return unpadded_labels(labels)


def _segment(
    lab: np.ndarray, k: int, eps_c: float, eps_s: float, spread: float, iterations: int
) -> np.ndarray:
    pieces, _ = components(fit(lab, k, eps_c, eps_s, spread, iterations), diagonal=True)
    return merge_by_border(pieces, lab, pieces.size // (4 * k), diagonal=True)


METHOD = Method(
    title="GMMSP",
    prepare=_whole_lab,
    segment=_segment,
    parameters={
        "eps_c": Parameter(
            100.0,
            "ε_c: the least colour variance, in squared Lab units. The authors' default is 8.",
            minimum=1e-6,
        ),
        "eps_s": Parameter(2.0, "ε_s: the least spatial variance, in squared pixels.", minimum=1e-6),
        "spread": Parameter(8.0, "λ: the first standard deviation of colour, in Lab units.", minimum=1e-6),
        "iterations": Parameter(10, "T: the number of E-steps.", minimum=1, maximum=1000),
    },
    regularity=Regularity("eps_c", 1),
    differences="The authors' program takes a cell size; here there are about K equal cells. They "
    "may be smaller than the authors' least size of 8 pixels. Densities are compared as logarithms, so they "
    "never underflow. Superpixels are 8-connected, as in the authors' program.",
    version=2,
)
