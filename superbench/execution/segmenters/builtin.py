"""A method from the registry."""

from dataclasses import dataclass

from superbench.edges.pairs import pairs_from_truths, pairs_from_ucm
from superbench.execution.sandbox import SETUP_SECONDS
from superbench.execution.segmenters.base import Scene, Segment, Segmented, Segmenter, Variant
from superbench.execution.stopwatch import Stopwatch
from superbench.methods import get_method
from superbench.methods.base import Setting
from superbench.methods.notation import Value, format_parameters


@dataclass(frozen=True)
class BuiltIn(Segmenter):
    """Its identity is its declared version, with that of its edge detector."""

    @classmethod
    def named(cls, name: str) -> BuiltIn:
        """The method of that name."""
        return cls(name, get_method(name).title)

    def variant(self, m: float | None, given: dict[str, Value], seed: int | None = None) -> Variant:
        method = get_method(self.name)
        seed = seed if "seed" in method.parameters else None  # The others repeat exactly, and so run once.
        setting = method.configure(m or 1.0, **given | ({} if seed is None else {"seed": seed}))
        changed = {
            name: method.parameters[name].checked(name, value)
            for name, value in given.items()
            if value != method.parameters[name].default
        }
        learned = (part.trained_on for part in (method, method.detector(setting)) if part)
        return Variant(
            self,
            setting,
            self._identity(setting),
            format_parameters(changed),
            m=(m or 1.0) if method.regularity else None,
            native=method.regularity.parameter if method.regularity else "",
            trained_on=tuple(filter(None, learned)),
            seed=seed,
        )

    def restored(self, stored: Setting, identity: str) -> tuple[Setting, str]:
        setting = get_method(self.name).configure(**stored.shared, **stored.own)
        return setting, self._identity(setting)

    def is_current(self, variant: Variant) -> bool:
        return self._identity(variant.setting) == variant.identity

    def _identity(self, setting: Setting) -> str:
        method = get_method(self.name)
        detector = method.detector(setting)
        return f"v{method.version}" + (f"+{setting.edges}:v{detector.version}" if detector else "")

    def start(self, scene: Scene, setting: Setting, stopwatch: Stopwatch) -> Segment:
        method = get_method(self.name)
        stage = (self.name, *setting.shared.items())
        if setting.edges == "ucm":
            setting = setting.with_edges(pairs_from_ucm(scene.dataset.ucm(scene.image_id)))
        elif setting.edges == "gt":
            setting = setting.with_edges(pairs_from_truths(scene.dataset.truths(scene.image_id)))
        prepared, shared_cost = stopwatch.warm(
            ("prepare", stage), lambda: method.start(scene.image, setting), SETUP_SECONDS
        )

        def segment(k: int, variant: Variant) -> Segmented:
            size = method.size_for(prepared, k, variant.setting)
            labels, cost = stopwatch.warm(
                stage, lambda: method.labels(prepared, size, variant.setting), SETUP_SECONDS
            )
            return Segmented(labels, cost.plus(shared_cost))

        return segment
