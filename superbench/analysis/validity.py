"""Whether a setting may win, for callers that hold rows and no table."""

import pandas as pd

from superbench.analysis.marks import INCOMPLETE, INVALID, in_order
from superbench.analysis.rules import EXCESS
from superbench.analysis.scores import Scores


def objections(rows: pd.DataFrame, excess: float = EXCESS) -> list[str]:
    """Why one setting's rows may not win at their K, as a few words each. Nothing, if they may."""
    (point,) = Scores(rows, excess=excess).points
    return [mark.name for mark in in_order(point.marks & (INVALID | {INCOMPLETE}))]
