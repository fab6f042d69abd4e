"""DAL-HERS: hierarchical entropy-rate segmentation of the affinities that a network predicts."""

import numpy as np

from superbench.edges.dal import affinities
from superbench.edges.network import TRAINED_ON
from superbench.methods.base import Method
from superbench.methods.hers import hierarchy
from superbench.methods.parameters import Reducing
from superbench.methods.shared.boruvka import Hierarchy


def prepare(image: np.ndarray) -> Hierarchy:
    return hierarchy(image, affinities(image))


METHOD = Method(
    title="DAL-HERS (retrained)",
    prepare=prepare,
    segment=Hierarchy.cut,
    parameters={"reduce": Reducing()},
    trained_on=TRAINED_ON,
    differences="This is our retraining, not the authors' weights. The network has a quarter of their "
    "channels, and was trained briefly with another optimiser. They released no training code, and our loss "
    "is from memory of their paper. No merge is refused for a low score, so the count is always exactly K.",
)
