"""Hierarchical entropy-rate segmentation: the clustering stage of DAL-HERS, on our own affinities."""

import numpy as np

from superbench.edges import Edges, contour_map
from superbench.edges.base import PairMap
from superbench.edges.pairs import pair_areas, pairs_from_strength
from superbench.methods.base import Method
from superbench.methods.parameters import EdgeSource
from superbench.methods.shared.boruvka import Hierarchy, build_hierarchy

# Keeps every gain positive, so that the hierarchy reaches any K.
_LEAST_AFFINITY = np.float32(1e-3)


def _t_log_t(values: np.ndarray) -> np.ndarray:
    return values * np.log(np.maximum(values, np.float32(1e-30)))


def entropy_gains(affinities: np.ndarray) -> np.ndarray:
    """What each pair adds to the entropy rate of a random walk that has only self-loops so far.

    Both arrays are laid out as a `PairMap`. Scaling the affinities only scales the gains.
    """
    areas = list(pair_areas(affinities.shape[1:]))
    loops = np.zeros(affinities.shape[1:], np.float32)
    for plane, (here, there) in zip(affinities, areas, strict=True):
        loops[here] += plane[here]
        loops[there] += plane[here]
    before, gains = _t_log_t(loops), np.zeros_like(affinities)
    for gain, plane, (here, there) in zip(gains, affinities, areas, strict=True):
        gain[here] = -2 * _t_log_t(plane[here])
        for end in (here, there):
            gain[here] += before[end] - _t_log_t(loops[end] - plane[here])
    return gains


def _probabilities(image: np.ndarray, edges: Edges) -> np.ndarray:
    if isinstance(edges, PairMap):
        return edges.probabilities
    # AVFS's mappings drop faint edges, which cost HERS .02 BR on the validation split.
    return pairs_from_strength(contour_map(image, edges), gain=2, higher_share=0.5)


def hierarchy(image: np.ndarray, affinities: np.ndarray) -> Hierarchy:
    """The merges of an RGB image, for (4, H, W) float32 affinities laid out as a `PairMap`."""
    gains = entropy_gains(np.maximum(affinities, _LEAST_AFFINITY))
    # The highest gain per colour distance is the least distance times 1 / gain.
    weights = 1 / np.maximum(gains, _LEAST_AFFINITY)
    return build_hierarchy(image.transpose(2, 0, 1).astype(np.float32, order="C"), weights)


def prepare(image: np.ndarray, edges: Edges) -> Hierarchy:
    return hierarchy(image, 1 - _probabilities(image, edges))


METHOD = Method(
    title="HERS (own affinities)",
    prepare=prepare,
    segment=Hierarchy.cut,
    parameters={
        "edges": EdgeSource(
            "leaf", "The detector. A pair's affinity is one minus the sum of its two edge strengths."
        ),
    },
    differences="This is not the published DAL-HERS. It is that method's clustering stage, fed by the "
    "detector named in `edges` in place of the authors' network. No merge is refused for a low score, so the "
    "count is always exactly K.",
)
