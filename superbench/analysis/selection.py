"""Chooses rows, and splits them into the groups that may share a mean."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from superbench.errors import InputError
from superbench.metrics import METRICS, PROTOCOLS, Metric

Run = dict[str, Any]


class Condition(NamedTuple):
    """What rows must have in common to be compared."""

    dataset: str
    protocol: str
    protocol_version: int
    degradation: str
    level: float

    @property
    def data(self) -> str:
        """The data set, with what was done to its images."""
        return f"{self.dataset}, {self.degradation} {self.level:g}" if self.degradation else self.dataset

    @property
    def scoring(self) -> str:
        return f"protocol {self.protocol} v{self.protocol_version}"

    @property
    def conventions(self) -> str:
        """A sentence on the protocol, in full unless the rows are from another version of it."""
        protocol = PROTOCOLS.get(self.protocol)
        current = protocol is not None and protocol.version == self.protocol_version
        summary = protocol.summary if protocol and current else "not a version that this superbench scores"
        return f"Protocol {self.protocol} v{self.protocol_version}: {summary}."


@dataclass(frozen=True)
class Filters:
    """The values to keep in each column. An empty sequence keeps them all."""

    dataset: Sequence[str] = ()
    split: Sequence[str] = ()
    protocol: Sequence[str] = ()
    degradation: Sequence[str] = ()
    method: Sequence[str] = ()
    k: Sequence[int] = ()
    m: Sequence[float] = ()
    common_images: bool = False
    rivals: Sequence[str] = ()  # The methods to take from `reference`.


def spec(method: str, params: str) -> str:
    """A method with its parameters, as a user types it."""
    return f"{method}:{params}" if params else method


def names_variant(text: str, method: str, params: str) -> bool:
    """Whether `text` names exactly these parameters. `avfs:` names the defaults."""
    return text == f"{method}:{params}"


def file_stem(*parts: object) -> str:
    """Part of a file name that is safe on every system."""
    return "-".join(re.sub(r"[^\w.]+", "_", str(part)).strip("._") for part in parts if part != "")


def metrics_of(frame: pd.DataFrame) -> dict[str, Metric]:
    """The metrics that the rows have a column for, users' own included."""
    own = {name: Metric(**fields) for name, fields in frame.attrs.get("own_metrics", {}).items()}
    return {name: metric for name, metric in (METRICS | own).items() if name in frame}


def listed(items: Iterable[object], conjunction: str = "and") -> str:
    """Such as "UE, ASA and BR"."""
    *others, last = map(str, items)
    return f"{', '.join(others)} {conjunction} {last}" if others else last


def numbers(rows: pd.DataFrame, column: str) -> NDArray[np.float64]:
    """A column as floats. One that the rows are too old to have is NaN."""
    return rows[column].to_numpy(float, na_value=np.nan) if column in rows else np.full(len(rows), np.nan)


def image_weights(protocol: str, annotators: NDArray[np.float64]) -> NDArray[np.float64]:
    """What each image counts for in a mean: 1, or its annotators where means are over pairs of the two."""
    over_pairs = protocol in PROTOCOLS and PROTOCOLS[protocol].mean_over_pairs
    return np.fmax(annotators, 1) if over_pairs else np.ones(len(annotators))


