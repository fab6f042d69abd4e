"""The registries of metrics and protocols. Importing them loads neither NumPy nor numba."""

from dataclasses import dataclass

from superbench.errors import InputError


@dataclass(frozen=True)
class Metric:
    """A metric, whose `module` in this package defines `score` and returns NaN where it is undefined.

    With `needs_truth` that is `score(comparison, protocol)`, called once per annotator; with `needs_image`,
    `score(superpixels, image)`; otherwise `score(superpixels, protocol)`. `tolerance` is how far a mean
    over images may worsen before the regression gate fails.
    """

    title: str
    module: str
    higher_is_better: bool
    tolerance: float
    version: int | str = 1  # Raise it whenever a score would change.
    needs_truth: bool = False
    needs_image: bool = False


@dataclass(frozen=True)
class Protocol:
    """The conventions that papers leave unstated. Raise `version` whenever a score would change."""

    version: int
    summary: str
    recall_radius: int | None = 1  # None: in proportion to the image's diagonal.
    leakage_ue: bool = False
    pixel_side_perimeter: bool = False
    worst_annotator: bool = False


METRICS = {
    "UE": Metric("Undersegmentation error", "undersegmentation", False, 0.0005, needs_truth=True),
    "ASA": Metric("Achievable segmentation accuracy", "accuracy", True, 0.0003, needs_truth=True),
    "BR": Metric("Boundary recall", "recall", True, 0.002, needs_truth=True),
    "CO": Metric("Compactness", "compactness", True, 0.002),
    "CD": Metric("Contour density", "density", False, 0.001),
    "SRC": Metric("Shape regularity criterion", "regularity", True, 0.002),
    "EV": Metric("Explained variation", "variation", True, 0.001, needs_image=True),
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
}


def get_protocol(name: str) -> Protocol:
    """The protocol of that name."""
    if not isinstance(name, str) or name not in PROTOCOLS:
        raise InputError(f"unknown protocol {name!r}; the protocols: {', '.join(PROTOCOLS)}")
    return PROTOCOLS[name]
