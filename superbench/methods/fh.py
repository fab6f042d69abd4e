"""Felzenszwalb and Huttenlocher's graph method, from scikit-image, with its scale searched to reach K."""

import math
from typing import NamedTuple

import numpy as np
from skimage.segmentation import felzenszwalb

from superbench.methods.base import Method
from superbench.methods.parameters import Parameter

TOLERANCE = 0.03
MOST_RUNS = 8
_USUAL_SLOPE = -0.7  # Of log count against log scale, on photographs.
_LONGEST_STEP = 2.0  # In log scale.


class Coarseness(NamedTuple):
    """The two arguments of `felzenszwalb` that set the count."""

    scale: float
    min_size: int


class _Trial(NamedTuple):
    log_scale: float
    excess: float  # log(count / K)


def _segment(image: np.ndarray, size: Coarseness, sigma: float, **_: float) -> np.ndarray:
    return felzenszwalb(image, size.scale, sigma, size.min_size, channel_axis=-1)


def _first_log_scale(image: np.ndarray, area: float) -> float:
    """A fit to BSDS500 validation images: rougher images and larger superpixels need a larger scale."""
    steps = np.abs(np.diff(image.astype(np.int16), axis=0))
    return math.log(2.5 * max(steps.sum() / image.size, 1) * area**0.25)


def _next_log_scale(trials: list[_Trial]) -> float:
    """Interpolate between the nearest trials on both sides of K, or else step toward it."""
    too_many = [trial for trial in trials if trial.excess > 0]
    too_few = [trial for trial in trials if trial.excess < 0]
    if too_many and too_few:
        low, high = max(too_many), min(too_few)
        return low.log_scale + (high.log_scale - low.log_scale) * low.excess / (low.excess - high.excess)
    # Each step that falls short lengthens the next, as the curve flattens at both ends.
    step = -trials[-1].excess / _USUAL_SLOPE * len(trials)
    return trials[-1].log_scale + min(max(step, -_LONGEST_STEP), _LONGEST_STEP)


def _calibrate(image: np.ndarray, k: int, sigma: float, min_size_factor: float) -> Coarseness:
    if k == 1:
        return Coarseness(math.inf, 0)
    area = image.shape[0] * image.shape[1] / k
    min_size = int(min_size_factor * area)
    trials: list[_Trial] = []
    for _ in range(MOST_RUNS):
        log_scale = _next_log_scale(trials) if trials else _first_log_scale(image, area)
        count = _segment(image, Coarseness(math.exp(log_scale), min_size), sigma).max() + 1
        trials.append(_Trial(log_scale, math.log(count / k)))
        if abs(count - k) <= TOLERANCE * k:
            break
    # The count is not strictly monotone, so the last trial need not be the closest.
    return Coarseness(math.exp(min(trials, key=lambda trial: abs(trial.excess)).log_scale), min_size)


METHOD = Method(
    title="FH",
    calibrate=_calibrate,
    segment=_segment,
    parameters={
        "sigma": Parameter(0.8, "The Gaussian blur applied first, in pixels.", maximum=100),
        "min_size_factor": Parameter(0.1, "Regions below this share of the mean size are merged.", maximum=1),
    },
    differences=f"FH takes no count, so its scale is searched for each image until the count is within "
    f"{TOLERANCE:.0%} of K, or is the closest of {MOST_RUNS} runs. The time is that of one run. Regions are "
    "8-connected.",
    version=2,
)
