"""SLIC: k-means on colour and position, with each centre searching a window around itself."""

import numpy as np

from superbench.kernels.colour import lab_planes
from superbench.kernels.connectivity import absorb_small
from superbench.kernels.jit import kernel
from superbench.kernels.simd import LANES, any_lane, load
from superbench.methods.base import Method, Regularity
from superbench.methods.parameters import Parameter
from superbench.methods.shared.centres import assign, centres_at, padded, unpadded_labels
from superbench.methods.shared.seeds import grid_step, slic_seeds

f32 = np.float32


@kernel
def _transfer_changed(lab: np.ndarray, labels: np.ndarray, counted: np.ndarray, sums: np.ndarray) -> None:
    """Bring each cluster's sums and size up to date. Few labels change after the first rounds."""
    height, stride = labels.shape
    changed = np.empty(stride, np.uint32)
    for y in range(height):
        count = 0
        for left in range(0, stride - LANES, LANES):
            change = load(labels, y * stride + left) - load(counted, y * stride + left)
            # Listing the changes first spares a branch that cannot be predicted.
            for x in range(left, left + LANES * any_lane(change * change > 0)):
                changed[np.uint32(count)] = x
                count += labels[y, np.uint32(x)] != counted[y, np.uint32(x)]
        for x in changed[:count]:
            new, old = int(labels[y, x]), int(counted[y, x])
            counted[y, x] = labels[y, x]
            pixel = lab[0, y, x], lab[1, y, x], lab[2, y, x], f32(y), f32(x), f32(1)
            for feature in range(6):
                sums[new, feature] += pixel[feature]
                sums[old, feature] -= pixel[feature]


def cluster(lab: np.ndarray, k: int, compactness: float, iterations: int) -> np.ndarray:
    """The k-means labels, before the clean-up. A pixel that no window ever covered has -1."""
    centres, step = centres_at(lab, slic_seeds(lab.shape[1:], k)), grid_step(lab.shape[1:], k)
    lab = padded(lab)
    labels = np.full_like(lab[0], -1)
    counted, distances = labels.copy(), np.empty_like(labels)
    sums = np.zeros((len(centres) + 1, 6))  # The spare last row is that of the label -1.
    totals, sizes = sums[:-1, :5], sums[:-1, 5:]
    for iteration in range(iterations):
        if iteration:
            _transfer_changed(lab, labels, counted, sums)
            np.divide(totals, sizes, out=centres, where=sizes > 0)
        assign(lab, centres, step, f32((compactness / step) ** 2), labels, distances)
    return unpadded_labels(labels)


def clean_up(labels: np.ndarray, k: int) -> np.ndarray:
    """Absorb the pieces of at most a quarter of a seed's share of the image."""
    return absorb_small(labels, labels.size // (4 * k))


def _segment(lab: np.ndarray, k: int, compactness: float, iterations: int) -> np.ndarray:
    return clean_up(cluster(lab, k, compactness, iterations), k)


METHOD = Method(
    title="SLIC",
    prepare=lab_planes,
    segment=_segment,
    parameters={
        "compactness": Parameter(
            17.0,
            "m: the Lab distance that counts as much as one grid step. The authors' default is 10.",
            positive=True,
        ),
        "iterations": Parameter(10, "Rounds of k-means.", minimum=1, maximum=1000),
    },
    regularity=Regularity("compactness", 0.5),
    differences="As in the authors' MATLAB release, seeds are not moved to the lowest gradient and the "
    "number of rounds is fixed. A centre that loses all its pixels stays where it is.",
    version=2,
)
