"""UE: how far superpixels spill over the borders of true segments."""

import math

import numpy as np

from superbench.metrics import Protocol
from superbench.metrics.overlaps import Overlaps
from superbench.metrics.subject import Subject


def _error(overlaps: Overlaps, protocol: Protocol) -> float:
    """Σ min(|s ∩ g|, |s ∖ g|) / N; as leakage, (Σ |s| − N) / N over the pairs with |s ∩ g| > |s| / 20."""
    shared, areas, _, pixels = overlaps
    if not pixels:
        return math.nan
    if protocol.leakage_ue:
        return int(areas[20 * shared > areas].sum() - pixels) / pixels
    return int(np.minimum(shared, areas - shared).sum()) / pixels


def score(subject: Subject, protocol: Protocol) -> list[float]:
    """Undefined for an annotation with no known pixel."""
    return [_error(overlaps, protocol) for overlaps in subject.overlaps]
