"""Means over images, with their uncertainty from leaving out one image at a time (the jackknife)."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit  # scipy.stats takes several times as long to import.

type Floats = NDArray[np.float64]

# Below this, the images say too little about the noise to call any lead a win.
FEWEST_IMAGES = 5


@dataclass(frozen=True)
class Estimate:
    """Values, and in `draws` the same values without each image in turn, along a first axis.

    The draws of all estimates over one set of images line up, so their differences are paired by image.
    `images` counts those behind each value, and `scatter` is the variance that the choice of seeds adds.
    """

    values: Floats
    draws: Floats
    images: Floats
    scatter: Floats

    def __sub__(self, other: Self) -> Self:
        images, scatter = np.minimum(self.images, other.images), self.scatter + other.scatter
        return type(self)(self.values - other.values, self.draws - other.draws, images, scatter)

    def take(self, rows: NDArray[np.intp]) -> Self:
        """From a (rows, columns) estimate, the rows at these (rows or 1, columns or 1) indices."""
        at = rows, np.arange(self.values.shape[1])
        return type(self)(self.values[at], self.draws[:, *at], self.images[at], self.scatter[at])

    def margins(self) -> Floats:
        """Half the width of each 95 % interval: the standard error times Student's t."""
        shifts = self.draws - self.values
        freedom = np.where(self.images >= FEWEST_IMAGES, self.images - 1, np.nan)
        variance = np.einsum("i...,i...->...", shifts, shifts) * freedom / (freedom + 1)
        distinct, places = np.unique(freedom, return_inverse=True)
        return stdtrit(distinct, 0.975)[places] * np.sqrt(variance + self.scatter)


def mean_over_images(values: Floats, weights: Floats | None = None) -> Floats:
    """The means along the first axis, which is the images', leaving out NaN."""
    defined, each = np.isfinite(values), np.ones(len(values)) if weights is None else weights
    known = values if defined.all() else np.where(defined, values, 0)
    with np.errstate(invalid="ignore"):
        return np.einsum("i,i...", each, known) / np.einsum("i,i...", each, defined)


def estimate_means(values: Floats, weights: Floats | None = None) -> Estimate:
    """The same means, with what their intervals are made from."""
    means, defined = mean_over_images(values, weights), np.isfinite(values)
    each = (np.ones(len(values)) if weights is None else weights).reshape(-1, *[1] * (values.ndim - 1))
    # Leaving out an image moves the mean away from its value, by its weight against that of the rest.
    with np.errstate(invalid="ignore", divide="ignore"):
        draws = means - values
        draws *= each / (np.einsum("i,i...", each.ravel(), defined) - each)
    draws[~defined] = 0
    draws += means
    return Estimate(means, draws, defined.sum(axis=0, dtype=float), np.zeros_like(means))
