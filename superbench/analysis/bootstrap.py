"""Means over images, with their uncertainty from resampling the images."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit  # scipy.stats takes several times as long to import.

type Floats = NDArray[np.float64]

RESAMPLES = 1000
# Below this, resampling says too little about the noise to call any lead a win.
FEWEST_IMAGES = 5
_SEED = 0
_FEWEST_RESAMPLES = RESAMPLES // 4


@dataclass(frozen=True)
class Estimate:
    """Values, and in `draws` the same values for each resample, along a first axis.

    All estimates over one set of images share their resamples, so their differences are paired by image.
    """

    values: Floats
    draws: Floats
    images: int

    def __sub__(self, other: Self) -> Self:
        return type(self)(self.values - other.values, self.draws - other.draws, self.images)

    def take(self, rows: NDArray[np.intp]) -> Self:
        """From a (rows, columns) estimate, the rows at these (rows or 1, columns or 1) indices."""
        values = np.take_along_axis(self.values, rows, axis=0)
        return type(self)(values, np.take_along_axis(self.draws, rows[None], axis=1), self.images)

    def margins(self) -> Floats:
        """Half the width of each 95 % interval: the bootstrap standard error times Student's t.

        Unlike percentiles, this keeps its coverage on a handful of images. Deviations are taken from the
        estimate, which keeps the spread when resamples on one side fall off the end of a curve.
        """
        if self.images < FEWEST_IMAGES:
            return np.full_like(self.values, np.nan)
        squares = (self.draws - self.values) ** 2
        defined = np.isfinite(squares)
        counts = defined.sum(axis=0)
        variance = squares.sum(axis=0, where=defined) / np.where(counts >= _FEWEST_RESAMPLES, counts, np.nan)
        freedom = self.images - 1
        return stdtrit(freedom, 0.975) * np.sqrt(variance * self.images / freedom)


def mean_over_images(values: Floats) -> Floats:
    """The means along the first axis, leaving out NaN."""
    return _weighted_means(np.ones((1, len(values))), values)[0]


def estimate_means(values: Floats) -> Estimate:
    """The means along the first axis, which is the images', and their resamples."""
    return Estimate(mean_over_images(values), _weighted_means(_resamples(len(values)), values), len(values))


def _weighted_means(weights: Floats, values: Floats) -> Floats:
    flat = values.reshape(len(values), -1)
    defined = np.isfinite(flat)
    with np.errstate(invalid="ignore"):
        means = (weights @ np.where(defined, flat, 0.0)) / (weights @ defined.astype(float))
    return means.reshape(len(weights), *values.shape[1:])


@lru_cache(maxsize=1)
def _resamples(images: int) -> Floats:
    """How often each resample holds each image."""
    generator = np.random.default_rng(_SEED)
    counts = np.empty((RESAMPLES, images))
    for resample in counts:
        resample[:] = np.bincount(generator.integers(images, size=images), minlength=images)
    return counts
