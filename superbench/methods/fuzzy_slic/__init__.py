"""Fuzzy SLIC: SLIC with fuzzy memberships that neighbouring pixels share, and control of the count."""

import numpy as np

from superbench.kernels.colour import lab_planes
from superbench.kernels.threads import over_range
from superbench.methods.base import Method, Regularity
from superbench.methods.fuzzy_slic.fuzzy_means import move_centres, strongest_clusters, sum_closeness
from superbench.methods.parameters import Parameter
from superbench.methods.shared.centres import centres_at, padded, unpadded_labels
from superbench.methods.shared.merging import keep_largest, region_sums
from superbench.methods.shared.seeds import grid_step, slic_seeds
from superbench.methods.slic import clean_up


def cluster(lab: np.ndarray, k: int, compactness: float, iterations: int) -> np.ndarray:
    """The labels before the clean-up. A pixel that no window covers at the end has -1."""
    centres, step = centres_at(lab, slic_seeds(lab.shape[1:], k)), grid_step(lab.shape[1:], k)
    weight = np.float32((compactness / step) ** 2)
    lab = padded(lab)
    sums = np.empty_like(lab[0])
    for iteration in range(iterations):
        sums.fill(0)
        over_range(sum_closeness, len(sums), lab, centres, step, weight, sums)
        if iteration < iterations - 1:
            over_range(move_centres, len(centres), lab, centres, step, weight, sums)
    labels = np.full_like(sums, -1)
    strongest_clusters(lab, centres, step, weight, sums, np.zeros_like(sums), labels)
    return unpadded_labels(labels)


def _superpixels(lab: np.ndarray, k: int, compactness: float, iterations: int) -> tuple[np.ndarray, int]:
    """The connected superpixels of one run, and their number."""
    labels = clean_up(cluster(lab, k, compactness, iterations), k)
    return labels, int(labels.max()) + 1


def _scaled_means(lab: np.ndarray, labels: np.ndarray, count: int, spatial_scale: float) -> np.ndarray:
    """Each superpixel's mean, in units where the squared Euclidean distance is D."""
    positions = np.indices(labels.shape, np.float32) * np.float32(spatial_scale)
    sums = np.hstack([region_sums(labels, count, lab), region_sums(labels, count, positions)])
    return sums / np.bincount(labels.reshape(-1))[:, None]


def _segment(
    lab: np.ndarray, k: int, compactness: float, nc: bool, alpha: float, iterations: int
) -> np.ndarray:
    shape, target = lab.shape[1:], k
    labels, count = _superpixels(lab, k, compactness, iterations)
    if nc and count < target:
        k = min(int(k * k // count + alpha * k), labels.size)
        labels, count = _superpixels(lab, k, compactness, iterations)
    if count <= target:
        return labels
    return keep_largest(labels, _scaled_means(lab, labels, count, compactness / grid_step(shape, k)), target)


METHOD = Method(
    title="Fuzzy SLIC",
    prepare=lab_planes,
    segment=_segment,
    parameters={
        "compactness": Parameter(
            10.0, "m: the Lab distance that counts as much as one grid step.", positive=True
        ),
        "nc": Parameter(True, "Fuzzy SLICNC: if the count falls short, run once more with more seeds."),
        "alpha": Parameter(0.2, "α: the share of K added to the seeds of the second run.", maximum=10),
        "iterations": Parameter(10, "Rounds of fuzzy clustering.", minimum=1, maximum=1000),
    },
    regularity=Regularity("compactness", 0.5),
    differences="It follows the authors' program, but aims for K rather than for the number of SLIC's seeds. "
    "A pixel belongs to every centre whose window covers it, where that program keeps the nearest eight. "
    "Pixels outside all windows of the last round are left to the clean-up. A dissolved superpixel chooses "
    "among all its neighbours, not among its first ten contacts.",
    version=2,
)
