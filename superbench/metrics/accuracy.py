"""ASA: the accuracy of the best segmentation that whole superpixels can make."""

from superbench.metrics import Protocol
from superbench.metrics.runs import share
from superbench.metrics.subject import Subject


def score(subject: Subject, protocol: Protocol) -> list[float]:
    """Σ_s max_g |s ∩ g| / N."""
    return [share(each.largest, each.pixels) for each in subject.overlaps]
