"""What a method is: two functions and a record of their parameters."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Any

import numpy as np

from superbench.edges import DETECTORS, check_edges, get_detector
from superbench.edges.base import Detector, PairMap
from superbench.errors import InputError
from superbench.files.pixels import Image
from superbench.kernels.renumber import renumber


@dataclass(frozen=True)
class Parameter:
    """A method's option, of its default's type. `shared` options go to `prepare`, others to `segment`."""

    default: bool | int | float | str
    doc: str
    minimum: float = 0
    maximum: float = 1e9
    positive: bool = False
    choices: tuple[str, ...] = ()
    shared: bool = False

    def checked(self, name: str, value: Any) -> Any:
        """The value in this parameter's type, or an error that says what it takes."""
        if name == "edges":
            return check_edges(value)
        if isinstance(self.default, bool):
            valid, wanted = isinstance(value, bool | np.bool_), "true or false"
        elif isinstance(self.default, str):
            valid, wanted = isinstance(value, str) and value in self.choices, " or ".join(self.choices)
        else:
            whole = isinstance(self.default, int)
            valid = _is_number(value, whole) and self.minimum <= value <= self.maximum
            valid = valid and (value > 0 or not self.positive)
            lowest = "above 0 and up" if self.positive else f"from {self.minimum:g}"
            wanted = f"a {'whole ' * whole}number {lowest} to {self.maximum:g}"
        if not valid:
            raise InputError(f"{name} must be {wanted}, not {value!r}")
        return type(self.default)(value)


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

    @property
    def edges(self) -> str | None:
        """The name of the edge detector or supplied edges that it uses."""
        edges = self.shared.get("edges")
        return edges if isinstance(edges, str) else None

    def with_edges(self, edges: PairMap) -> Setting:
        """The same, with a data set's edges in place of their name."""
        return Setting(self.shared | {"edges": edges}, self.own)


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
        setting = Setting({}, {})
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


def _is_number(value: object, whole: bool = False) -> bool:
    return isinstance(value, Integral if whole else Real) and not isinstance(value, bool)


def check_k(k: Any, pixels: float = math.inf) -> int:
    """K as an int, if an image of that many pixels has room for it."""
    if not _is_number(k, whole=True) or k < 1:
        raise InputError(f"K must be a whole number of at least 1, not {k!r}")
    if k > pixels:
        raise InputError(f"K = {k} is above the image's pixel count, {pixels}")
    return int(k)


def check_m(m: Any) -> float:
    """M as a float. The limits keep every weighted distance inside float32."""
    if not _is_number(m) or not 1e-9 <= m <= 1e9:
        raise InputError(f"M must be a positive number (from 1e-9 to 1e9), not {m!r}")
    return float(m)
