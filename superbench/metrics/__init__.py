"""The registries of metrics and protocols. Importing them loads neither NumPy nor numba."""

import math
from dataclasses import dataclass

from superbench.errors import InputError


@dataclass(frozen=True)
class Metric:
    """What a column of scores means. `tolerance` is how far a mean may worsen before the gate fails.

    A built-in metric's `module` in this package defines `score(subject, protocol)`. It returns one number,
    or a list with one for each annotator, and NaN where the metric is undefined.
    """

    title: str
    higher_is_better: bool
    tolerance: float
    version: int | str = 1  # Raise it whenever a score would change.
    module: str = ""
    needs_truth: bool = False
    needs_image: bool = False
    same_in_all_protocols: bool = False


@dataclass(frozen=True)
class Protocol:
    """The conventions that papers leave unstated. Raise `version` whenever a score would change."""

    version: int
    summary: str
    recall_radius: int | None = 1  # None: in proportion to the image's diagonal.
    leakage_ue: bool = False
    pixel_side_perimeter: bool = False
    one_sided: bool = False  # For BR and BP, only the pixel left of or above a change is a boundary pixel.
    worst_annotator: bool = False
    mean_over_pairs: bool = False  # An image weighs as much in a mean as it has annotators.

    def radius_for(self, shape: tuple[int, ...]) -> int:
        """How far from each other two boundary pixels may lie and still match. Halves round up, as in C."""
        return int(0.0025 * math.hypot(*shape) + 0.5) if self.recall_radius is None else self.recall_radius


METRICS = {
    "UE": Metric("Undersegmentation error", False, 0.0005, 1, "undersegmentation", needs_truth=True),
    "ASA": Metric("Achievable segmentation accuracy", True, 0.0003, 1, "accuracy", needs_truth=True),
    "BR": Metric("Boundary recall", True, 0.002, 1, "recall", needs_truth=True),
    "CO": Metric("Compactness", True, 0.002, 1, "compactness"),
    "CD": Metric("Contour density", False, 0.001, 1, "density"),
    "SRC": Metric("Shape regularity criterion", True, 0.002, 1, "regularity", same_in_all_protocols=True),
    "EV": Metric(
        "Explained variation", True, 0.001, 1, "variation", needs_image=True, same_in_all_protocols=True
    ),
    "BP": Metric("Boundary precision", True, 0.0005, 1, "precision", needs_truth=True),
    "GR": Metric("Global regularity", True, 0.002, 1, "global_regularity", same_in_all_protocols=True),
}

PROTOCOLS = {
    "avfs": Protocol(1, "two-sided boundaries, BR in a 3 × 3 window, mean over annotators"),
    "pfs": Protocol(
        1,
        "UE as leakage above 5 % overlap, BR in a 5 × 5 window, mean over annotators",
        recall_radius=2,
        leakage_ue=True,
    ),
    "stutz": Protocol(
        1,
        "BR within 0.25 % of the diagonal, CO from pixel sides, worst annotator",
        recall_radius=None,
        pixel_side_perimeter=True,
        worst_annotator=True,
    ),
    "spixelfcn": Protocol(
        1,
        "BR and BP within 0.25 % of the diagonal, CO from pixel sides, mean over image–annotator pairs",
        recall_radius=None,
        pixel_side_perimeter=True,
        mean_over_pairs=True,
    ),
    "seal": Protocol(
        1,
        "one-sided boundaries, BR in a 3 × 3 window, mean over image–annotator pairs",
        one_sided=True,
        mean_over_pairs=True,
    ),
}


def get_protocol(name: str) -> Protocol:
    """The protocol of that name."""
    if not isinstance(name, str) or name not in PROTOCOLS:
        raise InputError(f"unknown protocol {name!r}; the protocols: {', '.join(PROTOCOLS)}")
    return PROTOCOLS[name]
