"""Names the data sets and methods of a results folder, so that two with one file name stay apart."""

import os
from contextlib import suppress
from pathlib import Path

from superbench.store.schema import Record


class Names:
    """Each name that was taken from a file or folder, with the place that it stands for.

    A place is recorded as it is and relative to the results, so that either can move without the other.
    """

    def __init__(self, folder: Path, runs: list[Record]) -> None:
        self._folder = folder.resolve()
        self.claimed: dict[str, dict[str, list[str]]] = {}
        self._known = {
            (column, name): {(self._folder / path).resolve() for path in paths}
            for run in runs
            for column, names in run.get("places", {}).items()
            for name, paths in names.items()
        }

    def claim(self, column: str, name: str, place: Path | None) -> str:
        """`name`, or if another place that still exists has it, `name` after the nearest parent folders."""
        if not place:
            return name
        place = place.resolve()
        parents = place.parent.parts
        choices = ["/".join([*parents[start:], name]) for start in range(len(parents), -1, -1)]
        places = {choice: self._known.get((column, choice), set()) for choice in choices}
        own = [choice for choice in choices if place in places[choice]]
        free = [choice for choice in choices if not any(map(Path.exists, places[choice]))]
        name = (own or free or choices[-1:])[0]
        self._known[column, name] = {place}
        paths = self.claimed.setdefault(column, {})[name] = [str(place)]
        with suppress(ValueError):  # Another drive.
            paths.append(os.path.relpath(place, self._folder))
        return name
