"""Chooses, among all the rows that a folder ever stored, those that still hold."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, TypedDict

import numpy as np

from superbench.store.schema import KEY, Record, score_columns

if TYPE_CHECKING:
    import pandas as pd

type Selection = Mapping[str, Sequence[object]]  # The rows that have one of these values in each column.


class Outdating(TypedDict):
    """A run's finding that rows of earlier runs no longer hold."""

    why: str
    rows: Selection


class Failure(TypedDict):
    """Why a run could not start, and the methods or data sets whose rows that concerns."""

    column: str
    names: list[str]
    error: str
    by_metric: bool  # Their label maps are not at fault.


def current_rows(rows: pd.DataFrame, runs: list[Record]) -> tuple[pd.DataFrame, list[str]]:
    """The latest attempt at each case, without outdated rows, and notes on what that hides."""
    notes = []
    for run in runs:
        for old, new in run.get("confirms", {}).items():
            rows.loc[rows["identity"] == old, "identity"] = new
        for outdating in run.get("outdates", ()):
            hidden = selected(rows, outdating["rows"]) & (rows["run"] < run["id"])
            if hidden.any():
                rows = rows[~hidden]
                notes.append(f"{outdating['why']}; older rows are hidden.")
            if removed := set(outdating["rows"].get("image", ())):  # They are no longer missing, either.
                (name,) = outdating["rows"]["dataset"]
                for earlier in (one for one in runs if one["id"] < run["id"] and name in one["planned"]):
                    earlier["planned"][name] = [one for one in earlier["planned"][name] if one not in removed]
    if rows["run"].nunique() > 1:
        rows = rows.sort_values("run", kind="stable", ignore_index=True)
        hidden = np.zeros(len(rows), bool)
        for subject, column, old in _supersessions(rows):
            notes += [
                f"{subject}{name} changed; older rows are hidden." for name in rows[column][old].unique()
            ]
            hidden |= old.to_numpy()
        rows = rows[~hidden]
    latest = rows.groupby(KEY, dropna=False).ngroup().drop_duplicates(keep="last")
    rows = without_other_versions(rows.loc[latest.index], notes)
    return rows.loc[latest.sort_values().index].reset_index(drop=True), list(dict.fromkeys(notes))


def selected(rows: pd.DataFrame, selection: Selection) -> np.ndarray:
    """Which rows a selection names."""
    chosen = np.ones(len(rows), bool)
    for column, values in selection.items():
        chosen &= rows[column].isin(values).to_numpy()
    return chosen


def identity_parts(identities: pd.Series) -> pd.DataFrame:
    """An identity is `CODE` or `CODE+INPUT:VERSION`, for a detector or files that only some variants use."""
    return identities.str.extract(r"(?P<code>[^+]*)(?P<input>[^:]*)")


def metric_versions(scoring_digest: str) -> dict[str, str]:
    """The version of each metric that a row was scored with."""
    return dict(word.partition(":")[::2] for word in scoring_digest.split())


def without_other_versions(rows: pd.DataFrame, notes: list[str], keep: int = -1) -> pd.DataFrame:
    """Blank the scores of a metric's other versions than its last (or first), as they share no mean."""
    digests = rows["scoring_digest"].drop_duplicates(keep="last" if keep else "first")
    versions = {digest: metric_versions(digest) for digest in digests}
    for name in score_columns(rows.columns):
        used = {digest: own[name] for digest, own in versions.items() if name in own}
        if len(set(used.values())) > 1:
            kept = list(used.values())[keep]
            other = rows["scoring_digest"].isin([digest for digest in used if used[digest] != kept])
            rows = rows.assign(**{name: rows[name].mask(other)})
            notes.append(f"The metric {name} changed; its other versions' scores are hidden.")
    # Format 1, which does not say how much is unknown, scored BR by another rule beside unknown pixels.
    if (other := rows["unknown"].isna() & rows["BR"].notna()).any() and (rows["unknown"] > 0).any():
        other &= rows.groupby(["dataset", "image"])["unknown"].transform("max") > 0
        rows = rows.assign(BR=rows["BR"].mask(other))
        notes += ["BR changed beside unknown pixels; its older scores are hidden."] * bool(other.any())
    return rows


def with_failed_starts(rows: pd.DataFrame, runs: list[Record]) -> pd.DataFrame:
    """A run that could not start is the latest attempt at all rows of the methods or data sets it names."""
    failures: dict[tuple[str, str], str] = {}
    for run in runs:
        for column, key in (("method", "methods"), ("dataset", "planned")):
            for name in run.get(key, ()):
                failures.pop((column, name), None)
        if failure := run.get("failure"):
            names = failure.get("names") or [failure["name"]]  # Some stored records have the latter.
            failures |= {(failure["column"], name): failure["error"] for name in names}
    for (column, name), error in failures.items():
        rows, failed = rows.copy(), rows[column] == name
        rows.loc[failed, score_columns(rows.columns)] = np.nan
        rows.loc[failed, ["status", "error"]] = ["error", f"the last run could not start: {error}"]
    return rows


def _supersessions(rows: pd.DataFrame) -> list[tuple[str, str, pd.Series]]:
    """For each kind of change: the start of its note, the column that ends it, and the rows that it hides."""
    columns = ["dataset", "method", "identity"]
    versions = rows[columns].drop_duplicates(keep="last")
    versions = versions.join(identity_parts(versions["identity"]))
    old = _superseded(versions, ["dataset", "method"], "code")
    old |= _superseded(versions, ["dataset", "method", "input"], "identity")
    old_code = rows[columns].merge(versions.assign(old=old), how="left", on=columns)["old"].astype(bool)
    return [
        ("", "method", old_code),
        ("Images or annotations of ", "dataset", _superseded(rows, ["dataset", "image"], "image_digest")),
        ("The protocol ", "protocol", _superseded(rows, ["dataset", "protocol"], "protocol_version")),
    ]


def _superseded(rows: pd.DataFrame, group: list[str], version: str) -> pd.Series:
    return rows[version] != rows.groupby(group, sort=False, dropna=False)[version].transform("last")
