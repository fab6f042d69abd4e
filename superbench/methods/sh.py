"""Superpixel hierarchy: Borůvka rounds on mean colours."""

import numpy as np

from superbench.edges import Edges, contour_map
from superbench.kernels.colour import lab_planes
from superbench.methods.base import Method
from superbench.methods.parameters import EdgeSource, Parameter
from superbench.methods.shared.boruvka import Hierarchy, build_hierarchy

_ROUNDS_WITHOUT_CONTOURS = 4


def _confidences(contours: np.ndarray) -> np.ndarray:
    """The lower contour strength of each east and south pair, on 1–255."""
    levels = np.maximum(contours * np.float32(255), 1)
    pairs = np.ones((2, *levels.shape), np.float32)
    np.minimum(levels[:, :-1], levels[:, 1:], out=pairs[0, :, :-1])
    np.minimum(levels[:-1], levels[1:], out=pairs[1, :-1])
    return pairs


def prepare(image: np.ndarray, colour: str, edges: Edges) -> Hierarchy:
    if colour == "lab":
        colours = lab_planes(image, remove_gamma=False)
    else:
        colours = image.transpose(2, 0, 1).astype(np.float32, order="C")
    return build_hierarchy(colours, _confidences(contour_map(image, edges)), _ROUNDS_WITHOUT_CONTOURS)


METHOD = Method(
    title="SH",
    prepare=prepare,
    segment=Hierarchy.cut,
    parameters={
        "colour": Parameter(
            "rgb",
            "The colour space. `rgb` reproduces the AVFS paper's rows; `lab` (without gamma removal, as in "
            "the original program) is more accurate.",
            choices=("rgb", "lab"),
            shared=True,
        ),
        "edges": EdgeSource("none", "The contours that scale merging costs from the fifth round."),
    },
    differences="Follows the public programs: every round compares mean colours, never histograms.",
)
