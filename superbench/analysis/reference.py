"""Cuts `reference`, the shipped rows of every method, down to what belongs beside the user's rows."""

import math
from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from superbench.analysis.selection import Condition, Filters, conditions, listed, of_methods

REFERENCE = "reference"
EVERY_RIVAL = "all"
LEADERS = ("leaf-large", "leaf", "avfs", "ssn", "ers", "seeds", "etps", "slic")
_USUAL_K = 400


def beside_reference(frame: pd.DataFrame, filters: Filters) -> pd.DataFrame:
    """The user's rows, and the reference's on the same conditions and images, with notes on the rest.

    The new column `shipped` tells the two apart. `background` marks the K and M that the user neither ran nor
    asked for, which only complete curves.
    """
    shipped = (frame["source"] == REFERENCE).to_numpy()
    rows, own = frame[shipped].reset_index(drop=True), frame[~shipped]
    if rows.empty:
        return frame
    keep, notes = _of_rivals(rows, filters)
    front = np.zeros(len(rows), bool)
    theirs = dict(conditions(own))
    covered = dict(conditions(rows[[*Condition._fields, "image", "k", "m"]]))
    for condition, alike in covered.items():
        mine = theirs.pop(condition, own[:0])
        if len(own):
            keep[alike.index] &= alike["image"].isin(mine["image"].unique()).to_numpy()
        ks = filters.k or _nearest(alike["k"].unique(), mine["k"].unique() if len(own) else [_USUAL_K])
        ms = alike["m"].isna() | alike["m"].isin([1.0, *mine["m"].unique()]) | bool(filters.m)
        front[alike.index] = alike["k"].isin(ks) & ms
        if len(mine) and not keep[alike.index].any():
            theirs[condition] = mine
        elif lacking := sorted(set(mine["k"].unique()) - set(ks)):
            notes.append(
                f"The reference has no K = {listed(lacking, 'or')}; --equal n compares at equal counts."
            )
    if theirs:
        has = listed(f"{condition.data} under {condition.protocol}" for condition in covered)
        unmatched = listed((f"{condition.data} under {condition.protocol}" for condition in theirs), "or")
        notes.append(f"The reference has no rows for your images of {unmatched}. It covers {has}.")
    if (keep & ~front).any():
        notes.append("The reference also has other K and M, which --k and --m put in a table.")
    parts = own.assign(shipped=False, background=False), rows.assign(shipped=True, background=~front)[keep]
    result = pd.concat(parts, ignore_index=True)
    result.attrs = frame.attrs | {"notes": [*frame.attrs.get("notes", []), *notes]}
    return result


def _of_rivals(rows: pd.DataFrame, filters: Filters) -> tuple[NDArray[np.bool_], list[str]]:
    if EVERY_RIVAL in filters.rivals or (filters.method and not filters.rivals):
        return np.ones(len(rows), bool), []
    if filters.rivals:
        return of_methods(rows, filters.rivals, "rivals"), []
    renamed = [f"{name}@{REFERENCE}" for name in LEADERS]  # Where the user has another method of that name.
    keep = np.array(rows["method"].isin([*LEADERS, *renamed]) & (rows["params"] == ""))
    shown, known = rows["method"][keep].nunique(), rows["method"].nunique()
    note = (
        f"{shown} of the reference's {known} methods are shown and compared. "
        f"--rivals names others, or takes {EVERY_RIVAL}."
    )
    return keep, [note] * (shown < known)


def _nearest(present: Iterable[int], wanted: Iterable[int]) -> list[int]:
    return [min(present, key=lambda k: abs(math.log(k / target))) for target in wanted]
