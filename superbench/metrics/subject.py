"""What every metric is given."""

from dataclasses import dataclass
from functools import cached_property

from superbench.files.pixels import Image
from superbench.metrics.annotations import Annotation
from superbench.metrics.overlaps import Overlaps, overlaps_of
from superbench.metrics.superpixels import Superpixels


@dataclass
class Subject:
    """A label map beside its image and annotations, all of one shape."""

    superpixels: Superpixels
    annotations: list[Annotation]
    image: Image | None

    @cached_property
    def overlaps(self) -> list[Overlaps]:
        """One table for each annotation."""
        return [overlaps_of(self.superpixels, annotation) for annotation in self.annotations]
