"""What users' functions and programs have in common: they are identified by files, and may be random."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import numpy as np

from superbench.execution.segmenters.base import Scene, Segment, Segmented, Segmenter, Variant
from superbench.execution.stopwatch import Cost, Stopwatch
from superbench.files.pixels import Image
from superbench.kernels.renumber import renumber
from superbench.methods.base import Setting
from superbench.methods.external.signature import Arguments
from superbench.methods.external.watching import content_digest, short_digest
from superbench.methods.notation import Value, format_parameters
from superbench.methods.shared.masking import Region

type Files = tuple[tuple[Path, str], ...]  # With their digests.

_LONGEST_NAME = 250  # In bytes. Longer text names no file, and asking would raise.


def digested(paths: Iterable[Path]) -> Files:
    """The files or folders with their digests, in a fixed order."""
    return tuple((path, content_digest(path)) for path in sorted(set(paths)))


def named_files(values: Iterable[object], folder: Path) -> list[Path]:
    """The files that some of the values name."""
    texts = (value for value in values if isinstance(value, str) and len(value.encode()) < _LONGEST_NAME)
    return [path for text in texts if (path := folder / Path(text).expanduser()).is_file()]


@cache
def unchanged(files: Files) -> bool:
    """Whether the files still have these digests. A process reads them once."""
    return digested(path for path, _ in files) == files


@dataclass(frozen=True)
class Own(Segmenter):
    """A user's method. It is identified by its `files` and its `text`, unless it declares a `version`."""

    folder: Path  # Where its paths start.
    version: str
    text: str = field(compare=False)
    files: Files = field(hash=False)

    def variant(self, m: float | None, given: dict[str, Value], seed: int | None = None) -> Variant:
        values, changed, m = self._arguments(m, given, seed)
        setting, params = Setting({}, values), format_parameters(changed)
        return Variant(self, setting, self.identity(values), params, m, "m" if m else "", seed=seed)

    def restored(self, stored: Setting, identity: str) -> tuple[Setting, str]:
        return stored, self.identity(stored.own)

    def is_current(self, variant: Variant) -> bool:
        return bool(self.version) or unchanged(self.files)

    def start(self, scene: Scene, setting: Setting, stopwatch: Stopwatch) -> Segment:
        region = Region.of(scene.image)

        def within_mask(k: int, variant: Variant) -> tuple[np.ndarray, Cost]:
            if not region:
                return self._call(scene.image, k, variant, stopwatch)
            labels, cost = self._call(region.image, region.k_for(k), variant, stopwatch)
            return region.labels(labels, k), cost

        def segment(k: int, variant: Variant) -> Segmented:
            *earlier, (labels, cost) = stopwatch.repeated(
                (self, variant.params, variant.m), lambda: within_mask(k, variant)
            )
            random = any(not np.array_equal(renumber(other)[0], renumber(labels)[0]) for other, _ in earlier)
            return Segmented(labels, cost, random)

        return segment

    def _call(self, image: Image, k: int, variant: Variant, stopwatch: Stopwatch) -> tuple[np.ndarray, Cost]:
        raise NotImplementedError

    def _arguments(self, m: float | None, given: dict[str, Value], seed: int | None) -> Arguments:
        raise NotImplementedError

    def identity(self, values: dict[str, Value]) -> str:
        """Files that parameters name are an input of their own, so that each outdates only its variants."""
        if self.version:
            return f"version {self.version}".replace("+", " ")
        code = short_digest(self.text, sorted(digest for _, digest in self.files))
        inputs = {value: file for value in values.values() for file in named_files([value], self.folder)}
        if not inputs:
            return code
        return f"{code}+{short_digest(*inputs)}:{short_digest(*map(content_digest, inputs.values()))}"
