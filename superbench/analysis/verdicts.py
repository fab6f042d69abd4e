"""Who wins a block, and which differences stand out from the noise."""

import math

import numpy as np
from numpy.typing import NDArray

from superbench.analysis.blocks import Block
from superbench.analysis.bootstrap import Estimate
from superbench.analysis.scores import INCOMPLETE, ORACLE, Contender, Point, Scores
from superbench.analysis.selection import names_variant
from superbench.errors import InputError

WIN, TIE = "win", "tie"


def rank(scores: Scores, block: Block) -> NDArray[np.str_]:
    """WIN, TIE or "" for each row and column.

    The best mean wins if its paired lead over every rival is outside the noise. Otherwise it ties with the
    rivals that it cannot be told from. Oracles, incomplete rows and a lone row do not compete.
    """
    values = block.estimate.values
    competing = np.array([[not row.marks & {INCOMPLETE, ORACLE}] for row in block.points]) & np.isfinite(
        values
    )
    competing &= [name in scores.metrics and name != block.held for name in scores.columns]
    higher = [name in scores.metrics and scores.metrics[name].higher_is_better for name in scores.columns]
    leaders = np.where(competing, np.where(higher, values, -values), -np.inf).argmax(axis=0)
    gaps = block.estimate - block.estimate.take(leaders[None])
    # Without a margin there are too few images to tell, and only the best mean is marked.
    margins = gaps.margins()
    untested = np.isnan(margins) & competing
    level = np.abs(gaps.values) <= np.nan_to_num(margins) + 1e-12
    top = competing & level & (competing.sum(axis=0) > 1)
    return np.where(top, np.where((top.sum(axis=0) == 1) & ~untested.any(axis=0), WIN, TIE), "")


def find_reference(contenders: list[Contender], text: str) -> Contender:
    """The one contender that `--against` names."""
    exact = [v for v in contenders if text == v.spec or names_variant(text, v.method, v.params)]
    named = exact or [contender for contender in contenders if contender.method == text]
    if len(named) != 1:
        choices = ", ".join(contender.spec for contender in named or contenders)
        raise InputError(f"--against {text} must name one of: {choices}")
    return named[0]


def differences(scores: Scores, block: Block, reference: Contender) -> Estimate:
    """Each row minus the reference's row at the nearest M. NaN where their images differ."""
    own = [index for index, row in enumerate(block.points) if row.contender == reference]
    partners = [min(own, key=lambda i: _m_distance(block.points[i], row), default=0) for row in block.points]
    gaps = block.estimate - block.estimate.take(np.array(partners)[:, None])
    for index, (row, partner) in enumerate(zip(block.points, partners, strict=True)):
        if not own or index == partner or INCOMPLETE in row.marks | block.points[partner].marks:
            gaps.values[index] = np.nan
    gaps.values[:, np.array(scores.columns) == block.held] = np.nan
    return gaps


def _m_distance(first: Point, second: Point) -> float:
    one, other = (1.0 if math.isnan(row.m) else row.m for row in (first, second))
    return abs(math.log(one / other))