def group_numbers(
    rows: pd.DataFrame, columns: Sequence[str], within: NDArray[np.intp] | None = None
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Each row's group, numbered in sorted order, and each group's first row. NaN is a value like any other.

    Rows come in long runs of one group, and only the first of each run is looked at again. That makes this
    several times as fast as `groupby`.
    """
    keys = [rows[column].array for column in columns] + ([] if within is None else [pd.array(within)])
    starts_run = np.arange(len(rows)) == 0
    for key in keys:
        absent = np.asarray(key.isna())
        starts_run[1:] |= np.asarray(key[1:] != key[:-1], bool) & ~(absent[1:] & absent[:-1])
    heads = np.flatnonzero(starts_run)
    table = pd.DataFrame(
        {place: key[heads] for place, key in enumerate(keys[len(columns) :] + keys[: len(columns)])}
    )
    groups = table.groupby(list(table.columns), dropna=False).ngroup().to_numpy(np.intp)
    return np.repeat(groups, np.diff([*heads, len(rows)])), heads[np.unique(groups, return_index=True)[1]]


def conditions(frame: pd.DataFrame) -> Iterator[tuple[Condition, pd.DataFrame]]:
    """The rows of each condition, the undegraded first."""
    groups, firsts = group_numbers(frame, Condition._fields)
    for group, key in enumerate(frame.iloc[firsts][list(Condition._fields)].itertuples(index=False)):
        yield Condition._make(key), frame if len(firsts) == 1 else frame[groups == group]


def with_one_kind_of_seed(rows: pd.DataFrame, setting: Sequence[str]) -> pd.DataFrame:
    """Of a setting run both with and without --seeds, the seeded rows, unless the others failed since."""
    seeded = np.isfinite(numbers(rows, "seed"))
    if seeded.all() or not seeded.any():
        return rows
    groups, firsts = group_numbers(rows, setting)
    latest = np.full((len(firsts), 2), -1)
    runs = np.where(seeded | (rows["status"] != "ok"), pd.factorize(rows["run"], sort=True)[0], -1)
    np.maximum.at(latest, (groups, seeded.astype(int)), runs)
    return rows[seeded == (latest[:, 1] >= latest[:, 0].clip(0))[groups]]


def select(frame: pd.DataFrame, filters: Filters) -> pd.DataFrame:
    """The rows that pass the filters. A value that matches nothing is an error, as it is likely a slip."""
    if frame.empty:
        raise InputError("the results hold no rows yet")
    keep = np.ones(len(frame), bool)
    for column in ("dataset", "split", "protocol", "degradation"):
        if wanted := getattr(filters, column):
            keep &= _equal_to_any(frame[column].replace("", "none"), wanted, column)
    if filters.k:
        keep &= _equal_to_any(frame["k"], filters.k, "k")
    if filters.m and frame["m"].notna().any():
        # Five digits, so that the M that a table shows can be typed back.
        shown = frame["m"].map({m: f"{m:.5g}" for m in frame["m"].dropna().unique()})
        keep &= _equal_to_any(shown, [f"{m:.5g}" for m in filters.m], "m") | frame["m"].isna().to_numpy()
    if filters.method:
        keep &= of_methods(frame, filters.method, "method")
    if not keep.any():
        raise InputError("no row passes all the filters together")
    return frame if keep.all() else frame[keep]


def runs_behind(kept: pd.DataFrame, everything: pd.DataFrame, runs: list[Run]) -> list[Run]:
    """The runs of the kept rows. Images that were filtered out leave their plans, as they are not missing."""
    used, shown = set(kept["run"].unique()), _images(kept)
    before = shown if len(kept) == len(everything) else _images(everything)
    dropped = {name: images - shown.get(name, set()) for name, images in before.items()}
    return [
        run
        | {"planned": {n: sorted(set(ids) - dropped[n]) for n, ids in run["planned"].items() if n in shown}}
        for run in runs
        if run["id"] in used
    ]


def with_run_notes(frame: pd.DataFrame, runs: list[Run]) -> pd.DataFrame:
    """The rows, with the provenance of imported methods, and a note on planned images never reached."""
    notes = list(frame.attrs.get("notes", []))
    for dataset, scored in _images(frame).items():
        planned = {image for run in runs for image in run["planned"].get(dataset, ())}
        if missing := planned - scored:
            notes.append(
                f"Incomplete: {len(missing)} of the {len(planned)} planned images of {dataset} have no rows. "
                "Repeat the run to finish it."
            )
    noted = frame.copy(deep=False)
    noted.attrs["notes"] = notes
    noted.attrs["provenance"] = {
        name: text for run in runs for name, text in run.get("provenance", {}).items()
    }
    return noted


def _images(frame: pd.DataFrame) -> dict[str, set[str]]:
    datasets, images = frame["dataset"], frame["image"]
    return {name: set(images[datasets == name].unique().tolist()) for name in sorted(datasets.unique())}


def _equal_to_any(values: pd.Series, wanted: Sequence[object], option: str) -> NDArray[np.bool_]:
    present = list(values.dropna().unique())
    for value in wanted:
        if value not in present:
            raise _no_match(option, value, present)
    return values.isin(wanted).to_numpy()


def of_methods(frame: pd.DataFrame, wanted: Sequence[str], option: str) -> NDArray[np.bool_]:
    """Which rows are of these methods, each with or without parameters."""
    groups, firsts = group_numbers(frame, ["method", "params"])
    present = list(zip(frame["method"].iloc[firsts], frame["params"].iloc[firsts], strict=True))
    keep = np.zeros(len(present), bool)
    for text in wanted:
        named = [text == key[0] or names_variant(text, *key) for key in present]
        if not any(named):
            raise _no_match(option, text, [spec(*key) for key in present])
        keep |= named
    return keep[groups]


def _no_match(option: str, value: object, present: Sequence[object]) -> InputError:
    return InputError(f"no row has --{option} {value}; the results have: {', '.join(map(str, present))}")


def on_common_images(frame: pd.DataFrame) -> pd.DataFrame:
    """Within each condition, the images on which every setting succeeded, with a note on failures."""
    parts, notes, setting = [], [], ["method", "params", "k", "m"]
    for condition, rows in conditions(frame):
        rows = with_one_kind_of_seed(rows, setting)
        repeats = len(group_numbers(rows, setting + ["seed"] * ("seed" in rows))[1])
        ok = rows["status"] == "ok"
        common = ok.groupby(rows["image"]).transform("sum") == repeats
        if not common.any():
            raise InputError(f"no image of {condition.data} has a result from every method and setting")
        parts.append(rows[common])
        notes += [
            f"Left out: {count} image(s) of {condition.data} on which {method} failed, which may flatter it."
            for method, count in rows[~ok].groupby("method")["image"].nunique().items()
        ]
    result = pd.concat(parts)
    result.attrs = frame.attrs | {"notes": list(dict.fromkeys([*frame.attrs.get("notes", []), *notes]))}
    return result
