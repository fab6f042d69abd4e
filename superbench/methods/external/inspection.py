"""What importing a user's function shows. A process is started for that alone, so this loads no numba."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from superbench.methods.external.loading import Address, load_function
from superbench.methods.external.signature import Signature
from superbench.methods.external.watching import watcher


@dataclass(frozen=True)
class Findings:
    """What importing a function shows: the modules that it loads, its keywords and its cap on workers."""

    modules: set[Path]
    signature: Signature
    workers: object


@cache
def watched_import(address: Address) -> Callable[..., Any]:
    """The function, with a note taken of the files that importing it loads."""
    with watcher().watching(own_package=address.module.partition(".")[0]):
        return load_function(address)


def inspect_method(address: Address) -> Iterator[Findings]:
    """An inspection of a method's function."""
    function = watched_import(address)
    yield Findings(watcher().modules, Signature.of(function), getattr(function, "workers", None))
