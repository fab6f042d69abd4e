"""Lists the files in a folder, picks a few, and names several in one message."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

_SHOWN = 20


def visible_files(folder: Path) -> list[Path]:
    """Every file at any depth, sorted, without hidden ones. Links are followed, except in circles."""
    files: list[Path] = []
    waiting: list[tuple[Path, tuple[Path, ...]]] = [(folder, ())]
    while waiting:
        current, above = waiting.pop()
        if (real := current.resolve()) in above:
            continue
        with os.scandir(current) as children:
            for child in children:
                if child.name.startswith((".", "__MACOSX")):
                    continue
                if child.is_dir():
                    waiting.append((Path(child), (*above, real)))
                else:
                    files.append(Path(child))
    return sorted(files, key=lambda path: str(path).replace(os.sep, "\0"))  # As paths sort, but sooner.


def spread[T](items: Sequence[T], most: int) -> list[T]:
    """At most so many of the items, at even steps from the first."""
    count = min(most, len(items))
    return [items[step * len(items) // count] for step in range(count)]


def bullets(items: Iterable[object]) -> str:
    """The items, each on an indented line of its own. A long list is cut short."""
    lines = [f"\n  {item}" for item in items]
    return "".join(lines[:_SHOWN]) + (f"\n  and {len(lines) - _SHOWN} more" if len(lines) > _SHOWN else "")
