"""The blocks of a table: rows at one K, or interpolated to an equal count, recall or compactness."""

import math
from dataclasses import dataclass

import numpy as np

from superbench.analysis.bootstrap import Estimate, estimate_means
from superbench.analysis.interpolation import weights_at
from superbench.analysis.scores import (
    COLUMNS,
    Entry,
    Mark,
    Scores,
    Variant,
    by_k,
    by_variant,
    grouped,
    marks_of,
)
from superbench.errors import InputError


@dataclass(frozen=True)
class Equal:
    """The column to hold equal, and its values. Without any, they are taken from what the curves share."""

    column: str
    targets: tuple[float, ...] = ()

    @classmethod
    def parse(cls, text: str) -> Equal:
        """Read `n`, `BR=0.8` or `CO=0.4,0.5`."""
        name, _, values = text.partition("=")
        column = {"n": "n", "br": "BR", "co": "CO"}.get(name.strip().lower())
        try:
            targets = tuple(float(value) for value in values.split(",")) if values else ()
        except ValueError:
            column = None
        if column is None or not all(0 < target < math.inf for target in targets):
            raise InputError(
                f"--equal takes n, BR or CO, with positive values if any (BR=0.8,0.85), not {text!r}"
            )
        return cls(column, targets)


@dataclass(frozen=True)
class Row:
    """What a row of a table stands for. K is None where it was interpolated along K."""

    variant: Variant
    k: int | None
    m: float
    images: int
    errors: int
    marks: frozenset[Mark]


@dataclass(frozen=True)
class Block:
    """Rows that compete with each other. The estimate is rows × COLUMNS."""

    heading: str
    rows: list[Row]
    estimate: Estimate
    held: str = ""  # The column that was made equal.


def blocks_by_k(scores: Scores) -> list[Block]:
    """The measured means, a block for each K."""
    return [
        Block(f"K = {k}", [_row([entry], k, entry.m) for entry in entries], _estimate(scores, entries))
        for k, entries in by_k(scores.entries).items()
    ]


def blocks_at(scores: Scores, equal: Equal) -> list[Block]:
    """Means interpolated along K to equal counts, or within each K along M to equal BR or CO."""
    if not scores.images_with(equal.column):
        raise InputError(f"--equal {equal.column}: these results have no {equal.column}")
    if equal.column == "n":
        curves = list(grouped(scores.entries, lambda entry: (entry.variant, repr(entry.m))).values())
        counts = equal.targets or _shared_counts(scores, curves)
        return [_interpolated(scores, curves, "n", count, None) for count in counts]
    blocks = []
    for k, entries in by_k(scores.entries).items():
        curves = list(by_variant(entries).values())
        targets = equal.targets or _shared_values(scores, curves, equal.column)
        blocks += [_interpolated(scores, curves, equal.column, target, k) for target in targets]
    return blocks


def _estimate(scores: Scores, entries: list[Entry]) -> Estimate:
    return estimate_means(scores.values[:, [entry.index for entry in entries]])


def _row(entries: list[Entry], k: int | None, m: float) -> Row:
    images, errors = min(entry.images for entry in entries), sum(entry.errors for entry in entries)
    return Row(entries[0].variant, k, m, images, errors, marks_of(entries))


def _interpolated(
    scores: Scores, curves: list[list[Entry]], column: str, target: float, k: int | None
) -> Block:
    rows, values, draws = [], [], []
    for curve in curves:
        measured = _estimate(scores, curve)
        weights = _weights(measured.values, column, target)
        values.append(_blend(weights, measured.values))
        # Each resample is interpolated anew, since the position on the curve is uncertain too.
        draws.append(_blend(_weights(measured.draws, column, target), measured.draws))
        m = curve[0].m if k is None else math.exp(weights @ np.log([entry.m for entry in curve]))
        used = [entry for entry, weight in zip(curve, weights, strict=True) if weight > 0]
        rows.append(_row(used or curve, k, m))
    heading = f"{column} = {target:g}" if k is None else f"K = {k}, {column} = {target:g}"
    estimate = Estimate(np.stack(values), np.stack(draws, axis=1), len(scores.images))
    held = estimate.values[:, COLUMNS.index(column)]
    held[np.isfinite(held)] = target
    estimate.draws[..., COLUMNS.index(column)] = np.nan  # It is set, so it has no interval.
    return Block(heading, rows, estimate, column)


def _weights(points: np.ndarray, column: str, target: float) -> np.ndarray:
    positions = points[..., COLUMNS.index(column)]
    if column == "n":
        # Scores are far closer to linear in log n than in n.
        return weights_at(np.log(positions / target), 0.0)
    return weights_at(positions, target)


def _blend(weights: np.ndarray, points: np.ndarray) -> np.ndarray:
    shares = weights[..., None]
    return np.sum(shares * points, axis=-2, where=shares != 0)


def _ranges(scores: Scores, curves: list[list[Entry]], column: str) -> np.ndarray:
    """The lowest and highest value of each curve; of single points only if there is no curve."""
    values = [[scores.mean(entry, column) for entry in curve] for curve in curves]
    ranges = [(np.nanmin(curve), np.nanmax(curve)) for curve in values if not np.isnan(curve).all()]
    return np.array([(low, high) for low, high in ranges if low < high] or ranges).reshape(-1, 2)


def _shared_counts(scores: Scores, curves: list[list[Entry]]) -> list[float]:
    """Each K, moved if need be into the range of counts that every curve covers."""
    ranges = _ranges(scores, curves, "n")
    low, high = math.ceil(ranges[:, 0].max()), math.floor(ranges[:, 1].min())
    return sorted({min(max(k, low), high) if low <= high else k for k in by_k(scores.entries)})


def _shared_values(scores: Scores, curves: list[list[Entry]], column: str) -> list[float]:
    """The middle of the stretch that the most curves cover, if any has a value."""
    ranges = _ranges(scores, curves, column)
    if not ranges.size:
        return []
    ends = np.sort(ranges.ravel())
    middles = (ends[:-1] + ends[1:]) / 2
    covering = ((ranges[:, :1] <= middles) & (middles <= ranges[:, 1:])).sum(axis=0)
    return [round(float(middles[covering.argmax()]), 3)]
