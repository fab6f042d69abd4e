"""Reads datasets.toml, ours and the user's own, and writes a table of it."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, FiniteFloat, StrictBool, model_validator

from superbench.datasets.options import parse_ignore
from superbench.errors import InputError
from superbench.files.documents import Written, read_toml, validated
from superbench.files.model_files import model_files
from superbench.files.pixels import check_bands, parse_bands
from superbench.files.reading import reading
from superbench.files.scales import check_value_range
from superbench.files.sources import Downloadable, Source, built_in_file

SAMPLE = "sample"
# No user's set or folder can take these names. Any other built-in set gives way to one of the user's.
RESERVED = (SAMPLE, "bsds500", "bsds500-ucm", "sbd", "sbd-regions")
_PATTERN_KEYS = ("images", "truths", "ucms", "masks", "exclude")


def _listed(value: object) -> object:
    return [value] * bool(value) if isinstance(value, str) else value


def _with_id(patterns: tuple[str, ...]) -> tuple[str, ...]:
    for text in patterns:
        if text.count("{id}") != 1 or text.count("{split}") > 1:
            raise ValueError(f'{text!r} must hold {{id}} once, as in "images/{{id}}.jpg"')
    return patterns


def _with_split(text: str) -> str:
    if text and "{split}" not in text:
        raise ValueError(f'{text!r} must hold {{split}}, as in "lists/{{split}}.txt"')
    return text


def _bands(value: object) -> tuple[int, ...]:
    return parse_bands(value) if isinstance(value, str) else check_bands(value)


type _Texts = Annotated[tuple[str, ...], BeforeValidator(_listed)]
type _Patterns = Annotated[_Texts, AfterValidator(_with_id)]


class Origin(Written):
    """The ids, as ranges from first to last, whose images may also be in a split of another set."""

    dataset: str
    split: str
    ids: tuple[tuple[str, str], ...]


class _Table(Downloadable):
    """The keys of a table in a datasets.toml."""

    path: str = ""
    images: _Patterns = ()
    truths: _Patterns = ()
    masks: _Texts = ()
    exclude: _Texts = ()
    splits: Annotated[str, AfterValidator(_with_split)] = ""
    ucms: _Patterns = ()
    ucm: str = ""  # The set that holds this one's UCMs.
    origin: Origin | None = None
    ignore: Annotated[tuple[int | str, ...] | None, BeforeValidator(parse_ignore)] = None
    threshold: int | FiniteFloat | None = None
    check_content: StrictBool = True
    exif: Annotated[Literal["apply", "ignore"] | None, BeforeValidator(lambda text: str(text).lower())] = None
    value_range: Annotated[tuple[float, float] | None, BeforeValidator(check_value_range)] = None
    bands: Annotated[tuple[int, ...] | None, BeforeValidator(_bands)] = None
    channel_axis: Literal[0, 2, -1] | None = None

    @model_validator(mode="after")
    def _masks_are_one_file_or_patterns(self) -> Self:
        if len(self.masks) > 1 or "{id}" in "".join(self.masks):
            _with_id(self.masks)
        return self


class Definition(_Table):
    """A data set's name and table. A set with a `path` is read in place; others go into the cache."""

    name: str
    file: Path | None = None  # The user's file that defines it.

    @property
    def outside_mask(self) -> str:
        """The path of masks that need not lie among the set's files: one for all, or an absolute pattern."""
        return next((text for text in self.masks if "{id}" not in text or Path(text).is_absolute()), "")

    @property
    def patterns(self) -> dict[str, tuple[str, ...]]:
        """Where each kind of file lies in a copy."""
        kinds = (kind for kind in _PATTERN_KEYS if kind != "masks" or not self.outside_mask)
        return {kind: getattr(self, kind) for kind in kinds if getattr(self, kind)}

    def with_keys(self, keys: Mapping[str, object]) -> Self:
        """The same, with those keys as if its table had them."""
        table = validated(_Table, dict(keys))
        changed = self.model_copy(update={key: getattr(table, key) for key in table.model_fields_set})
        if changed.ignore and changed.threshold is not None:
            raise InputError("a threshold leaves two classes, so there is no value to ignore")
        return changed

    def as_toml(self) -> str:
        """The table that defines it."""
        import tomlkit

        keys = self.model_dump(mode="json", exclude_defaults=True, exclude={"name", "file"})
        keys |= {kind: keys[kind][0] for kind in _PATTERN_KEYS if len(keys.get(kind, ())) == 1}
        if self.path:
            keys["path"] = Path(self.path).as_posix()
        return tomlkit.dumps({re.sub(r"[^\w.-]+", "-", self.name).strip(".-") or "mine": keys})


def catalogue(user_file: Path | None = None) -> dict[str, Definition]:
    """The built-in sets, and those of `user_file`, else of SUPERBENCH_DATASETS, else of ./datasets.toml."""
    path = str(Path(__file__).parent / SAMPLE)
    sample = Definition(name=SAMPLE, title="Synthetic scenes", terms="MIT", path=path)
    patterns = {"images": "images/{id}.png", "truths": "labels/{id}.png"}
    sets = {SAMPLE: sample.with_keys(patterns)} | _read(built_in_file())
    named = user_file or os.environ.get("SUPERBENCH_DATASETS")
    theirs = Path(named or "datasets.toml").expanduser().resolve()
    if named or theirs.is_file():
        for name, own in _read(theirs).items():
            with reading(f"{theirs}: [{name}]"):
                sets[name] = _merged(sets[name], own, theirs) if name in sets else _own(own, theirs)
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
        if "file" not in table or name not in model_files():
            with reading(f"{file}: [{name}]"):
                sets[name] = Definition(name=name).with_keys(table)
    return sets


def _own(own: Definition, file: Path) -> Definition:
    """The user's set, with paths that hold in any working folder."""
    if own.truths and not own.images:
        raise InputError("it has truths, so it needs images too")
    in_place = own.path and not own.sources
    if not in_place and (own.path or not (own.sources or own.digest) or not (own.images or own.ucms)):
        raise InputError("it needs either path, or both sources and images")
    if own.splits and not in_place:
        raise InputError("splits can be listed only for a set with a path")
    folder = file.parent / Path(own.path).expanduser()
    masks = (str(folder / own.outside_mask),) if own.outside_mask else own.masks
    return own.model_copy(update={"file": file, "path": str(folder) if in_place else "", "masks": masks})


def _merged(built_in: Definition, own: Definition, file: Path) -> Definition:
    """A built-in set with the user's addresses first. What they serve must match our digest."""
    if own.model_dump() == built_in.model_dump():
        return built_in
    if not built_in.path and own.model_dump(exclude_defaults=True).keys() <= {"name", "sources"}:
        mirrors = (Source(url=source.url) for source in own.sources)
        return built_in.model_copy(update={"sources": (*mirrors, *built_in.sources)})
    if own.name in RESERVED:
        raise InputError("it is built in; choose another name, or give only sources")
    return _own(own, file)
