"""The blocks of a table: rows at one K, or interpolated to an equal count, recall or regularity."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from superbench.analysis.estimates import Estimate, Floats
from superbench.analysis.interpolation import weights_at
from superbench.analysis.marks import INVALID, TOO_FEW
from superbench.analysis.rules import broken_rules
from superbench.analysis.scores import SUMMARIES, Point, Scores, by_contender, by_k, curves_along_k, marks_of
from superbench.errors import InputError
from superbench.metrics import Metric
from superbench.store.grid import GRID_COLUMNS

_HELD = ("n", "BR", "CO", "GR")
SUMMARY_COUNTS = (200, 5200)
_SUMMARY_TITLES = {
    "AMR": "Average miss rate",
    "AUE": "Average undersegmentation error",
    "AUV": "Average unexplained variation",
}

type Curve = list[Point]


@dataclass(frozen=True)
class Equal:
    """The column to hold equal, and its values. Without any, they are taken from what the curves share."""

    column: str
    targets: tuple[float, ...] = ()

    @classmethod
    def parse(cls, text: str) -> Equal:
        """Read `n`, `BR=0.8` or `CO=0.4,0.5`."""
        name, _, values = text.partition("=")
        column = {held.lower(): held for held in _HELD}.get(name.strip().lower())
        try:
            targets = tuple(float(value) for value in values.split(",")) if values else ()
        except ValueError:
            column = None
        if column is None or not all(0 < target < math.inf for target in targets):
            raise InputError(
                f"--equal takes n, BR, CO or GR, with positive values if any (BR=0.8,0.85), not {text!r}"
            )
        return cls(column, targets)


@dataclass(frozen=True)
class Block:
    """Points that compete in `metrics`. The estimate and the deviations over seeds are points × columns."""

    heading: str
    k: int | None  # None where the points were interpolated along K.
    points: list[Point]
    columns: list[str]
    metrics: Mapping[str, Metric]
    estimate: Estimate
    deviations: Floats
    held: str = ""  # The column that was made equal.


def blocks_by_k(scores: Scores) -> list[Block]:
    """The measured means, a block for each K."""
    return [
        Block(
            f"K = {k}",
            k,
            points,
            scores.columns,
            scores.metrics,
            scores.estimate(points),
            scores.deviations[[point.index for point in points]],
        )
        for k, points in by_k(point for point in scores.points if not point.background).items()
    ]


def blocks_at(scores: Scores, equal: Equal) -> list[Block]:
    """Means interpolated along K to equal counts, or within each K along M to an equal score."""
    if not scores.images_with(equal.column):
        raise InputError(f"--equal {equal.column}: these results have no {equal.column}")
    if equal.column == "n":
        sweeps: dict[int | None, list[Curve]] = {None: _in_front(curves_along_k(scores.points))}
    else:
        at_k = by_k(scores.points)
        sweeps = {k: _in_front(list(by_contender(points).values())) for k, points in at_k.items()}
    return [
        block
        for k, curves in sweeps.items()
        if curves
        for block in _interpolated(
            scores, curves, equal.column, equal.targets or _targets(scores, curves, equal.column), k
        )
    ]


def summary_curves(scores: Scores) -> list[Curve]:
    """The curves along K, if any of them covers the counts that Stutz's summary scores need."""
    curves = _in_front(curves_along_k(scores.points))
    low, high = _ranges(scores, curves, "n").T
    return curves if ((low <= SUMMARY_COUNTS[0]) & (high >= SUMMARY_COUNTS[1])).any() else []


