"""Experiments: what to sweep, from a TOML file, from options, or from both."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, Field, PlainValidator, StrictBool, ValidationInfo

from superbench.datasets.catalogue import catalogue
from superbench.errors import InputError
from superbench.execution.degradations import Degradation
from superbench.experiment.entries import Entry
from superbench.experiment.fields import (
    Count,
    Degradations,
    Ks,
    Listed,
    Ms,
    Place,
    Protocols,
    Seeds,
    Text,
    concerning,
)
from superbench.experiment.metrics import Located, locate_metric
from superbench.files.documents import Written, read_toml, validated

_PRESETS = Path(__file__).parent.parent / "presets"
_DEFAULT_METHODS = ["avfs", "pfs", "slic", "skimage-slic"]
_DEFAULT_M = [0.1, 1.0, 10.0]


def _dataset(value: object, info: ValidationInfo) -> str | Path:
    """A name from the catalogue, or else a folder."""
    if not isinstance(value, str | Path) or not (text := str(value).strip()):
        raise InputError(f"dataset must be some text in quotes, not {value!r}")
    path, names = (
        Path(info.context or "") / Path(text).expanduser(),
        catalogue() if isinstance(value, str) else {},
    )
    if text.lower() in names and not path.exists():
        return text.lower()
    return text if text in names else path


class Reading(Written):
    """How a sweep's data sets are read. These replace the keys of datasets.toml, which checks them."""

    ignore: Any = None
    value_range: Any = None
    bands: Any = None
    channel_axis: Any = None
    exif: Any = None
    mask: Place | None = None

    @property
    def reading(self) -> dict[str, Any]:
        """Those that are given."""
        return {key: value for key in Reading.model_fields if (value := getattr(self, key)) is not None}


class Sweep(Reading):
    """Every combination of these is run. Without `m`, each method runs at its own default."""

    description: str = ""
    dataset: Annotated[list[Annotated[str | Path, PlainValidator(_dataset)]], Listed] = ["sample"]
    split: Annotated[Text, AfterValidator(str.lower)] = "test"
    limit: Count | None = None
    methods: Annotated[list[Entry], Listed] = []
    k: Ks = [100, 200, 400]
    m: Ms | None = None
    protocol: Protocols = ["avfs"]
    degrade: Degradations = [Degradation()]
    seeds: Seeds | None = None
    connect: StrictBool = False
    metrics: Annotated[list[Annotated[Located, PlainValidator(locate_metric)]], Listed] = []


class Execution(Written):
    """How the work is carried out. None of it changes a score."""

    out: Place = Path()
    jobs: Count | None = None
    timeout: float = Field(600.0, gt=0, le=1e6, strict=True)
    scheduler: Text | None = None
    save_labels: StrictBool = False
    recompute: StrictBool = False


class _Options(Execution, Sweep):
    """What the command line or `superbench.run` gives."""


class _File(_Options):
    """An experiment file. The keys at its top are the defaults of each sweep."""

    sweep: Annotated[list[Sweep], Listed] = []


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
    file: Path | None, options: Mapping[str, Any], defaults: dict[str, Any] | None = None, suffix: str = ""
) -> Experiment:
    """The file's experiment, in which the options that are not None replace the keys of the same name.

    `defaults` are for keys that neither gives, and `suffix` ends the results folder's name unless an
    option gives it.
    """
    given = _stated(
        validated(_Options, {key: one for key, one in options.items() if one is not None}, Path())
    )
    document: dict[str, Any] = {}
    written: dict[str, Any] = {}
    if file:
        document = read_toml(file)
        with concerning(file):
            if not document:
                raise InputError("is empty")
            written = _stated(validated(_File, document, file.parent))
    parts = [_stated(part) for part in written.get("sweep", ())] or [{}]
    sweeps = [_sweep((defaults or {}) | written | part, given) for part in parts]
    name = file.stem if file else Path(sweeps[0].dataset[0]).resolve().name
    out = Path(f"{written.get('out', Path('results', 'local', name))}{suffix}")
    return Experiment(sweeps, Execution.model_construct(None, **written | {"out": out} | given), document)


def _stated(table: Written) -> dict[str, Any]:
    return {key: getattr(table, key) for key in table.model_fields_set}


def _sweep(written: dict[str, Any], given: dict[str, Any]) -> Sweep:
    values = written | given
    if "methods" in given:
        values["methods"] = [_completed(entry, written.get("methods", [])) for entry in given["methods"]]
    elif "methods" in written:
        overridden = dict.fromkeys(given.keys() & {"k", "m"})
        values["methods"] = [entry.model_copy(update=overridden) for entry in written["methods"]]
    else:
        values = {
            "m": _DEFAULT_M,
            "methods": [validated(Entry, name, Path()) for name in _DEFAULT_METHODS],
        } | values
    return Sweep.model_construct(**values)


def _completed(entry: Entry, written: list[Entry]) -> Entry:
    """`--method NAME` can pick a function or a program by the name that the file gives it."""
    for other in written:
        if other.name and other.name == entry.method:
            return other.model_copy(
                update={"parameters": other.parameters | entry.parameters, "k": entry.k, "m": entry.m}
            )
    return entry
