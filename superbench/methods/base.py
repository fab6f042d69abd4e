"""What a method is: two functions and a record of their parameters."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from superbench.edges import DETECTORS, Edges, check_fit, get_detector
from superbench.edges.base import Detector, PairMap
from superbench.errors import InputError
from superbench.files.pixels import Image
from superbench.kernels.renumber import renumber
from superbench.methods.parameters import EdgeSource, Parameter, Reducing, check_m
from superbench.methods.shared.counting import is_near, with_count
from superbench.methods.shared.masking import Region
from superbench.methods.shared.reducing import enlarged_labels, reduced_edges, reduced_image, working_shape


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


@dataclass(frozen=True)
class Prepared:
    """A method's first stage, with what it takes to get from its labels back to the user's image."""

    region: Region | None  # Of the mask.
    image: Image  # At full size, without a mask.
    edges: Edges  # For `image`.
    working: Image  # What the method saw: `image`, or a reduced copy.
    stage: Any  # What `prepare` returned.


class Size(NamedTuple):
    """How a method reaches a count."""

    k: int
    cells: int  # K for the whole of `Prepared.image`. With a mask, some of them fall outside.
    argument: Any  # For `segment`: `cells`, or what `calibrate` made of it.


def _image_itself(image: np.ndarray) -> np.ndarray:
    return image


@dataclass(frozen=True)
class Method:
    """A superpixel method.

    `prepare(image, **shared)` takes a writable, C-ordered (H, W, 3) uint8 image and does the work that no
    K or M changes. `segment(prepared, k, **own)` returns an (H, W) integer array and leaves `prepared` as
    it was. A method with no count parameter has `calibrate(prepared, k, **own)`, whose result `segment`
    takes in place of `k`; the search is not part of a row's time.

    Masks, reduced sizes and a count that misses K are dealt with here, around those functions.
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
    download: Callable[[], object] | None = None  # Gets weights that are not shipped.
    accepts: Literal["rgb", "bands"] = "rgb"  # With "bands", `prepare` takes the `Image`.
    corrects_count: bool = True  # Whether superpixels are merged or divided when their count misses K.

    def _names(self, kind: type[Parameter]) -> list[str]:
        return [name for name, parameter in self.parameters.items() if isinstance(parameter, kind)]

    def configure(self, m: float = 1.0, **given: Any) -> Setting:
        """Check M and the given parameters, and fill in the defaults."""
        check_m(m)
        if unknown := sorted(given.keys() - self.parameters.keys()):
            known = ", ".join(self.parameters) or "none"
            raise InputError(f"{self.title} has no parameter {unknown[0]!r}; its parameters: {known}")
        setting = Setting({}, {}, *self._names(EdgeSource))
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
        detector = self.detector(setting)
        for download in (self.download, detector and detector.download):
            if download:
                download()

    def start(self, image: Image, setting: Setting, k: int = 1) -> Prepared:
        """Run the first stage. It serves any K, but a large image may be prepared again for a high one."""
        if image.bands is not None and self.accepts == "rgb":
            raise InputError(
                f"{self.title} takes grey or RGB, and this image has {len(image.bands)} bands; choose three "
                "with --bands (bands= in Python), or use avfs, etps, leaf or skimage-slic"
            )
        edges = setting.shared.get(setting.edge_source, "none")
        check_fit(edges, image.shape)
        if region := Region.of(image):
            image, k = region.image, region.k_for(k) if k > 1 else k
            if isinstance(edges, PairMap):
                edges = PairMap(region.crop(edges.probabilities))
            elif isinstance(edges, np.ndarray):
                edges = region.crop(edges)
        return Prepared(region, image, edges, *self._prepare(image, edges, k, setting))

    def _working_shape(self, image: Image, k: int, setting: Setting) -> tuple[int, int]:
        reduces = any(setting.shared[name] for name in self._names(Reducing))
        return working_shape(image.shape, k) if reduces else image.shape

    def _prepare(self, image: Image, edges: Edges, k: int, setting: Setting) -> tuple[Image, Any]:
        if (shape := self._working_shape(image, k, setting)) != image.shape:
            image, edges = reduced_image(image, shape), reduced_edges(edges, shape)
        shared = {name: value for name, value in setting.shared.items() if name not in self._names(Reducing)}
        shared |= dict.fromkeys(self._names(EdgeSource), edges)
        return image, self.prepare(image if self.accepts == "bands" else image.rgb, **shared)

    def stage_for(self, prepared: Prepared, cells: int, setting: Setting) -> tuple[Image, Any]:
        """The image to work on for so many superpixels, and its first stage."""
        if prepared.working.shape == self._working_shape(prepared.image, cells, setting):
            return prepared.working, prepared.stage
        return self._prepare(prepared.image, prepared.edges, cells, setting)

    def size_for(self, prepared: Prepared, k: int, setting: Setting) -> Size:
        """What `labels` takes to reach K."""
        cells = prepared.region.k_for(k) if prepared.region else k
        return Size(
            k, cells, self.calibrate(prepared.stage, cells, **setting.own) if self.calibrate else cells
        )

    def labels(self, prepared: Prepared, size: Size, setting: Setting) -> NDArray[np.int32]:
        """Run the second stage. Its labels are 0..n-1, and −1 outside a mask."""
        region, image = prepared.region, prepared.image
        working, stage = self.stage_for(prepared, size.cells, setting)
        labels, count = renumber(self.segment(stage, size.argument, **setting.own))
        if self.corrects_count and not region and not is_near(count, size.k):
            labels = with_count(labels, working.rgb, size.k)
        if working.shape != image.shape:
            labels = enlarged_labels(labels, working, image)
        return region.labels(labels, size.k) if region else labels
