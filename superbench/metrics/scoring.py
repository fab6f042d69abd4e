"""Scores one label map with every metric that its arguments allow."""

import math
from collections.abc import Iterable
from importlib import import_module
from statistics import fmean

import numpy as np
from numpy.typing import ArrayLike

from superbench.errors import InputError
from superbench.files.pixels import as_rgb8
from superbench.metrics import METRICS, Metric, Protocol, get_protocol
from superbench.metrics.annotations import Annotation, Comparison
from superbench.metrics.maps import as_label_map
from superbench.metrics.superpixels import Superpixels

_SCORE = {name: import_module(f"{__package__}.{metric.module}").score for name, metric in METRICS.items()}

Truths = np.ndarray | Iterable[ArrayLike]


class GroundTruth:
    """An image's annotations, prepared once for scoring many label maps under any protocol.

    Parameters
    ----------
    truths : (H, W) array, or a list of them
        One segmentation per annotator, of any integer or boolean type. −1 marks unknown pixels.
    """

    def __init__(self, truths: Truths) -> None:
        if isinstance(truths, str) or hasattr(truths, "__array__") or not isinstance(truths, Iterable):
            maps = [as_label_map(truths, "a ground truth (give several as a list)")]  # type: ignore[arg-type]
        else:
            maps = [as_label_map(truth, f"ground truth {index}") for index, truth in enumerate(truths)]
        if len(shapes := {truth.shape for truth in maps}) > 1:
            raise InputError(f"the ground truths differ in shape: {', '.join(map(str, sorted(shapes)))}")
        self.annotations = [Annotation(truth) for truth in maps]

    def __len__(self) -> int:
        return len(self.annotations)


def _over_annotators(scores: Iterable[float], metric: Metric, protocol: Protocol) -> float:
    defined = [score for score in scores if not math.isnan(score)]
    if not defined:
        return math.nan
    if protocol.worst_annotator:
        return min(defined) if metric.higher_is_better else max(defined)
    return fmean(defined)


def _check_shape(name: str, shape: tuple[int, ...], labels: np.ndarray) -> None:
    if shape != labels.shape:
        raise InputError(f"the labels have shape {labels.shape}, but the {name} has {shape}")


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
    rules = get_protocol(protocol)
    labels = as_label_map(labels, "labels")
    if not isinstance(truths, GroundTruth):
        truths = GroundTruth([] if truths is None else truths)
    for annotation in truths.annotations:
        _check_shape("ground truth", annotation.shape, labels)
    if image is not None:
        image = as_rgb8(image)
        _check_shape("image", image.shape[:2], labels)

    superpixels = Superpixels(labels)
    comparisons = [Comparison(superpixels, annotation) for annotation in truths.annotations]
    scores: dict[str, float] = {
        "n": superpixels.count,
        "pieces": superpixels.outlines.pieces - superpixels.count,
    }
    for name, metric in METRICS.items():
        score = _SCORE[name]
        if metric.needs_truth:
            if comparisons:
                scores[name] = _over_annotators((score(each, rules) for each in comparisons), metric, rules)
        elif not metric.needs_image:
            scores[name] = score(superpixels, rules)
        elif image is not None:
            scores[name] = score(superpixels, image)
    return scores
