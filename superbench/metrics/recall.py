"""BR: the share of true boundary pixels that have a superpixel boundary nearby."""

from superbench.metrics import Protocol
from superbench.metrics.annotations import Annotation
from superbench.metrics.runs import count, share
from superbench.metrics.subject import Subject


def recalled(subject: Subject, annotation: Annotation, protocol: Protocol) -> int:
    """The number of true boundary pixels with a superpixel boundary pixel in their window."""
    one_sided, radius = protocol.one_sided, protocol.radius_for(annotation.shape)
    near = subject.superpixels.boundary.pixels(one_sided=one_sided, radius=radius)
    return count(annotation.boundary.pixels(one_sided=one_sided) & near)


def score(subject: Subject, protocol: Protocol) -> list[float]:
    """Undefined for an annotation with no boundary."""
    return [
        share(recalled(subject, each, protocol), count(each.boundary.pixels(one_sided=protocol.one_sided)))
        for each in subject.annotations
    ]
