"""What a sweep needs from a method of any kind."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from superbench.datasets import Dataset
from superbench.methods.base import Setting
from superbench.sweep.stopwatch import Cost, Stopwatch

# Takes K and a setting, and gives the labels with their whole cost.
Segment = Callable[[int, Setting], tuple[np.ndarray, Cost]]


@dataclass(frozen=True)
class Variant:
    """A method with M and every parameter fixed."""

    setting: Setting
    identity: str  # Changes whenever the code behind the labels does.
    changed: dict[str, Any]  # The given parameters that differ from the defaults, before M scales one.
    m: float | None = None  # None without a control of regularity.
    native: str = ""
    trained_on: tuple[tuple[str, str], ...] = ()  # The data sets and splits behind its learned parts.

    @property
    def parameters(self) -> dict[str, Any]:
        """Those of both stages."""
        return self.setting.shared | self.setting.own


@dataclass(frozen=True)
class Scene:
    """The pixels to segment, and where they come from."""

    pixels: np.ndarray
    dataset: Dataset
    image_id: str


class Segmenter(Protocol):
    """A small, hashable recipe from which any process can run the method."""

    @property
    def name(self) -> str:
        """What rows call it."""

    @property
    def title(self) -> str:
        """What tables call it."""

    @property
    def imports_from(self) -> Path | None:
        """The folder that it adds to Python's path."""

    def variant(self, m: float | None, given: dict[str, Any]) -> Variant:
        """Check the parameters and fill in the rest. An `m` of None asks for the default."""

    def identity_here(self, setting: Setting) -> str:
        """The identity of the code that this process would run."""

    def start(self, scene: Scene, shared: dict[str, Any], stopwatch: Stopwatch) -> Segment:
        """Do the work that an image's settings share."""
