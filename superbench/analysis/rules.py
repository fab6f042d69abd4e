"""The rules that keep a useless segmentation from winning. Arrays are images × entries."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from superbench.analysis.estimates import Floats, estimate_means, mean_over_images
from superbench.analysis.interpolation import weights_at
from superbench.analysis.marks import MOSTLY_BOUNDARY, NO_BETTER_THAN_GRID, TOO_FEW, TOO_MANY_PIECES, Mark
from superbench.store.grid import GRID_POWERS

EXCESS = 0.1  # The share by which pieces may outnumber the block's count.
_FEWEST = 0.8  # Of the block's count.
FLATTERED_BY_FEWER = ("CD", "BP")
# Shares of the grid's error. Layouts that ignore the image, such as a grid that is finer in the middle,
# save up to 3.3 %. Between the two values, a lead must also be outside the noise.
_SLIGHT_LEAD, _CLEAR_LEAD = 0.05, 0.15
# In rows that hold no scores of a grid, one this far behind the best is taken to be behind the grid too.
_HOPELESS = {"ASA": 0.1, "EV": 0.3}
# Times a grid's contour density. The most ragged built-in method reaches 2.3.
_DENSEST = 2.5


def _loss(metric: str, scores: Floats) -> Floats:
    """What goes as a power of the count. This function is its own inverse."""
    return scores if metric == "CD" else 1 - scores


class PlainGrid:
    """The scores of a plain grid on each image, at any count, from those at the K that were run."""

    def __init__(self, ks: NDArray[np.int64], scores: Mapping[str, Floats]) -> None:
        self._images = len(scores["ASA"])
        self._losses: dict[str, dict[int, Floats]] = {}
        for metric, values in scores.items():
            at_k = {int(k): np.fmax.reduce(values[:, ks == k], axis=1) for k in np.unique(ks)}
            self._losses[metric] = {
                k: _loss(metric, own) for k, own in at_k.items() if np.isfinite(own).any()
            }

    def knows(self, metric: str) -> bool:
        return bool(self._losses[metric])

    def at(self, metric: str, count: float) -> Floats:
        """Interpolated between the nearest K. Beyond them, the power law carries on from the last."""
        losses, power = self._losses[metric], GRID_POWERS[metric]
        if not losses:
            return np.full(self._images, np.nan)
        nearest = min(max(count, min(losses)), max(losses))
        weights = weights_at(np.array([float(k) ** power for k in losses]), float(nearest) ** power)
        loss = np.sum([w * own for w, own in zip(weights, losses.values(), strict=True) if w], axis=0)
        return _loss(metric, loss * (count / nearest) ** power)


def broken_rules(
    spent: Floats,
    specks: Floats,
    scores: Mapping[str, Floats],
    grid: Mapping[str, Floats],
    weights: Floats,
    excess: float = EXCESS,
) -> list[frozenset[Mark]]:
    """The rules that each entry breaks.

    `spent` is its connected pieces as a share of the count that it competes at, and `specks` the share that
    its specks take. `grid` has the plain grid's scores at that count, and `scores` the entry's own.
    """
    # Pieces saved on easy images do not pay for more on hard ones.
    used = mean_over_images(np.maximum(spent, 1), weights)
    allowed = np.minimum(used, 1 + excess)
    inaccurate = {name: _behind_grid(name, scores[name], grid[name], allowed, weights) for name in _HOPELESS}
    density, plain = (mean_over_images(source["CD"], weights) for source in (scores, grid))
    annotated = np.isfinite(scores["ASA"]).any(axis=0)
    broken = {
        TOO_MANY_PIECES: used > 1 + excess + 1e-9,
        TOO_FEW: mean_over_images(spent - specks, weights) < _FEWEST,
        NO_BETTER_THAN_GRID: np.where(annotated, inaccurate["ASA"], inaccurate["EV"]),
        MOSTLY_BOUNDARY: density > np.maximum(0.5, _DENSEST * plain),
    }
    return [frozenset(mark for mark, flags in broken.items() if flags[entry]) for entry in range(len(used))]


def _behind_grid(
    metric: str, scores: Floats, grid: Floats, used: Floats, weights: Floats
) -> NDArray[np.bool_]:
    # The grid gets as many cells as the entry used, or a slightly finer grid would beat it.
    own, plain = 1 - scores, (1 - grid) * used ** GRID_POWERS[metric]
    unpaired = np.isnan(own + plain)
    own_mean, plain_mean = (mean_over_images(np.where(unpaired, np.nan, e), weights) for e in (own, plain))
    with np.errstate(invalid="ignore"):
        # As a share, the lead varies far less between easy and hard images.
        lead = estimate_means((plain - own) / (plain + own), weights)
    by_chance = (lead.values <= lead.margins()) & (own_mean >= (1 - _CLEAR_LEAD) * plain_mean)
    # Each image's best may be another entry's, which an entry that failed on the hard ones cannot skew.
    behind_best = mean_over_images(np.fmax.reduce(scores, axis=1, keepdims=True) - scores, weights)
    return np.where(
        np.isnan(plain_mean),
        behind_best > _HOPELESS[metric],
        (own_mean >= (1 - _SLIGHT_LEAD) * plain_mean) | by_chance,
    )