def summary_block(scores: Scores) -> Block:
    """Stutz's AMR, AUE and AUV: in per cent, the mean of 1 − BR, UE and 1 − EV over a range of counts."""
    curves = summary_curves(scores)
    low, high = SUMMARY_COUNTS
    points, parts = [], []
    for curve in curves:
        counts = np.array([scores.mean(point, "n") for point in curve])
        knots = np.unique([low, high, *counts[(low < counts) & (counts < high)]])
        shares = np.trapezoid([weights_at(counts, knot) for knot in knots], knots, axis=0) / (high - low)
        parts.append(_mixed(scores, curve, scores.estimate(curve), shares[None], shares[None, None]))
        points.append(_between(curve, shares, _common_m(curve)))
    # It must keep the rules at both ends of the range, and in the middle.
    along = _interpolated(scores, curves, "n", (low, math.sqrt(low * high), high), None)
    for place, point in enumerate(points):
        points[place] = replace(point, marks=marks_of([point, *(block.points[place] for block in along)]))
    (whole, deviations), *_ = _side_by_side(parts)
    at = ..., [scores.columns.index(name) for name in SUMMARIES.values()]
    # Higher BR and EV are better, so their distance from 1 is taken.
    start, step = np.array([100, 0, 100]), np.array([-100, 100, -100])
    values, draws = (start + step * scores[at] for scores in (whole.values, whole.draws))
    estimate = Estimate(values, draws, whole.images[at], whole.scatter[at] * step**2)
    metrics = {
        name: Metric(title, higher_is_better=False, tolerance=0) for name, title in _SUMMARY_TITLES.items()
    }
    return Block(f"n = {low} to {high}", None, points, list(metrics), metrics, estimate, 100 * deviations[at])


def _in_front(curves: list[Curve]) -> list[Curve]:
    return [curve for curve in curves if not all(point.background for point in curve)]


def _common_m(curve: Curve) -> float:
    return curve[0].m if all(point.m == curve[0].m for point in curve) else math.nan


def _interpolated(
    scores: Scores, curves: list[Curve], column: str, targets: tuple[float, ...], k: int | None
) -> list[Block]:
    """A block for each target."""
    if not targets:
        return []
    index = scores.columns.index(column)
    # Scores are far closer to linear in log n than in n.
    scale = np.log if column == "n" else np.asarray
    wanted = scale(np.array(targets, float))[:, None]
    weights, parts = [], []
    for curve in curves:
        measured = scores.estimate(curve)
        positions = scale(measured.values[:, index])
        shares = weights_at(positions, wanted)
        drawn = _drawn_shares(positions, scale(measured.draws[:, None, :, index]), wanted)
        parts.append(_mixed(scores, curve, measured, shares, drawn))
        weights.append(shares)
    blocks = []
    for place, (target, (estimate, deviations)) in enumerate(zip(targets, _side_by_side(parts), strict=True)):
        held = estimate.values[:, index]
        held[np.isfinite(held)] = target
        estimate.images[:, index] = deviations[:, index] = 0  # It is set, so it has no interval.
        points = _judged(scores, curves, [shares[place] for shares in weights], k, k or target)
        heading = f"K = {k}, " * (k is not None) + f"{column} = {round(target, 1 if column == 'n' else 4):g}"
        blocks.append(Block(heading, k, points, scores.columns, scores.metrics, estimate, deviations, column))
    return blocks


def _drawn_shares(positions: Floats, draws: Floats, wanted: Floats) -> Floats:
    """The points' shares in each draw, since their positions along the curve are uncertain too.

    Another sample would move the points √N times as far as leaving out one image does, which may be past a
    bend. So each move is stretched by that much, if the curve reaches so far, and its effect is shrunk again.
    """
    drawn = shares = weights_at(positions, wanted)
    for stretch in (1, math.sqrt(len(draws))):
        moved = weights_at(positions + stretch * (draws - positions), wanted)
        drawn = np.where(np.isnan(moved), drawn, shares + (moved - shares) / stretch)
    return drawn


def _blend(weights: Floats, values: Floats) -> Floats:
    """`weights @ values`, in which a NaN that has no weight does no harm."""
    undefined = np.isnan(values)
    return np.where(weights @ undefined > 0, np.nan, weights @ np.where(undefined, 0, values))


def _mixed(scores: Scores, curve: Curve, measured: Estimate, shares: Floats, drawn: Floats) -> list[Floats]:
    """The fields of an estimate, then the deviations, of mixtures × columns."""
    images = np.where(shares[..., None] > 0, measured.images, len(scores.images)).min(axis=1)
    deviations = shares @ scores.deviations[[point.index for point in curve]]
    values, draws = _blend(shares, measured.values), _blend(drawn, measured.draws)
    return [values, draws, images, shares**2 @ measured.scatter, deviations]


