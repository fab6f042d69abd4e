"""Reads datasets.toml: ours, and the user's own."""

import os
import re
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator

from superbench.errors import InputError
from superbench.files.documents import read_toml, validated
from superbench.files.model_files import model_files
from superbench.files.pixels import check_value_range
from superbench.files.reading import reading
from superbench.files.sources import Downloadable, Source, built_in_file

SAMPLE = "sample"
_PACKAGE = Path(__file__).parent.parent


def _pattern(text: str) -> str:
    if text and (text.count("{id}") != 1 or text.count("{split}") > 1):
        raise ValueError('it must hold {id} once, as in "images/{id}.jpg"')
    return text


type Pattern = Annotated[str, AfterValidator(_pattern)]


class _Table(Downloadable):
    """The keys of a table in a datasets.toml."""

    path: str = ""
    images: Pattern = ""
    truths: Pattern = ""
    ucms: Pattern = ""
    ucm: str = ""  # The set that holds this one's UCMs.
    value_range: Annotated[tuple[float, float] | None, BeforeValidator(check_value_range)] = None


class Definition(_Table):
    """A data set's name and table. A set with a `path` is read in place; others go into the cache."""

    name: str
    file: Path | None = None  # The user's file that defines it.

    @property
    def patterns(self) -> dict[str, str]:
        """Where each kind of file lies in a copy."""
        return {kind: getattr(self, kind) for kind in ("images", "truths", "ucms") if getattr(self, kind)}


def catalogue(user_file: Path | None = None) -> dict[str, Definition]:
    """The built-in sets, and those of `user_file`, else of SUPERBENCH_DATASETS, else of ./datasets.toml."""
    sample = str(_PACKAGE / "datasets" / SAMPLE)
    sets = {SAMPLE: Definition(name=SAMPLE, title="Synthetic scenes", terms="MIT", path=sample)} | _read(
        built_in_file()
    )
    named = user_file or os.environ.get("SUPERBENCH_DATASETS")
    theirs = Path(named or "datasets.toml").expanduser().resolve()
    if named or theirs.is_file():
        for name, own in _read(theirs).items():
            sets[name] = _mirrored(sets[name], own, theirs) if name in sets else _own(own, theirs)
    return sets


def find_definition(name: str, user_file: Path | None = None) -> Definition:
    """The data set of that name."""
    sets = catalogue(user_file)
    if name not in sets:
        raise InputError(f"unknown data set {name!r}; the data sets: {', '.join(sets)}")
    return sets[name]


def _read(file: Path) -> dict[str, Definition]:
    sets = {}
    for name, table in read_toml(file).items():
        if not isinstance(table, dict) or not re.fullmatch(r"\w[\w.-]*", name):
            raise InputError(
                f"{file}: {name!r} must be a table such as [my-set], named with letters, digits and dashes"
            )
        if "file" in table and name in model_files():
            continue
        with reading(f"{file}: [{name}]"):
            sets[name] = Definition.model_construct(name=name, **dict(validated(_Table, table)))
    return sets


def _own(own: Definition, file: Path) -> Definition:
    if own.truths and not own.images:
        raise InputError(f"{file}: [{own.name}] has truths, so it needs images too")
    if own.path and not own.sources:
        return own.model_copy(update={"file": file, "path": str(file.parent / Path(own.path).expanduser())})
    if own.path or not (own.sources or own.digest) or not (own.images or own.ucms):
        raise InputError(f"{file}: [{own.name}] needs either path, or both sources and images")
    return own.model_copy(update={"file": file})


def _mirrored(built_in: Definition, own: Definition, file: Path) -> Definition:
    """A built-in set with the user's addresses first. What they serve must match our digest."""
    if own == built_in:
        return built_in
    if built_in.path or own.model_dump(exclude_defaults=True).keys() - {"name", "sources"}:
        raise InputError(f"{file}: [{own.name}] is built in; choose another name, or give only sources")
    mirrors = (Source(url=source.url) for source in own.sources)
    return built_in.model_copy(update={"sources": (*mirrors, *built_in.sources)})
