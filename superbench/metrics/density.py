"""CD: the share of all pixels that lie on a superpixel boundary."""

from superbench.metrics import Protocol
from superbench.metrics.runs import count
from superbench.metrics.subject import Subject


def score(subject: Subject, protocol: Protocol) -> float:
    """Both sides of a boundary count, and the image frame does not."""
    return count(subject.superpixels.boundary.pixels()) / subject.superpixels.pixels
