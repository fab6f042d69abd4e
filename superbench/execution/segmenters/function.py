"""A user's Python function, `segment(image, k)`. Its module is only ever imported in a sandbox."""

import random
import sys
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field

import numpy as np

from superbench.errors import InputError
from superbench.execution.sandbox import CallFailed, Sandbox
from superbench.execution.segmenters.base import Variant
from superbench.execution.segmenters.own import Own, named_files
from superbench.execution.stopwatch import Cost, Stopwatch
from superbench.files.pixels import Image
from superbench.methods.external.inspection import watched_import
from superbench.methods.external.loading import Address, returned_labels
from superbench.methods.external.signature import Arguments, Signature
from superbench.methods.external.watching import content_digest, watcher
from superbench.methods.notation import Value


@dataclass(frozen=True)
class Function(Own):
    """Its files are the user's modules that importing it loads."""

    address: Address
    signature: Signature = field(compare=False)

    @property
    def process(self) -> Hashable:
        return self.address.folder, self.address.module or self.address

    def _arguments(self, m: float | None, given: dict[str, Value], seed: int | None) -> Arguments:
        return self.signature.arguments(m, given, seed)

    def is_current(self, variant: Variant) -> bool:
        return super().is_current(variant) and bool(watched_import(self.address))

    def loaded_files(self) -> dict[str, str]:
        fresh = set() if self.version else watcher().new_files(self.name) - {path for path, _ in self.files}
        # Relative where possible, so that a project can be moved with its results.
        near = {path.relative_to(self.folder) if path.is_relative_to(self.folder) else path for path in fresh}
        return {str(path): content_digest(self.folder / path) for path in near}

    def _call(self, image: Image, k: int, variant: Variant, stopwatch: Stopwatch) -> tuple[np.ndarray, Cost]:
        function, pixels = watched_import(self.address), image.array.copy()  # It is free to draw on its copy.
        watcher().ignore(named_files(variant.setting.own.values(), self.folder))  # They are in its identity.
        _seed_generators(variant.seed)
        with watcher().watching():
            result, cost = stopwatch.once(lambda: function(pixels, k, **variant.setting.own))
        return returned_labels(result, image.shape), cost


def _seed_generators(seed: int | None) -> None:
    if seed is not None:
        random.seed(seed)
        np.random.seed(seed)  # noqa: NPY002  The global generator is the one that users' code draws from.
        if torch := sys.modules.get("torch"):
            torch.manual_seed(seed)


def inspected[Result](inspection: Callable[[Address], Iterator[Result]], address: Address) -> Result:
    """What an inspection of a function finds, in a process of its own."""
    try:
        with Sandbox() as sandbox:
            (found,) = sandbox.call(inspection, address)
    except CallFailed as failure:
        raise InputError(f"cannot load {address}: {failure}") from None
    return found
