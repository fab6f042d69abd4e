"""Chooses, among all the rows ever stored, those that still hold."""

import pandas as pd

from superbench.store.layout import SLOT

_VERSIONED = ["dataset", "method", "identity"]


def keep_newest(rows: pd.DataFrame) -> pd.DataFrame:
    """One row per slot, from the newest code, images and protocols, with notes on what that hides."""
    rows = rows.sort_values("run", kind="stable", ignore_index=True)
    old_code = _from_old_code(rows)
    old_image = _superseded(rows, ["dataset", "image"], "image_digest")
    old_protocol = _superseded(rows, ["dataset", "protocol"], "protocol_version")
    changed = [
        *rows["method"][old_code].unique(),
        *(f"Images or annotations of {name}" for name in rows["dataset"][old_image].unique()),
        *(f"The protocol {name}" for name in rows["protocol"][old_protocol].unique()),
    ]
    frame = _one_per_slot(rows[~(old_code | old_image | old_protocol)])
    frame.attrs["notes"] = [f"{subject} changed; older rows are hidden." for subject in changed]
    return frame


def _superseded(rows: pd.DataFrame, group: list[str], version: str) -> pd.Series:
    return rows[version] != rows.groupby(group, sort=False)[version].transform("last")


def _from_old_code(rows: pd.DataFrame) -> pd.Series:
    """An identity is `CODE` or `CODE+DETECTOR:CODE`. A changed detector outdates only its own rows."""
    versions = rows[_VERSIONED].drop_duplicates(keep="last")
    parts = versions["identity"].str.extract(r"(?P<code>[^+]*)(?P<detector>[^:]*)")
    versions = pd.concat([versions, parts], axis=1)
    old = _superseded(versions, ["dataset", "method"], "code")
    old |= _superseded(versions, ["dataset", "method", "detector"], "identity")
    return rows[_VERSIONED].merge(versions.assign(old=old), how="left", on=_VERSIONED)["old"].astype(bool)


def _one_per_slot(rows: pd.DataFrame) -> pd.DataFrame:
    """The latest row, except that a failure never hides a success of the very same work."""
    slot = rows.groupby(list(SLOT), dropna=False).ngroup()
    digest = rows["scoring_digest"]
    order = pd.DataFrame({"slot": slot, "ok": rows["status"] == "ok"})
    order = order[digest == digest.groupby(slot).transform("last")].sort_values(["slot", "ok"], kind="stable")
    return rows.loc[order.drop_duplicates("slot", keep="last").index].reset_index(drop=True)
