"""Ground truth in the form that metrics read."""

from collections.abc import Iterable
from numbers import Integral
from typing import cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from superbench.errors import InputError
from superbench.files.labels import Labels, as_labels
from superbench.kernels.renumber import renumber
from superbench.metrics.boundaries import Boundary
from superbench.metrics.runs import Pixels, label_changes, packed, run_starts

type Truths = ArrayLike | Iterable[ArrayLike]
type Ignored = int | Iterable[int] | None

_FILL_DISTANCE = 5


def _filled(truth: Labels, known: Pixels) -> tuple[Labels, Pixels]:
    """Gives unknown pixels the nearest known label, so that a void band hides no boundary.

    Returns the labels, and the pixels that now have one.
    """
    from scipy.ndimage import distance_transform_edt

    distances, nearest = distance_transform_edt(~known, return_indices=True)
    return truth[*nearest], distances <= _FILL_DISTANCE


class Annotation:
    """One person's segmentation, as row runs and a boundary.

    Runs that are unknown or outside the mask are in segment `count`. `covered` holds the pixels on which the
    boundary is known, and `unknown` is the share of the mask's pixels that have no label.
    """

    def __init__(self, truth: Labels, known: Pixels, mask: Pixels | None = None) -> None:
        self.shape = truth.shape
        inside = np.ones_like(known) if mask is None else mask
        known = covered = known & inside
        self.unknown = 1 - np.count_nonzero(known) / np.count_nonzero(inside)
        changes = label_changes(truth)
        whole = known.all()
        self.starts = run_starts(changes[0] if whole else changes[0] | label_changes(known)[0])
        self.segments, self.count = renumber(truth.take(self.starts[:-1]))
        self.segments[~known.take(self.starts[:-1])] = self.count
        if 0 < self.unknown < 1:
            truth, reached = _filled(truth, known)
            changes, covered = label_changes(truth), reached & inside
        self.boundary, self.covered = Boundary(*changes, None if whole else covered), packed(covered)

    def within(self, mask: Pixels) -> Annotation:
        """The same, with no trace of what lies outside the mask."""
        segments = self.segments.repeat(np.diff(self.starts)).reshape(self.shape)
        return Annotation(segments, segments != self.count, mask)


def as_known_labels(array: ArrayLike, name: str) -> tuple[Labels, NDArray[np.generic], Pixels]:
    """A label map as `as_labels` checks it, its values in their own type, and where it is not masked."""
    masked = np.ma.asarray(array)
    values = masked.filled(0)
    labels = as_labels(values, name)
    return labels, values.reshape(labels.shape), ~np.ma.getmaskarray(masked).reshape(labels.shape)


def _annotation(truth: ArrayLike, name: str, ignored: list[int]) -> Annotation:
    labels, values, known = as_known_labels(truth, name)
    for value in (-1, *ignored):
        known &= values != value
    return Annotation(labels, known)


def _ignored_values(ignore: Ignored) -> list[int]:
    values = [] if ignore is None else list(ignore) if isinstance(ignore, Iterable) else [ignore]
    if not all(isinstance(value, Integral) for value in values):
        raise InputError(f"ignore must be a whole number or a list of them, not {ignore!r}")
    return values


class GroundTruth:
    """An image's annotations, prepared once for scoring many label maps under any protocol.

    Parameters
    ----------
    truths : (H, W) array, or a list of them
        One segmentation per annotator. Pixels that are −1, or masked in a masked array, are unknown.
    ignore : int or list of int, optional
        Other values that mean unknown, such as VOC's 255.

    Examples
    --------
    >>> len(GroundTruth(np.array([[0, 0, 255, 1]]), ignore=255))
    1
    """

    def __init__(self, truths: Truths, *, ignore: Ignored = None) -> None:
        if isinstance(truths, str) or hasattr(truths, "__array__") or not isinstance(truths, Iterable):
            named = {"a ground truth (give several as a list)": cast(ArrayLike, truths)}
        else:
            named = {f"ground truth {index}": truth for index, truth in enumerate(truths)}
        ignored = _ignored_values(ignore)
        self.annotations = [_annotation(truth, name, ignored) for name, truth in named.items()]
        if len(shapes := {each.shape for each in self.annotations}) > 1:
            raise InputError(f"the ground truths differ in shape: {', '.join(map(str, sorted(shapes)))}")
        self._last_masked: tuple[Pixels, list[Annotation]] | None = None

    def __len__(self) -> int:
        return len(self.annotations)

    def within(self, mask: Pixels | None) -> list[Annotation]:
        """The annotations inside a mask. Those for the latest one are kept, as it usually comes again."""
        if mask is None:
            return self.annotations
        last = self._last_masked
        if last is None or not np.array_equal(last[0], mask):
            last = self._last_masked = mask.copy(), [each.within(mask) for each in self.annotations]
        return last[1]
