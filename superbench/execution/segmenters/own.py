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
from superbench.methods.external.watching import content_digest, short_digest
from superbench.methods.notation import Value, format_parameters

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
    files: Files = field(compare=False)

    def restored(self, stored: Setting, identity: str) -> tuple[Setting, str]:
        return stored, self._variant(stored.own, {}, None).identity

    def is_current(self, variant: Variant) -> bool:
        return bool(self.version) or unchanged(self.files)

    def start(self, scene: Scene, setting: Setting, stopwatch: Stopwatch) -> Segment:
        def segment(k: int, variant: Variant) -> Segmented:
            *earlier, (labels, cost) = stopwatch.repeated(
                (self, variant.params, variant.m), lambda: self._call(scene.image, k, variant, stopwatch)
            )
            random = any(not np.array_equal(renumber(other)[0], renumber(labels)[0]) for other, _ in earlier)
            return Segmented(labels, cost, random)

        return segment

    def _call(self, image: Image, k: int, variant: Variant, stopwatch: Stopwatch) -> tuple[np.ndarray, Cost]:
        raise NotImplementedError

    def _variant(self, values: dict[str, Value], changed: dict[str, Value], m: float | None) -> Variant:
        """Files that parameters name are an input of their own, so that each outdates only its variants."""
        identity = short_digest(self.text, sorted(digest for _, digest in self.files))
        if self.version:
            identity = f"version {self.version}".replace("+", " ")
        elif inputs := {
            name: files for name, value in values.items() if (files := named_files([value], self.folder))
        }:
            digests = [content_digest(file) for (file,) in inputs.values()]
            identity += f"+{short_digest(*(values[name] for name in inputs))}:{short_digest(*digests)}"
        return Variant(self, Setting({}, values), identity, format_parameters(changed), m, "m" if m else "")
