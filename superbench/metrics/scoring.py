"""Scores one label map with every metric that its arguments allow."""

import math
from collections.abc import Iterable
from importlib import import_module
from statistics import fmean
from typing import cast

import numpy as np
from numpy.typing import ArrayLike

from superbench.errors import InputError
from superbench.files.labels import as_labels
from superbench.files.pixels import as_rgb8
from superbench.metrics import METRICS, get_protocol
from superbench.metrics.annotations import Annotation
from superbench.metrics.subject import Subject
from superbench.metrics.superpixels import Superpixels

_SCORE = {name: import_module(f"{__package__}.{metric.module}").score for name, metric in METRICS.items()}

type Truths = ArrayLike | Iterable[ArrayLike]


def _annotation(truth: ArrayLike, name: str) -> Annotation:
    labels = as_labels(truth, name)
    return Annotation(labels, np.not_equal(truth, -1).reshape(labels.shape))


class GroundTruth:
    """An image's annotations, prepared once for scoring many label maps under any protocol.

    Parameters
    ----------
    truths : (H, W) array, or a list of them
        One segmentation per annotator, of any integer or boolean type. −1 marks unknown pixels.
    """

    def __init__(self, truths: Truths) -> None:
        if isinstance(truths, str) or hasattr(truths, "__array__") or not isinstance(truths, Iterable):
            self.annotations = [
                _annotation(cast(ArrayLike, truths), "a ground truth (give several as a list)")
            ]
        else:
            self.annotations = [
                _annotation(truth, f"ground truth {index}") for index, truth in enumerate(truths)
            ]
        if len(shapes := {each.shape for each in self.annotations}) > 1:
            raise InputError(f"the ground truths differ in shape: {', '.join(map(str, sorted(shapes)))}")

    def __len__(self) -> int:
        return len(self.annotations)


class Scorer:
    """Scores one label map under any number of protocols, which share their work. Arguments as `evaluate`."""

    def __init__(
        self, labels: ArrayLike, truths: GroundTruth | Truths | None = None, image: ArrayLike | None = None
    ) -> None:
        labels = as_labels(labels, "labels")
        if not isinstance(truths, GroundTruth):
            truths = GroundTruth([] if truths is None else truths)
        for annotation in truths.annotations:
            _check_shape("ground truth", annotation.shape, labels.shape)
        if (rgb := None if image is None else as_rgb8(image)) is not None:
            _check_shape("image", rgb.shape[:2], labels.shape)
        self._subject = Subject(Superpixels(labels), truths.annotations, rgb)

    def score(self, name: str, protocol: str) -> float:
        """One metric alone. Annotators for whom it is undefined are left out."""
        rules = get_protocol(protocol)
        values = np.atleast_1d(_SCORE[name](self._subject, rules)).tolist()
        if not (defined := [value for value in values if not math.isnan(value)]):
            return math.nan
        if rules.worst_annotator:
            return min(defined) if METRICS[name].higher_is_better else max(defined)
        return fmean(defined)

    def scores(self, protocol: str) -> dict[str, float]:
        """The counts, and every metric whose inputs were given."""
        subject, count = self._subject, self._subject.superpixels.count
        return {"n": count, "pieces": subject.superpixels.outlines.pieces - count} | {
            name: self.score(name, protocol)
            for name, metric in METRICS.items()
            if (subject.annotations or not metric.needs_truth)
            and (subject.rgb is not None or not metric.needs_image)
        }


def _check_shape(name: str, shape: tuple[int, ...], expected: tuple[int, ...]) -> None:
    if shape != expected:
        raise InputError(f"the labels have shape {expected}, but the {name} has {shape}")


def evaluate(
    labels: ArrayLike,
    truths: GroundTruth | Truths | None = None,
    protocol: str = "avfs",
    image: ArrayLike | None = None,
) -> dict[str, float]:
    """Score a label map as it is given: labels are never split or merged.

    Parameters
    ----------
    labels : (H, W) array
        Of any integer or boolean type. Every value is a superpixel, negative ones too.
    truths : (H, W) array, list of them, or GroundTruth, optional
        One segmentation per annotator, in which −1 marks unknown pixels.
    protocol : str
        ``"avfs"``, ``"pfs"`` or ``"stutz"``.
    image : array, optional
        The image, in any form that `segment` takes.

    Returns
    -------
    dict
        The count ``n``, the number of extra 8-connected ``pieces``, and CO, CD and SRC; with `truths` also
        UE, ASA and BR; with `image` also EV. An undefined score is NaN.

    Raises
    ------
    ValueError
        If an argument cannot be used, or the shapes differ.

    Examples
    --------
    >>> halves = np.array([[0, 0, 1, 1]] * 2)
    >>> evaluate(halves, halves)["ASA"]
    1.0
    """
    return Scorer(labels, truths, image).scores(protocol)
