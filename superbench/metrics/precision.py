"""BP: true boundary pixels that were found, against superpixel boundary pixels that are far from any."""

from superbench.metrics import Protocol
from superbench.metrics.annotations import Annotation
from superbench.metrics.recall import recalled
from superbench.metrics.runs import count, share
from superbench.metrics.subject import Subject


def _precision(subject: Subject, annotation: Annotation, protocol: Protocol) -> float:
    one_sided, radius = protocol.one_sided, protocol.radius_for(annotation.shape)
    judged = subject.superpixels.boundary.pixels(one_sided=one_sided) & annotation.covered
    false = count(judged & ~annotation.boundary.pixels(one_sided=one_sided, radius=radius))
    true = recalled(subject, annotation, protocol)
    return share(true, true + false)


def score(subject: Subject, protocol: Protocol) -> list[float]:
    """Stutz's TP / (TP + FP). Undefined where there is no superpixel boundary to judge."""
    return [_precision(subject, annotation, protocol) for annotation in subject.annotations]