def _side_by_side(parts: list[list[Floats]]) -> list[tuple[Estimate, Floats]]:
    """From each curve's mixtures, each mixture's estimate and deviations of curves × columns."""
    blocks = []
    for place in range(len(parts[0][0])):
        *fields, deviations = (
            np.stack([a[..., place, :] for a in own], axis=-2) for own in zip(*parts, strict=True)
        )
        blocks.append((Estimate(*fields), deviations))
    return blocks


def _between(curve: Curve, shares: Floats, m: float) -> Point:
    """The point that stands for a mixture of a curve's points, yet to be judged by the rules."""
    used = [point for point, share in zip(curve, shares, strict=True) if share > 0] or curve
    marks = marks_of(used) - INVALID - {TOO_FEW}
    images, errors = min(point.images for point in used), sum(point.errors for point in used)
    partial = frozenset(name for point in used for name in point.partial)
    seeds = min(point.seeds for point in used)
    return replace(used[0], m=m, images=images, errors=errors, marks=marks, partial=partial, seeds=seeds)


def _judged(
    scores: Scores, curves: list[Curve], weights: list[Floats], k: int | None, count: float
) -> list[Point]:
    """Each curve's interpolated point, with the rules that it breaks at the block's count."""
    points, mixtures = [], []
    for curve, shares in zip(curves, weights, strict=True):
        m = _common_m(curve) if k is None else math.exp(shares @ np.log([point.m for point in curve]))
        points.append(_between(curve, shares, m))
        # A curve that does not reach the value has a share of NaN, which it hands on.
        mixtures.append([(point.index, share) for point, share in zip(curve, shares, strict=True) if share])
    indices, portions = map(np.array, zip(*(part for mixture in mixtures for part in mixture), strict=True))
    starts = np.cumsum([0, *map(len, mixtures[:-1])])

    def blended(column: str, scale: Floats | float = 1.0) -> Floats:
        return np.add.reduceat(scores.column(column)[:, indices] * (portions / scale), starts, axis=1)

    # Along K, each measured point stands at its own mean count.
    budget = scores.means[indices, 0] if k is None else float(k)
    broken = broken_rules(
        blended("n", budget) + blended("pieces", budget),
        np.add.reduceat(scores.specks[:, indices] * (portions / budget), starts, axis=1),
        {name: blended(name) for name in GRID_COLUMNS},
        {name: scores.grid.at(name, count)[:, None] for name in GRID_COLUMNS},
        scores.weights,
    )
    return [replace(point, marks=point.marks | marks) for point, marks in zip(points, broken, strict=True)]


def _targets(scores: Scores, curves: list[Curve], column: str) -> tuple[float, ...]:
    """Where to compare when the user did not say. Beside `reference`, their own rows must not be dashes."""
    own = [curve for curve in curves if not curve[0].shipped]
    if len(own) < len(curves) and {len(curve) for curve in own} == {1}:
        return tuple(sorted({value for (point,) in own if (value := scores.mean(point, column)) > 0}))
    ranges = _ranges(scores, curves, column)
    if not ranges.size:
        return ()
    if column == "n":
        # Each K, moved if need be into the range of counts that every curve covers.
        low, high = math.ceil(ranges[:, 0].max()), math.floor(ranges[:, 1].min())
        ks = by_k(point for curve in curves for point in curve if not point.background)
        return tuple(sorted({min(max(k, low), high) if low <= high else k for k in ks}))
    # The middle of the stretch that the most curves cover.
    ends = np.sort(ranges.ravel())
    middles = (ends[:-1] + ends[1:]) / 2

    def covering(spans: Floats) -> Floats:
        return ((spans[:, :1] <= middles) & (middles <= spans[:, 1:])).sum(axis=0, dtype=float)

    votes = covering(ranges) + len(curves) * covering(_ranges(scores, own, column))
    return (round(float(middles[votes.argmax()]), 3),)


def _ranges(scores: Scores, curves: list[Curve], column: str) -> Floats:
    """The lowest and highest value of each curve; of single points only if there is no curve."""
    values = [[scores.mean(point, column) for point in curve] for curve in curves]
    ranges = [(np.nanmin(curve), np.nanmax(curve)) for curve in values if not np.isnan(curve).all()]
    return np.array([(low, high) for low, high in ranges if low < high] or ranges).reshape(-1, 2)
