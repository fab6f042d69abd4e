"""Plain descriptions of work, which any worker on any machine can carry out, and of what comes of it."""

from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path

from superbench.datasets import Dataset
from superbench.execution.degradations import Degradation
from superbench.execution.own_metrics import OwnMetric
from superbench.execution.segmenters.base import Segmenter, Variant
from superbench.execution.stopwatch import Cost
from superbench.store.key import Key


@dataclass(frozen=True)
class ImageReference:
    """One image of a data set, which `open_dataset(source)` opens."""

    dataset: str
    source: str
    split: str
    id: str
    digest: str
    origin: tuple[str, str]  # The data set and split in which a learned method may have seen it.

    @classmethod
    def of(cls, dataset: Dataset, name: str, image_id: str) -> ImageReference:
        """`name` is what the results call the data set."""
        split, digest = dataset.split_of(image_id), dataset.digest(image_id)
        return cls(name, dataset.source, split, image_id, digest, dataset.origin_of(image_id))


@dataclass(frozen=True, slots=True)
class Case:
    """A variant at one K, on one image."""

    image: ImageReference
    variant: Variant
    k: int
    degradation: Degradation

    def key(self, protocol: str = "") -> Key:
        """That of its row under a protocol, or without one, its own."""
        image, variant = self.image, self.variant
        kind, level = self.degradation
        name = variant.segmenter.name
        return Key(
            image.dataset,
            name,
            variant.params,
            protocol,
            kind,
            level,
            self.k,
            variant.m,
            variant.seed,
            image.id,
        )


@dataclass(frozen=True, slots=True)
class ToMake:
    """A label map that the method has yet to make, and where to keep it."""

    file: Path | None = None


@dataclass(frozen=True, slots=True)
class Existing:
    """A label map in a file: a run's, which knows its cost, or an imported one, known by its digest."""

    file: Path
    cost: Cost | None = None
    random: bool = False
    digest: str = ""


@dataclass(frozen=True, slots=True)
class Step:
    """One label map, and the protocols under which to score it."""

    case: Case
    protocols: tuple[str, ...]
    labels: ToMake | Existing = ToMake()
    metrics: tuple[OwnMetric, ...] = ()

    @property
    def stage(self) -> str:
        """Equal for the steps of a task that can share the method's first stage."""
        return repr((self.case.degradation, self.case.variant.setting.shared))


class Purpose(Enum):
    """Only a measurement repeats a call for the sake of its time, and a compilation scores nothing."""

    MEASURE = auto()
    VERIFY = auto()
    COMPILE = auto()


@dataclass(frozen=True)
class Task:
    """The steps of one method on one image."""

    steps: tuple[Step, ...]
    purpose: Purpose = Purpose.MEASURE

    @property
    def segmenter(self) -> Segmenter:
        """The method."""
        return self.steps[0].case.variant.segmenter


@dataclass(frozen=True)
class Outcome:
    """What came of a step: the measured columns for each protocol, or an error."""

    measured: dict[str, dict[str, float]] = field(default_factory=dict)
    cost: Cost | None = None
    random: bool = False
    error: str = ""
    loaded_files: dict[str, str] = field(default_factory=dict)
