"""A method from the registry."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from superbench.edges import DETECTORS, SUPPLIED, detector_module, get_detector
from superbench.edges.pairs import pairs_from_truths, pairs_from_ucm
from superbench.methods import get_method, method_module
from superbench.methods.base import Setting
from superbench.sweep.digests import code_digest
from superbench.sweep.sandbox import SETUP_SECONDS
from superbench.sweep.segmenters.base import Scene, Segment, Variant
from superbench.sweep.stopwatch import Cost, Stopwatch


@dataclass(frozen=True)
class BuiltIn:
    """A `Segmenter`."""

    name: str
    imports_from = None

    @property
    def title(self) -> str:
        return get_method(self.name).title

    def variant(self, m: float | None, given: dict[str, Any]) -> Variant:
        method = get_method(self.name)
        setting = method.configure(m or 1.0, **given)
        changed = {
            name: method.parameters[name].checked(name, value)
            for name, value in given.items()
            if value != method.parameters[name].default
        }
        edges = setting.shared.get("edges")
        sources = [method.trained_on, get_detector(edges).trained_on if edges in DETECTORS else None]
        trained_on = tuple(source for source in sources if source)
        identity = self.identity_here(setting)
        if not method.regularity:
            return Variant(setting, identity, changed, trained_on=trained_on)
        return Variant(setting, identity, changed, m or 1.0, method.regularity.parameter, trained_on)

    def identity_here(self, setting: Setting) -> str:
        own = code_digest(method_module(self.name))
        edges = setting.shared.get("edges")
        return f"{own}+{edges}:{code_digest(detector_module(edges))}" if edges in DETECTORS else own

    def start(self, scene: Scene, shared: dict[str, Any], stopwatch: Stopwatch) -> Segment:
        method = get_method(self.name)
        stage = (self.name, *shared.items())
        arguments = _with_supplied_edges(shared, scene)
        prepared, shared_cost = stopwatch.warm(
            ("prepare", stage), lambda: method.prepare(scene.pixels, **arguments), SETUP_SECONDS
        )

        def segment(k: int, setting: Setting) -> tuple[np.ndarray, Cost]:
            size = method.size_for(prepared, k, setting)
            labels, cost = stopwatch.warm(
                stage, lambda: method.labels(prepared, size, setting), SETUP_SECONDS
            )
            return labels, cost.plus(shared_cost)

        return segment


def _with_supplied_edges(shared: dict[str, Any], scene: Scene) -> dict[str, Any]:
    if shared.get("edges") not in SUPPLIED:
        return shared
    if shared["edges"] == "ucm":
        return shared | {"edges": pairs_from_ucm(scene.dataset.ucm(scene.image_id))}
    return shared | {"edges": pairs_from_truths(scene.dataset.truths(scene.image_id))}
