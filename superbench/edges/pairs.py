"""Conversions to and from edges between pixel pairs."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from superbench.edges.base import PairMap
from superbench.kernels.topology import PAIR_STEPS

# Only the test split has UCMs, so this is fixed rather than tuned.
_UCM_GAIN = 3

_Area = tuple[slice, slice]


def pair_areas(shape: tuple[int, ...]) -> Iterator[tuple[_Area, _Area]]:
    """For each plane, the pixels that have a partner, and those partners."""
    height, width = shape
    for dy, dx in PAIR_STEPS:
        left, right = max(-dx, 0), max(dx, 0)
        yield np.s_[: height - dy, left : width - right], np.s_[dy:, right : width - left]


def combined_in_pairs(values: np.ndarray, combine: Callable[..., object]) -> np.ndarray:
    """`combine(first, second, out=…)` of each pair's two values, laid out as in `PairMap`."""
    pairs = np.empty((4, *values.shape), np.float32)
    pairs[:, -1] = pairs[:, :, 0] = pairs[:, :, -1] = 0
    for plane, (here, there) in zip(pairs, pair_areas(values.shape), strict=True):
        combine(values[here], values[there], out=plane[here])
    return pairs


def pairs_from_strength(
    strength: np.ndarray, gain: float, higher_share: float, floor: float = 0.0
) -> np.ndarray:
    """Pair probabilities from per-pixel strengths, by the rule in `Detector`."""

    def blend(first: np.ndarray, second: np.ndarray, out: np.ndarray) -> None:
        np.clip(np.minimum(first, second) + higher_share * np.abs(first - second), 0, 1, out=out)

    scaled = (strength - floor) * gain
    if higher_share in (0, 1):
        return combined_in_pairs(scaled.clip(0, 1), np.maximum if higher_share else np.minimum)
    return combined_in_pairs(scaled, blend)


def strength_from_pairs(pairs: np.ndarray) -> np.ndarray:
    """Each pixel's highest probability towards one of its four nearest neighbours."""
    strength = np.zeros(pairs.shape[1:], np.float32)
    for plane, (here, there) in zip(pairs[:2], pair_areas(strength.shape), strict=False):
        for side in (here, there):
            np.maximum(strength[side], plane[here], out=strength[side])
    return strength


def pairs_from_ucm(ucm: np.ndarray) -> PairMap:
    """Pairs from a (2H + 1, 2W + 1) ultrametric contour map, whose cells lie between the pixels."""
    height, width = ucm.shape[0] // 2, ucm.shape[1] // 2
    between = np.stack([ucm[1 + dy :: 2, 1 + dx :: 2][:height, :width] for dy, dx in PAIR_STEPS])
    return PairMap(np.minimum(between * _UCM_GAIN, 1).astype(np.float32))


def pairs_from_truths(truths: Sequence[np.ndarray]) -> PairMap:
    """The oracle: a pair is an edge if any annotator separates it."""
    pairs = np.zeros((4, *truths[0].shape), np.float32)
    for plane, (here, there) in zip(pairs, pair_areas(truths[0].shape), strict=True):
        plane[here] = np.any([truth[here] != truth[there] for truth in truths], axis=0)
    return PairMap(pairs)
