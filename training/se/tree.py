"""Grows one structured tree."""

import numba
import numpy as np
from scipy.ndimage import distance_transform_edt

from superbench.edges.se_votes import MAX_SEGMENTS, SIDE
from training.se.samples import Samples

_PIXEL_PAIRS = np.transpose(np.triu_indices(SIDE * SIDE, 1)).astype(np.uint8)
_CODE_LENGTH = 256
_MAX_DEPTH = 64
_SMALL_SEGMENT = 5
# Larger nodes choose their split, and their principal component, on random subsets of these sizes.
_SPLIT_SAMPLES = 16_000
_COMPONENT_SAMPLES = 512
_POWER_STEPS = 5


@numba.njit
def _pair_codes(labels: np.ndarray, members: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """For each member and pair of pixels, 1 if the two lie in different segments."""
    codes = np.zeros((len(members), len(pairs)), np.float32)
    for i, member in enumerate(members):
        patch, mixed = labels[member], False
        for pixel in range(len(patch)):
            mixed |= patch[pixel] != patch[0]
        if mixed:
            for pair in range(len(pairs)):
                codes[i, pair] = patch[pairs[pair, 0]] != patch[pairs[pair, 1]]
    return codes


@numba.njit
def _feature_table(
    flat: np.ndarray, origins: np.ndarray, offsets: np.ndarray, features: np.ndarray
) -> np.ndarray:
    table = np.empty((len(origins), len(features)), np.int16)
    for i, origin in enumerate(origins):
        for j in range(len(features)):
            high, low = offsets[features[j], 0], offsets[features[j], 1]
            table[i, j] = np.int64(flat[origin + high]) - np.int64(flat[origin + low])
    return table


@numba.njit
def best_split(table: np.ndarray, classes: np.ndarray, min_leaf: int) -> tuple[int, int]:
    """The column and threshold with the best Gini gain that leave `min_leaf` rows a side, or column −1."""
    size, ones = len(classes), classes.sum()
    # For two classes, the impurity falls as the sum of ones² / size over the children rises.
    best, best_column, best_threshold = ones * ones / size + 1e-9, -1, 0
    counts = np.zeros((511, 2), np.int32)
    for column in range(table.shape[1]):
        low, high = 510, 0
        for i in range(size):
            level = table[i, column] + 255
            counts[level, np.uint8(classes[i])] += 1
            low, high = min(low, level), max(high, level)
        left = left_ones = previous = 0
        for level in range(low, high + 1):
            zeros_here, ones_here = counts[level, 0], counts[level, 1]
            if zeros_here + ones_here == 0:
                continue
            if min_leaf <= left <= size - min_leaf:
                purity = left_ones**2 / left + (ones - left_ones) ** 2 / (size - left)
                if purity > best:
                    best, best_column, best_threshold = purity, column, (previous + level - 1) // 2 - 255
            left, left_ones, previous = left + zeros_here + ones_here, left_ones + ones_here, level
            counts[level, 0] = counts[level, 1] = 0
    return best_column, best_threshold


def _two_classes(centred: np.ndarray) -> np.ndarray:
    """The sign of each code along the first principal component, found by power iteration."""
    subset = centred[:: -(-len(centred) // _COMPONENT_SAMPLES)]
    component = np.abs(subset).sum(axis=0)
    for _ in range(_POWER_STEPS):
        component = (subset @ component) @ subset / len(subset)
    return centred @ component > 0


def tidy_segmentation(patch: np.ndarray) -> np.ndarray:
    """The largest segments, numbered in reading order. They absorb the tiny ones and any beyond the limit."""
    sizes = np.bincount(patch)
    kept = np.zeros(len(sizes), bool)
    kept[np.argsort(-sizes, kind="stable")[:MAX_SEGMENTS]] = True
    dropped = ~(kept & (sizes > _SMALL_SEGMENT))[patch].reshape(SIDE, SIDE)
    if dropped.any():
        ys, xs = distance_transform_edt(dropped, return_distances=False, return_indices=True)
        patch = patch[ys * SIDE + xs].ravel()
    _, firsts, numbers = np.unique(patch, return_index=True, return_inverse=True)
    return firsts.argsort().argsort()[numbers].astype(np.uint8)


class Grower:
    """Collects the splits and leaves of trees, numbered as in `Forest`."""

    def __init__(self, min_leaf: int, rng: np.random.Generator) -> None:
        self.splits: list[tuple[int, int, list[int]]] = []
        self.leaves: list[np.ndarray] = [np.zeros(SIDE * SIDE, np.uint8)]
        self._min_leaf = min_leaf
        self._rng = rng

    def add_tree(self, samples: Samples) -> int:
        """Grow a tree on a random quarter of the features, and return its root."""
        features = self._rng.permutation(len(samples.offsets))[: len(samples.offsets) // 4].astype(np.uint16)
        return self._grow(samples, features, np.arange(len(samples.origins)), depth=0)

    def _grow(self, samples: Samples, features: np.ndarray, members: np.ndarray, depth: int) -> int:
        subset = members
        if len(members) > _SPLIT_SAMPLES:
            subset = np.sort(self._rng.choice(members, _SPLIT_SAMPLES, replace=False))
        pairs = _PIXEL_PAIRS[self._rng.integers(len(_PIXEL_PAIRS), size=_CODE_LENGTH)]
        codes = _pair_codes(samples.labels, subset, pairs)
        codes -= codes.mean(axis=0)
        splittable = len(members) >= 2 * self._min_leaf and depth < _MAX_DEPTH
        split = self._choose_split(samples, features, subset, _two_classes(codes)) if splittable else None
        if split is None:
            medoid = subset[np.einsum("ij,ij->i", codes, codes).argmin()]
            self.leaves.append(tidy_segmentation(samples.labels[medoid]))
            return ~(len(self.leaves) - 1)
        feature, threshold = split
        values = _feature_table(
            samples.flat, samples.origins[members], samples.offsets, np.array([feature], "u2")
        )
        above = values[:, 0] > threshold
        node, children = len(self.splits), list[int]()
        self.splits.append((feature, threshold, children))
        children += [self._grow(samples, features, members[side], depth + 1) for side in (~above, above)]
        return node

    def _choose_split(
        self, samples: Samples, features: np.ndarray, subset: np.ndarray, classes: np.ndarray
    ) -> tuple[int, int] | None:
        if not classes.any():
            return None
        tried = self._rng.choice(features, round(len(features) ** 0.5), replace=False)
        table = _feature_table(samples.flat, samples.origins[subset], samples.offsets, tried)
        column, threshold = best_split(table, classes, self._min_leaf)
        return None if column < 0 else (tried[column], threshold)
