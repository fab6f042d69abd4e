"""BR: the share of true boundary pixels that have a superpixel boundary nearby."""

from superbench.metrics import Protocol
from superbench.metrics.runs import count, share
from superbench.metrics.subject import Subject


def score(subject: Subject, protocol: Protocol) -> list[float]:
    """Undefined for an annotation with no boundary."""
    near = subject.superpixels.near_boundary(protocol.radius_for(subject.superpixels.shape))
    return [share(count(each.boundary & near), count(each.boundary)) for each in subject.annotations]
