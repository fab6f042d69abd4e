"""A user's program."""

from dataclasses import dataclass

import numpy as np

from superbench.errors import InputError
from superbench.execution.segmenters.base import Variant
from superbench.execution.segmenters.own import Own
from superbench.execution.stopwatch import Cost, Stopwatch
from superbench.files.pixels import Image
from superbench.methods.external.command import Command
from superbench.methods.external.signature import Arguments
from superbench.methods.notation import Value


@dataclass(frozen=True)
class Program(Own):
    """Its files are the executable, and any file that is an argument, such as a script."""

    command: Command

    def _arguments(self, m: float | None, given: dict[str, Value], seed: int | None) -> Arguments:
        supplied = {"m": m or 1.0} | ({} if seed is None else {"seed": seed})
        wanted = self.command.parameters - supplied.keys()
        if missing := wanted - given.keys():
            raise InputError(f"the command has {{{min(missing)}}}, but no parameter gives its value")
        if unused := given.keys() - wanted:
            raise InputError(f"the command has no {{{min(unused)}}} to take that parameter")
        used = {name: value for name, value in supplied.items() if name in self.command.parameters}
        return Arguments(given | used, given, used.get("m"))

    def _call(self, image: Image, k: int, variant: Variant, stopwatch: Stopwatch) -> tuple[np.ndarray, Cost]:
        if image.bands is not None:
            raise InputError(
                f"a program takes RGB, and this image has {len(image.bands)} bands; choose three with --bands"
            )
        with self.command.staged(image.rgb, {"k": k, **variant.setting.own}) as (execute, read):
            _, cost = stopwatch.once(execute)
            return read(), cost
