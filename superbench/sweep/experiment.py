"""Experiments: what to sweep, from a TOML file, from command-line options, or from both."""

import tomllib
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from superbench.datasets.catalogue import catalogue
from superbench.errors import InputError
from superbench.methods.parameters import Parameter
from superbench.sweep import fields
from superbench.sweep.entries import Entry, read_entry
from superbench.sweep.fields import as_count, as_list, as_text, concerning, read_table

_PRESETS = Path(__file__).parent.parent / "presets"
_LARGEST_FILE = 2**22
_DEFAULT_METHODS = ["avfs", "pfs", "slic", "skimage-slic"]
_DEFAULT_M = [0.1, 1.0, 10.0]

_Readers = dict[str, Callable[[Any], Any]]


@dataclass(frozen=True)
class Sweep:
    """Every combination of these is run. Without `m`, each method runs at its own default."""

    methods: list[Entry]
    dataset: list[str | Path] = field(default_factory=lambda: ["sample"])
    split: str = "test"
    limit: int | None = None
    k: list[int] = field(default_factory=lambda: [100, 200, 400])
    m: list[float] | None = None
    protocol: list[str] = field(default_factory=lambda: ["avfs"])
    degrade: list[tuple[str, float]] = field(default_factory=lambda: [("", 0.0)])


@dataclass(frozen=True)
class Execution:
    """How the work is carried out. None of it changes a score."""

    out: Path
    jobs: int | None = None
    timeout: float = 600.0
    scheduler: str | None = None
    save_labels: bool = False
    recompute: bool = False


@dataclass(frozen=True)
class Experiment:
    """Sweeps that share one results folder. `document` is what its file held."""

    sweeps: list[Sweep]
    execution: Execution
    document: dict[str, Any]


def preset_file(name: str) -> Path:
    """The experiment file that ships under that name."""
    presets = {file.stem: file for file in sorted(_PRESETS.glob("*.toml"))}
    if name not in presets:
        raise InputError(f"unknown preset {name!r}; the presets: {', '.join(presets)}")
    return presets[name]


def load_experiment(
    file: Path | None, options: dict[str, Any], defaults: dict[str, Any] | None = None, suffix: str = ""
) -> Experiment:
    """The file's experiment, in which the options that are not None replace the keys of the same name.

    `defaults` are for keys that neither gives, and `suffix` ends the results folder's name unless an
    option gives it.
    """
    options = {key: value for key, value in options.items() if value is not None}
    given = read_table(options, _sweep_readers(Path()) | _execution_readers(Path()))
    document: dict[str, Any] = {}
    shared: dict[str, Any] = {}
    if file:
        with concerning(file):
            document = _read_toml(file)
            shared = _read_document(document, file.parent)
    sweeps = [_sweep((defaults or {}) | shared | part, given) for part in shared.get("sweep", [{}])]
    name = file.stem if file else Path(sweeps[0].dataset[0]).resolve().name
    out = shared.get("out", Path("results", "local", name))
    execution = _only(shared | {"out": Path(f"{out}{suffix}")} | given, _execution_readers)
    return Experiment(sweeps, Execution(**execution), document)


def _read_toml(file: Path) -> dict[str, Any]:
    if not file.is_file():
        raise InputError("there is no such file")
    if file.stat().st_size > _LARGEST_FILE:
        raise InputError("is above the limit of 4 MiB for an experiment file")
    try:
        document = tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError("is not UTF-8 text; save it with that encoding") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"is not valid TOML: {error}") from None
    if not document:
        raise InputError("is empty")
    return document


def _read_document(document: dict[str, Any], folder: Path) -> dict[str, Any]:
    """The values at the top of a file, with those of each `[[sweep]]` listed under `sweep`."""

    def read_sweep(number: int, table: Any) -> dict[str, Any]:
        with concerning(f"sweep {number}"):
            return read_table(table, _sweep_readers(folder) | notes)

    notes: _Readers = {"description": str}
    parts: _Readers = {
        "sweep": lambda tables: [read_sweep(*one) for one in enumerate(as_list(tables, "sweep"), 1)]
    }
    return read_table(document, _sweep_readers(folder) | _execution_readers(folder) | notes | parts)


def _sweep(written: dict[str, Any], given: dict[str, Any]) -> Sweep:
    values = _only(written | given, _sweep_readers)
    if "methods" not in values:
        values.setdefault("m", _DEFAULT_M)
        return Sweep([read_entry(name, Path()) for name in _DEFAULT_METHODS], **values)
    entries = values.pop("methods")
    if "methods" in given:
        entries = [_completed(entry, written.get("methods", [])) for entry in entries]
    if overridden := {axis: None for axis in ("k", "m") if axis in given and "methods" not in given}:
        entries = [replace(entry, **overridden) for entry in entries]
    return Sweep(entries, **values)


def _completed(entry: Entry, written: list[Entry]) -> Entry:
    """`--method NAME` can pick a function or a program by the name that the file gives it."""
    for other in written:
        if other.recipe.get("name") == entry.recipe["method"]:
            parameters = other.parameters | entry.parameters
            return replace(entry, recipe=other.recipe, folder=other.folder, parameters=parameters)
    return entry


def _only(values: dict[str, Any], readers: Callable[[Path], _Readers]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if key in readers(Path())}


def _sweep_readers(folder: Path) -> _Readers:
    def dataset(value: Any) -> str | Path:
        text = as_text(value, "dataset")
        path, names = folder / Path(text).expanduser(), catalogue()
        if text.lower() in names and not path.exists():
            return text.lower()
        return text if text in names else path

    return {
        "dataset": lambda value: [dataset(item) for item in as_list(value, "dataset")],
        "split": lambda value: as_text(value, "split").lower(),
        "limit": partial(as_count, name="limit"),
        "methods": lambda value: [read_entry(item, folder) for item in as_list(value, "methods")],
        "k": fields.read_k,
        "m": fields.read_m,
        "protocol": fields.read_protocols,
        "degrade": fields.read_degradations,
    }


def _execution_readers(folder: Path) -> _Readers:
    return {
        "out": lambda value: folder / Path(as_text(value, "out")).expanduser(),
        "jobs": partial(as_count, name="jobs"),
        "timeout": partial(Parameter(1.0, "", positive=True, maximum=1e6).checked, "timeout"),
        "scheduler": partial(as_text, name="scheduler"),
        "save_labels": partial(Parameter(False, "").checked, "save_labels"),
        "recompute": partial(Parameter(False, "").checked, "recompute"),
    }
