"""Scores one label map with every metric that its arguments allow."""

import math
import warnings
from importlib import import_module
from statistics import fmean

import numpy as np
from numpy.typing import ArrayLike

from superbench.errors import InputError
from superbench.files.label_content import has_outside
from superbench.files.pixels import Image, as_image, checked_mask
from superbench.metrics import METRICS, get_protocol
from superbench.metrics.annotations import GroundTruth, Ignored, Truths, as_known_labels
from superbench.metrics.runs import Pixels
from superbench.metrics.subject import Subject
from superbench.metrics.superpixels import Superpixels

__all__ = ["GroundTruth", "Scorer", "evaluate"]

_SCORE = {name: import_module(f"{__package__}.{metric.module}").score for name, metric in METRICS.items()}


class Scorer:
    """Scores one label map under any number of protocols, which share their work.

    The arguments are as for `evaluate`, but −1 in the labels is a superpixel like any other: a method must
    not be able to choose the pixels on which it is scored.
    """

    def __init__(
        self,
        labels: ArrayLike,
        truths: GroundTruth | Truths | None = None,
        image: Image | ArrayLike | None = None,
        *,
        mask: ArrayLike | None = None,
    ) -> None:
        labels, _, inside = as_known_labels(labels, "labels")
        if not isinstance(truths, GroundTruth):
            truths = GroundTruth([] if truths is None else truths)
        for annotation in truths.annotations:
            _check_shape("ground truth", annotation.shape, labels.shape)
        if image is not None:
            image = as_image(image)
            _check_shape("image", image.shape, labels.shape)
            if image.mask is not None:
                inside &= image.mask
        region = checked_mask(labels.shape, mask, inside)
        self._subject = Subject(Superpixels(labels, region), truths.within(region), image)
        self._known: dict[tuple[str, str], float] = {}

    @property
    def unknown(self) -> float:
        """The share of pixels that are unknown, as a mean over annotators. 0 without annotations."""
        return fmean([annotation.unknown for annotation in self._subject.annotations] or [0])

    def specks(self, k: int) -> int:
        """How many superpixels have under a fiftieth of the area that each of K would have."""
        superpixels = self._subject.superpixels
        return int(np.count_nonzero(superpixels.areas < superpixels.pixels / (50 * k)))

    def score(self, name: str, protocol: str) -> float:
        """One metric alone. Annotators for whom it is undefined are left out."""
        rules, metric = get_protocol(protocol), METRICS[name]
        key = name, "" if metric.same_in_all_protocols else protocol
        if key not in self._known:
            values = np.atleast_1d(_SCORE[name](self._subject, rules)).tolist()
            defined = [value for value in values if not math.isnan(value)] or [math.nan]
            worst = min(defined) if metric.higher_is_better else max(defined)
            self._known[key] = worst if rules.worst_annotator else fmean(defined)
        return self._known[key]

    def scores(self, protocol: str) -> dict[str, float]:
        """The counts, and every metric whose inputs were given."""
        subject, count = self._subject, self._subject.superpixels.count
        return {"n": count, "pieces": subject.superpixels.outlines.pieces - count} | {
            name: self.score(name, protocol)
            for name, metric in METRICS.items()
            if (subject.annotations or not metric.needs_truth) and (subject.image or not metric.needs_image)
        }


def _check_shape(name: str, shape: tuple[int, ...], expected: tuple[int, ...]) -> None:
    if shape != expected:
        raise InputError(f"the labels have shape {expected}, but the {name} has {shape}")


def _segmented_pixels(array: ArrayLike) -> Pixels | None:
    """Those that are not −1, in a map with no other negative label: the form that `segment` returns."""
    labels, values, _ = as_known_labels(array, "labels")
    if values.min() != -1 or labels.max() < 0:
        return None
    if not has_outside(labels):
        warnings.warn(
            "the label −1 is left out as the outside of a mask, but it is shaped like a superpixel; "
            "to score it, add 1 to the labels, and to confirm, pass mask=labels >= 0",
            stacklevel=3,
        )
    return labels != -1


def evaluate(
    labels: ArrayLike,
    truths: GroundTruth | Truths | None = None,
    protocol: str = "avfs",
    image: Image | ArrayLike | None = None,
    *,
    ignore: Ignored = None,
    mask: ArrayLike | None = None,
    channel_axis: int | None = None,
    value_range: tuple[float, float] | None = None,
) -> dict[str, float]:
    """Score a label map as it is given: labels are never split or merged.

    Parameters
    ----------
    labels : (H, W) array
        Whole numbers, of any type. As in the result of `segment`, −1 marks the outside of a mask, unless
        `mask` is given or there are other negative labels. Every other value is a superpixel.
    truths : (H, W) array, list of them, or GroundTruth, optional
        One segmentation per annotator. Pixels that are −1, or masked in a masked array, are unknown.
    protocol : str
        ``"avfs"``, ``"pfs"``, ``"stutz"``, ``"spixelfcn"`` or ``"seal"``.
    image : array, optional
        The image, in any form that `segment` takes.
    ignore : int or list of int, optional
        Other values of `truths` that mean unknown, such as VOC's 255.
    mask : (H, W) array, optional
        True on the pixels to score. Masked pixels of `labels` or `image` are outside too, as is NaN.
    channel_axis, value_range : optional
        How to read `image`, as for `segment`.

    Returns
    -------
    dict
        The count ``n``, the number of extra 8-connected ``pieces``, and CO, CD, SRC and GR; with `truths`
        also UE, ASA, BR and BP; with `image` also EV. An undefined score is NaN.

    Raises
    ------
    ValueError
        If an argument cannot be used, or the shapes differ.

    Examples
    --------
    >>> halves = np.array([[0, 0, 1, 1]] * 2)
    >>> evaluate(halves, np.array([[0, 255, 1, 1]] * 2), ignore=255)["ASA"]
    1.0
    """
    if ignore is not None and truths is not None:
        if isinstance(truths, GroundTruth):
            raise InputError("these truths are prepared already; use GroundTruth(truths, ignore=...)")
        truths = GroundTruth(truths, ignore=ignore)
    if image is not None:
        image = as_image(image, value_range, mask=mask, channel_axis=channel_axis)
    if mask is None:
        mask = _segmented_pixels(labels)
    return Scorer(labels, truths, image, mask=mask).scores(protocol)
