"""CD: the share of all pixels that lie on a superpixel boundary."""

import numpy as np

from superbench.metrics import Protocol
from superbench.metrics.subject import Subject


def score(subject: Subject, protocol: Protocol) -> float:
    """Both sides of a boundary count, and the image frame does not."""
    return int(np.count_nonzero(subject.superpixels.boundary)) / subject.superpixels.pixels
