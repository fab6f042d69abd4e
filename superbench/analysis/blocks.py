"""The blocks of a table: rows at one K, or interpolated to an equal count, recall or compactness."""

import math
from dataclasses import dataclass, replace

import numpy as np

from superbench.analysis.bootstrap import Estimate, Floats, estimate_means
from superbench.analysis.interpolation import weights_at
from superbench.analysis.scores import (
    Point,
    Scores,
    by_contender,
    by_k,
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
class Block:
    """Points that compete with each other. The estimate is points × columns."""

    heading: str
    k: int | None  # None where the points were interpolated along K.
    points: list[Point]
    estimate: Estimate
    held: str = ""  # The column that was made equal.


def blocks_by_k(scores: Scores) -> list[Block]:
    """The measured means, a block for each K."""
    return [
        Block(f"K = {k}", k, points, _estimate(scores, points)) for k, points in by_k(scores.points).items()
    ]


def blocks_at(scores: Scores, equal: Equal) -> list[Block]:
    """Means interpolated along K to equal counts, or within each K along M to equal BR or CO."""
    if not scores.images_with(equal.column):
        raise InputError(f"--equal {equal.column}: these results have no {equal.column}")
    if equal.column == "n":
        curves = list(grouped(scores.points, lambda point: (point.contender, repr(point.m))).values())
        counts = equal.targets or _shared_counts(scores, curves)
        return [_interpolated(scores, curves, "n", count, None) for count in counts]
    blocks = []
    for k, points in by_k(scores.points).items():
        curves = list(by_contender(points).values())
        targets = equal.targets or _shared_values(scores, curves, equal.column)
        blocks += [_interpolated(scores, curves, equal.column, target, k) for target in targets]
    return blocks


def _estimate(scores: Scores, points: list[Point]) -> Estimate:
    return estimate_means(scores.values[:, [point.index for point in points]])


def _interpolated(
    scores: Scores, curves: list[list[Point]], column: str, target: float, k: int | None
) -> Block:
    points, values, draws = [], [], []
    index = scores.columns.index(column)
    for curve in curves:
        measured = _estimate(scores, curve)
        weights = _weights(measured.values[..., index], column, target)
        values.append(_blend(weights, measured.values))
        # Each resample is interpolated anew, since the position on the curve is uncertain too.
        draws.append(_blend(_weights(measured.draws[..., index], column, target), measured.draws))
        m = curve[0].m if k is None else math.exp(weights @ np.log([point.m for point in curve]))
        used = [point for point, weight in zip(curve, weights, strict=True) if weight > 0] or curve
        images, errors = min(point.images for point in used), sum(point.errors for point in used)
        points.append(replace(used[0], m=m, images=images, errors=errors, marks=marks_of(used)))
    heading = f"{column} = {target:g}" if k is None else f"K = {k}, {column} = {target:g}"
    estimate = Estimate(np.stack(values), np.stack(draws, axis=1), len(scores.images))
    held = estimate.values[:, index]
    held[np.isfinite(held)] = target
    estimate.draws[..., index] = np.nan  # It is set, so it has no interval.
    return Block(heading, k, points, estimate, column)


def _weights(positions: Floats, column: str, target: float) -> Floats:
    if column == "n":
        # Scores are far closer to linear in log n than in n.
        return weights_at(np.log(positions / target), 0.0)
    return weights_at(positions, target)


def _blend(weights: Floats, points: Floats) -> Floats:
    shares = weights[..., None]
    return np.sum(shares * points, axis=-2, where=shares != 0)


def _ranges(scores: Scores, curves: list[list[Point]], column: str) -> Floats:
    """The lowest and highest value of each curve; of single points only if there is no curve."""
    values = [[scores.mean(point, column) for point in curve] for curve in curves]
    ranges = [(np.nanmin(curve), np.nanmax(curve)) for curve in values if not np.isnan(curve).all()]
    return np.array([(low, high) for low, high in ranges if low < high] or ranges).reshape(-1, 2)


def _shared_counts(scores: Scores, curves: list[list[Point]]) -> list[float]:
    """Each K, moved if need be into the range of counts that every curve covers."""
    ranges = _ranges(scores, curves, "n")
    low, high = math.ceil(ranges[:, 0].max()), math.floor(ranges[:, 1].min())
    return sorted({min(max(k, low), high) if low <= high else k for k in by_k(scores.points)})


def _shared_values(scores: Scores, curves: list[list[Point]], column: str) -> list[float]:
    """The middle of the stretch that the most curves cover, if any has a value."""
    ranges = _ranges(scores, curves, column)
    if not ranges.size:
        return []
    ends = np.sort(ranges.ravel())
    middles = (ends[:-1] + ends[1:]) / 2
    covering = ((ranges[:, :1] <= middles) & (middles <= ranges[:, 1:])).sum(axis=0)
    return [round(float(middles[covering.argmax()]), 3)]
