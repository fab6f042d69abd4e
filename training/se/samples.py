"""Draws the training patches of one tree."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import distance_transform_edt
from skimage.segmentation import find_boundaries

from superbench.edges.se_channels import PLANES, byte_channels, feature_offsets, padded_planes
from superbench.edges.se_votes import SIDE


class Example(NamedTuple):
    """An image, its (annotators, H, W) segmentations, and where each is under 8 pixels from a boundary."""

    image: np.ndarray
    truths: np.ndarray
    near_boundary: np.ndarray

    def mirrored(self) -> Example:
        """The same, with left and right swapped."""
        return Example(self.image[:, ::-1], self.truths[..., ::-1], self.near_boundary[..., ::-1])


class Samples(NamedTuple):
    """Patches, as places in the flattened channels of all the images, and their (n, 256) segment numbers."""

    flat: np.ndarray
    offsets: np.ndarray
    origins: np.ndarray
    labels: np.ndarray


def make_example(image: np.ndarray, truths: Sequence[np.ndarray]) -> Example:
    """Prepare what all the trees share."""
    near = [distance_transform_edt(~find_boundaries(truth)) < SIDE // 2 for truth in truths]
    # Wrapping round is harmless: it would take two segments in one patch with numbers 256 apart.
    return Example(image, np.array(truths).astype(np.uint8), np.array(near))


def _draw_centres(near_boundary: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Up to `count` centres near a boundary and as many far from one, as (2, n) cells in reading order."""
    lattice = near_boundary[SIDE:-SIDE:2, SIDE:-SIDE:2]
    drawn = [rng.permutation(np.flatnonzero(lattice == near))[:count] for near in (True, False)]
    return np.array(np.unravel_index(np.sort(np.concatenate(drawn)), lattice.shape)) + SIDE // 2


def draw_samples(examples: Sequence[Example], count: int, rng: np.random.Generator) -> Samples:
    """About `count` patches, spread evenly over images and their annotators. Half the images are mirrored."""
    examples = [example.mirrored() if rng.random() < 0.5 else example for example in examples]
    channels = [byte_channels(padded_planes(example.image)) for example in examples]
    columns = max(planes.shape[2] for planes in channels)
    stacked = np.zeros((sum(map(len, channels)), PLANES, columns), np.uint8)
    origins, labels, top = [], [], 0
    for example, planes in zip(examples, channels, strict=True):
        stacked[top : top + len(planes), :, : planes.shape[2]] = planes
        share = count // (2 * len(examples) * len(example.truths))
        for truth, near_boundary in zip(example.truths, example.near_boundary, strict=True):
            ys, xs = _draw_centres(near_boundary, share, rng)
            origins.append((top + ys) * PLANES * columns + xs)
            labels.append(sliding_window_view(truth, (SIDE, SIDE))[2 * ys - SIDE // 2, 2 * xs - SIDE // 2])
        top += len(planes)
    return Samples(
        stacked.ravel(),
        feature_offsets(columns),
        np.concatenate(origins).astype(np.uint64),
        np.concatenate(labels).reshape(-1, SIDE * SIDE),
    )
