"""UE: how far superpixels spill over the borders of true segments."""

import math

import numpy as np

from superbench.metrics import Protocol
from superbench.metrics.annotations import Comparison


def score(comparison: Comparison, protocol: Protocol) -> float:
    """Σ min(|s ∩ g|, |s ∖ g|) / N; as leakage, (Σ |s| − N) / N over the pairs with |s ∩ g| > |s| / 20."""
    shared, areas, _, pixels = comparison.overlaps
    if not pixels:
        return math.nan
    if protocol.leakage_ue:
        return int(areas[20 * shared > areas].sum() - pixels) / pixels
    return int(np.minimum(shared, areas - shared).sum()) / pixels
