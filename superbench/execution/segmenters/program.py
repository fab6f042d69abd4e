"""A user's program."""

from dataclasses import dataclass

import numpy as np

from superbench.errors import InputError
from superbench.execution.segmenters.base import Variant
from superbench.execution.segmenters.own import Own
from superbench.execution.stopwatch import Cost, Stopwatch
from superbench.files.pixels import Image
from superbench.methods.external.command import Command
from superbench.methods.notation import Value


@dataclass(frozen=True)
class Program(Own):
    """Its files are the executable, and any file that is an argument, such as a script."""

    command: Command

    def variant(self, m: float | None, given: dict[str, Value]) -> Variant:
        wanted = self.command.parameters - {"m"}
        if missing := wanted - given.keys():
            raise InputError(f"the command has {{{min(missing)}}}, but no parameter gives its value")
        if unused := given.keys() - wanted:
            raise InputError(f"the command has no {{{min(unused)}}} to take that parameter")
        if "m" not in self.command.parameters:
            return self._variant(given, given, None)
        return self._variant(given | {"m": m or 1.0}, given, m or 1.0)

    def _call(self, image: Image, k: int, variant: Variant, stopwatch: Stopwatch) -> tuple[np.ndarray, Cost]:
        with self.command.staged(image.rgb, {"k": k, **variant.setting.own}) as (execute, read):
            _, cost = stopwatch.once(execute)
            return read(), cost
