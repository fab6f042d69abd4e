"""Who wins a block, and which differences stand out from the noise."""

import math

import numpy as np

from superbench.analysis.blocks import Block, Row
from superbench.analysis.bootstrap import Estimate
from superbench.analysis.scores import COLUMNS, INCOMPLETE, ORACLE, Variant
from superbench.analysis.selection import names_variant
from superbench.errors import InputError
from superbench.metrics import METRICS

WIN, TIE = "win", "tie"
_SIGNS = np.array(
    [-1.0 if name in METRICS and not METRICS[name].higher_is_better else 1.0 for name in COLUMNS]
)


def rank(block: Block) -> np.ndarray:
    """WIN, TIE or "" for each row and column.

    The best mean wins if its paired lead over every rival is outside the noise. Otherwise it ties with the
    rivals that it cannot be told from. Oracles, incomplete rows and a lone row do not compete.
    """
    values = block.estimate.values
    competing = np.array([[not row.marks & {INCOMPLETE, ORACLE}] for row in block.rows]) & np.isfinite(values)
    competing &= np.array(COLUMNS) != block.held
    leaders = np.where(competing, values * _SIGNS, -np.inf).argmax(axis=0)
    gaps = block.estimate - block.estimate.take(leaders[None])
    # Without a margin there are too few images to tell, and only the best mean is marked.
    margins = gaps.margins()
    untested = np.isnan(margins) & competing
    level = np.abs(gaps.values) <= np.nan_to_num(margins) + 1e-12
    top = competing & level & (competing.sum(axis=0) > 1)
    return np.where(top, np.where((top.sum(axis=0) == 1) & ~untested.any(axis=0), WIN, TIE), "")


def find_reference(variants: list[Variant], text: str) -> Variant:
    """The one variant that `--against` names."""
    exact = [v for v in variants if text == v.spec or names_variant(text, v.method, v.params)]
    named = exact or [variant for variant in variants if variant.method == text]
    if len(named) != 1:
        choices = ", ".join(variant.spec for variant in named or variants)
        raise InputError(f"--against {text} must name one of: {choices}")
    return named[0]


def differences(block: Block, reference: Variant) -> Estimate:
    """Each row minus the reference's row at the nearest M. NaN where their images differ."""
    own = [index for index, row in enumerate(block.rows) if row.variant == reference]
    partners = [min(own, key=lambda i: _m_distance(block.rows[i], row), default=0) for row in block.rows]
    gaps = block.estimate - block.estimate.take(np.array(partners)[:, None])
    for index, (row, partner) in enumerate(zip(block.rows, partners, strict=True)):
        if not own or index == partner or INCOMPLETE in row.marks | block.rows[partner].marks:
            gaps.values[index] = np.nan
    gaps.values[:, np.array(COLUMNS) == block.held] = np.nan
    return gaps


def _m_distance(first: Row, second: Row) -> float:
    one, other = (1.0 if math.isnan(row.m) else row.m for row in (first, second))
    return abs(math.log(one / other))
