"""What a method is: two functions and a record of their parameters."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from superbench.edges import DETECTORS, get_detector
from superbench.edges.base import Detector, PairMap
from superbench.errors import InputError
from superbench.files.pixels import Image
from superbench.kernels.renumber import renumber
from superbench.methods.parameters import EdgeSource, Parameter, check_m


@dataclass(frozen=True)
class Regularity:
    """The native parameter that M scales, by the factor M ** power."""

    parameter: str
    power: float


@dataclass(frozen=True)
class Setting:
    """Every parameter of a method, checked and with M applied, split by the stage that takes it."""

    shared: dict[str, Any]
    own: dict[str, Any]
    edge_source: str = ""  # The name of its `EdgeSource` parameter, if it has one.

    @property
    def edges(self) -> str | None:
        """The name of the edge detector or supplied edges that it uses."""
        edges = self.shared.get(self.edge_source)
        return edges if isinstance(edges, str) else None

    def with_edges(self, edges: PairMap) -> Setting:
        """The same, with a data set's edges in place of their name."""
        return replace(self, shared=self.shared | {self.edge_source: edges})


def _image_itself(image: np.ndarray) -> np.ndarray:
    return image


@dataclass(frozen=True)
class Method:
    """A superpixel method.

    `prepare(image, **shared)` takes a writable, C-ordered (H, W, 3) uint8 image and does the work that no
    K or M changes. `segment(prepared, k, **own)` returns an (H, W) integer array and leaves `prepared` as
    it was. A method with no count parameter has `calibrate(prepared, k, **own)`, whose result `segment`
    takes in place of `k`; the search is not part of a row's time.
    """

    title: str
    segment: Callable[..., np.ndarray]
    prepare: Callable[..., Any] = _image_itself
    calibrate: Callable[..., Any] | None = None
    parameters: Mapping[str, Parameter] = field(default_factory=dict)
    regularity: Regularity | None = None
    version: int = 1  # Raise it whenever labels change, so that stored rows are computed again.
    differences: str = ""  # How it departs from its paper.
    trained_on: tuple[str, str] | None = None  # The data set and split behind its own weights.

    def configure(self, m: float = 1.0, **given: Any) -> Setting:
        """Check M and the given parameters, and fill in the defaults."""
        check_m(m)
        if unknown := sorted(given.keys() - self.parameters.keys()):
            known = ", ".join(self.parameters) or "none"
            raise InputError(f"{self.title} has no parameter {unknown[0]!r}; its parameters: {known}")
        sources = (name for name, parameter in self.parameters.items() if isinstance(parameter, EdgeSource))
        setting = Setting({}, {}, next(sources, ""))
        for name, parameter in self.parameters.items():
            value = parameter.checked(name, given.get(name, parameter.default))
            if self.regularity and self.regularity.parameter == name:
                value *= float(m) ** self.regularity.power
            (setting.shared if parameter.shared else setting.own)[name] = value
        return setting

    def detector(self, setting: Setting) -> Detector | None:
        """The edge detector that a setting runs."""
        return get_detector(setting.edges) if setting.edges in DETECTORS else None

    def fetch(self, setting: Setting) -> None:
        """Get whatever must be downloaded. A sweep calls this once, before its workers start."""

    def start(self, image: Image, setting: Setting) -> Any:
        """Run the first stage."""
        return self.prepare(image.rgb, **setting.shared)

    def size_for(self, prepared: Any, k: int, setting: Setting) -> Any:
        """What `labels` takes to reach K: K itself, unless the method is calibrated."""
        return self.calibrate(prepared, k, **setting.own) if self.calibrate else k

    def labels(self, prepared: Any, size: Any, setting: Setting) -> np.ndarray:
        """Run the second stage, and number its labels 0..n-1."""
        return renumber(self.segment(prepared, size, **setting.own))[0]
