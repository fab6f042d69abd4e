"""Chooses rows, and splits them into the groups that may share a mean."""

import re
from collections.abc import Iterator, Sequence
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
    return {name: metric for name, metric in frame.attrs.get("metrics", METRICS).items() if name in frame}


def conditions(frame: pd.DataFrame) -> Iterator[tuple[Condition, pd.DataFrame]]:
    """The rows of each condition, the undegraded first."""
    for key, rows in frame.groupby(list(Condition._fields)):
        yield Condition._make(key), rows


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
        keep &= _of_methods(frame, filters.method)
    if not keep.any():
        raise InputError("no row passes all the filters together")
    return _on_common_images(frame[keep]) if filters.common_images else frame[keep]


def runs_behind(kept: pd.DataFrame, everything: pd.DataFrame, runs: list[Run]) -> list[Run]:
    """The runs of the kept rows. Images that were filtered out leave their plans, as they are not missing."""
    used, shown = set(kept["run"].unique()), _images(kept)
    dropped = {name: images - shown.get(name, set()) for name, images in _images(everything).items()}
    return [
        run
        | {"planned": {n: sorted(set(ids) - dropped[n]) for n, ids in run["planned"].items() if n in shown}}
        for run in runs
        if run["id"] in used
    ]


def with_run_notes(frame: pd.DataFrame, runs: list[Run]) -> pd.DataFrame:
    """The rows, with a note on the images that the runs set out to score and never reached."""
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
    return noted


def _images(frame: pd.DataFrame) -> dict[str, set[str]]:
    return {str(name): set(images.unique()) for name, images in frame.groupby("dataset")["image"]}


def _equal_to_any(values: pd.Series, wanted: Sequence[object], option: str) -> NDArray[np.bool_]:
    present = list(values.dropna().unique())
    for value in wanted:
        if value not in present:
            raise _no_match(option, value, present)
    return values.isin(wanted).to_numpy()


def _of_methods(frame: pd.DataFrame, wanted: Sequence[str]) -> NDArray[np.bool_]:
    keep = np.zeros(len(frame), bool)
    variants: dict[Any, Any] = frame.groupby(["method", "params"]).indices
    for text in wanted:
        named = [rows for key, rows in variants.items() if text == key[0] or names_variant(text, *key)]
        if not named:
            raise _no_match("method", text, [spec(*key) for key in variants])
        keep[np.concatenate(named)] = True
    return keep


def _no_match(option: str, value: object, present: Sequence[object]) -> InputError:
    return InputError(f"no row has --{option} {value}; the results have: {', '.join(map(str, present))}")


def _on_common_images(frame: pd.DataFrame) -> pd.DataFrame:
    """Within each condition, the images on which every setting succeeded."""
    parts = []
    for condition, rows in conditions(frame):
        settings = rows.groupby(["method", "params", "k", "m"], dropna=False).ngroups
        successes = (rows["status"] == "ok").groupby(rows["image"]).transform("sum")
        if not (successes == settings).any():
            raise InputError(f"no image of {condition.data} has a result from every method and setting")
        parts.append(rows[successes == settings])
    return pd.concat(parts)
