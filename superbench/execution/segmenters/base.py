"""What a sweep needs from a method of any kind."""

import re
from collections.abc import Callable, Hashable
from dataclasses import KW_ONLY, dataclass, replace
from typing import NamedTuple

import numpy as np

from superbench.datasets import Dataset
from superbench.execution.stopwatch import Cost, Stopwatch
from superbench.files.pixels import Image
from superbench.methods.base import Setting
from superbench.methods.notation import Value


class Segmented(NamedTuple):
    """A label map and its whole cost. With `random`, making it twice gave two different maps."""

    labels: np.ndarray
    cost: Cost
    random: bool = False


type Segment = Callable[[int, Variant], Segmented]


@dataclass(frozen=True, eq=False)
class Variant:
    """A method with M and every parameter fixed."""

    segmenter: Segmenter
    setting: Setting
    identity: str  # Changes whenever the method is known to have changed.
    params: str = ""  # The given parameters that differ from the defaults, before M scales one.
    m: float | None = None  # None without a control of regularity.
    native: str = ""  # The parameter that M scales.
    trained_on: tuple[tuple[str, str], ...] = ()  # The data sets and splits behind its learned parts.
    seed: int | None = None
    connect: bool = False  # Whether each piece of a label becomes a superpixel, or joins one, before scoring.

    @property
    def code(self) -> str:
        """The part of its identity that all variants of the method share."""
        return self.identity.partition("+")[0]

    def connected(self) -> Variant:
        """The same with connectivity enforced, which its parameters then show."""
        params = ":".join(sorted([*re.findall(r"\w+=.*?(?=:\w+=|$)", self.params), "connect=true"]))
        return replace(self, params=params, connect=True)


@dataclass(frozen=True)
class Scene:
    """The image to segment, and where it comes from."""

    image: Image
    dataset: Dataset
    image_id: str


@dataclass(frozen=True)
class Segmenter:
    """A small, hashable recipe for a method. This base stands for one that only left label maps."""

    name: str
    title: str
    _: KW_ONLY
    workers: int | None = None  # How many may run it at once.

    @property
    def process(self) -> Hashable:
        """Methods share a process only if this is equal, since the names of users' modules may clash."""
        return None

    def variant(self, m: float | None, given: dict[str, Value], seed: int | None = None) -> Variant:
        """Check the parameters and fill in the rest. An `m` of None asks for the default."""
        raise NotImplementedError

    def restored(self, stored: Setting, identity: str) -> tuple[Setting, str]:
        """A row's parameters as the method takes them, and the identity of a row made with them now."""
        return stored, identity

    def is_current(self, variant: Variant) -> bool:
        """Whether this process would run the code that the variant was planned with."""
        return True

    def start(self, scene: Scene, setting: Setting, stopwatch: Stopwatch) -> Segment:
        """Do the work that an image's settings share."""
        raise NotImplementedError

    def loaded_files(self) -> dict[str, str]:
        """The digests of the files that it loaded since the last call, beyond those in its identity."""
        return {}
