"""Who wins a block, and which differences stand out from the noise."""

import math

import numpy as np
from numpy.typing import NDArray

from superbench.analysis.blocks import Block
from superbench.analysis.estimates import Estimate
from superbench.analysis.marks import INCOMPLETE, ORACLE, TOO_FEW
from superbench.analysis.presentation import Contender
from superbench.analysis.rules import FLATTERED_BY_FEWER
from superbench.analysis.scores import SUMMARIES, Point

WIN, TIE = "win", "tie"


def rank(block: Block) -> NDArray[np.str_]:
    """WIN, TIE or "" for each point and column.

    The best mean wins if its paired lead over every other method is outside the noise, and so do the settings
    of its own method that cannot be told from it. Otherwise it ties with all that it cannot be told from.
    """
    metrics = [block.metrics.get(name) if name != block.held else None for name in block.columns]
    values = block.estimate.values * [1 if metric and metric.higher_is_better else -1 for metric in metrics]
    present = np.isfinite(values) & [metric is not None for metric in metrics] & ~_partial(block)
    comparable = present & np.array([[not point.marks & {INCOMPLETE, ORACLE}] for point in block.points])
    competing = present & np.array([[point.competes] for point in block.points])
    too_few = np.array([[TOO_FEW in point.marks] for point in block.points])
    competing &= ~(too_few & np.isin(block.columns, FLATTERED_BY_FEWER))
    leaders = np.where(competing, values, -np.inf).argmax(axis=0)
    gaps = block.estimate - block.estimate.take(leaders[None])
    # Without a margin there are too few images to tell, and only the best mean is marked.
    margins = gaps.margins()
    level = np.abs(gaps.values) <= np.nan_to_num(margins) + 1e-12
    # The only valid row has beaten nobody, unless it is clearly ahead of the invalid ones.
    behind = ~level & (values < np.take_along_axis(values, leaders[None], axis=0))
    invalid = comparable & ~competing
    opposed = (competing.sum(axis=0) > 1) | (invalid.any(axis=0) & (behind | ~invalid).all(axis=0))
    top = competing & level & opposed
    methods = np.unique([point.contender.method for point in block.points], return_inverse=True)[1]
    others = competing & (methods[:, None] != methods[leaders])
    ahead = ~(top & others).any(axis=0) & (others.any(axis=0) | (top.sum(axis=0) == 1))
    return np.where(top, np.where(ahead & ~(np.isnan(margins) & competing).any(axis=0), WIN, TIE), "")


def differences(block: Block, reference: Contender) -> Estimate:
    """Each row minus the reference's row at the nearest M. NaN where their images differ."""
    own = [index for index, row in enumerate(block.points) if row.contender == reference]
    partners = [min(own, key=lambda i: _m_distance(block.points[i], row), default=0) for row in block.points]
    gaps = block.estimate - block.estimate.take(np.array(partners)[:, None])
    for index, (row, partner) in enumerate(zip(block.points, partners, strict=True)):
        if not own or index == partner or INCOMPLETE in row.marks | block.points[partner].marks:
            gaps.values[index] = np.nan
    partial = _partial(block)
    gaps.values[partial | partial[partners]] = np.nan
    gaps.values[:, np.array(block.columns) == block.held] = np.nan
    return gaps


def _partial(block: Block) -> NDArray[np.bool_]:
    """Points × columns: which means are over fewer images than their rivals'."""
    sources = [SUMMARIES.get(name, name) for name in block.columns]
    return np.array([[name in point.partial for name in sources] for point in block.points])


def _m_distance(first: Point, second: Point) -> float:
    one, other = (1.0 if math.isnan(row.m) else row.m for row in (first, second))
    return abs(math.log(one / other))
