"""scikit-image's quick shift. Its tree is built once, and cut where K superpixels remain."""

from typing import NamedTuple

import numpy as np
from skimage.segmentation import quickshift

from superbench.methods.base import Method
from superbench.methods.parameters import Parameter


class Tree(NamedTuple):
    """Each pixel's link to its nearest denser pixel. A pixel that has none is its own parent."""

    parents: np.ndarray
    lengths: np.ndarray


def _grow_tree(image: np.ndarray, ratio: float, kernel_size: float, sigma: float, seed: int) -> Tree:
    _, parents, lengths = quickshift(
        image,
        ratio,
        kernel_size,
        np.inf,
        return_tree=True,
        sigma=sigma,
        rng=seed % 2**31,  # A C int.
    )
    return Tree(np.asarray(parents), np.asarray(lengths))


def _max_dist_for(tree: Tree, k: int) -> float | None:
    """The `max_dist` that leaves K roots: the length of the longest link to keep. None for K = 1."""
    if k == 1:
        return None
    lengths = np.append(tree.lengths, 0)
    return float(np.partition(lengths, -k - 1)[-k - 1])


def _cut(tree: Tree, max_dist: float | None) -> np.ndarray:
    if max_dist is None:
        return np.zeros_like(tree.parents)
    roots = np.where(tree.lengths.ravel() > max_dist, np.arange(tree.parents.size), tree.parents.ravel())
    while not np.array_equal(above := roots[roots], roots):
        roots = above
    return roots.reshape(tree.parents.shape)


METHOD = Method(
    title="Quick shift (scikit-image)",
    prepare=_grow_tree,
    calibrate=_max_dist_for,
    segment=_cut,
    parameters={
        "ratio": Parameter(0.5, "The weight of Lab colour against position.", maximum=1, shared=True),
        "kernel_size": Parameter(
            5.0, "The width of the density's Gaussian, in pixels.", minimum=1, maximum=100, shared=True
        ),
        "sigma": Parameter(0.0, "The Gaussian blur applied first, in pixels.", maximum=100, shared=True),
        "seed": Parameter(42, "The seed that breaks ties in density.", maximum=2**32 - 1, shared=True),
    },
    differences="Quick shift takes no count, so `max_dist` is set for each image to leave K superpixels. "
    "Links reach at most three times `kernel_size`, so raise that where a small K returns too many. K = 1 "
    "returns the whole image. Superpixels need not be connected, and flat areas can miss K through ties.",
    corrects_count=False,
)
