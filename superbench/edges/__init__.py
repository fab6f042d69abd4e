"""The registry of edge detectors, and the two forms in which methods take edges."""

from importlib import import_module
from typing import Any

import numpy as np

from superbench.edges.base import Detector, PairMap
from superbench.edges.pairs import pairs_from_strength, strength_from_pairs
from superbench.errors import InputError

# Each is a module in this package that defines `DETECTOR`.
DETECTORS = ("se", "leaf", "leaf-large", "prewitt", "canny")
# These come from the data set: a sweep replaces the name with a `PairMap`.
SUPPLIED = ("ucm", "gt")
EDGE_NAMES = (*DETECTORS, "none", *SUPPLIED)

Edges = str | np.ndarray | PairMap


def detector_module(name: str) -> str:
    """The full name of the module that defines a detector."""
    return f"{__name__}.{name.replace('-', '_')}"


def get_detector(name: str) -> Detector:
    """The detector of that name."""
    if name in SUPPLIED:
        raise InputError(f"edges={name} is read from a data set, so only `superbench run` can supply it")
    return import_module(detector_module(name)).DETECTOR


def check_edges(edges: Any) -> Edges:
    """A known name or a pair map as it is, and an array as C-ordered float32."""
    if isinstance(edges, PairMap):
        return edges
    if isinstance(edges, str):
        if edges not in EDGE_NAMES:
            raise InputError(f"edges must be {', '.join(EDGE_NAMES)} or an array, not {edges!r}")
        return edges
    strength = np.asarray(edges)
    if strength.ndim != 2 or strength.dtype.kind not in "biuf" or strength.size == 0:
        raise InputError("edges must be a detector's name or an (H, W) array of numbers")
    if not (strength.min() >= 0 and strength.max() <= 1):
        raise InputError("an edge map must hold values from 0 to 1, and no NaN")
    return np.require(strength, np.float32, ["C", "W"])


def check_fit(edges: Edges, shape: tuple[int, int]) -> None:
    """Refuse an edge map that was made for an image of another shape."""
    if isinstance(edges, np.ndarray) and edges.shape != shape:
        raise InputError(f"the edge map has shape {edges.shape}, but the image has {shape}")


def contour_map(image: np.ndarray, edges: Edges) -> np.ndarray:
    """Edge strength per pixel, (H, W) float32 on 0–1. It is all zero for `none`."""
    if isinstance(edges, PairMap):
        return strength_from_pairs(edges.probabilities)
    if isinstance(edges, str):
        return np.zeros(image.shape[:2], np.float32) if edges == "none" else get_detector(edges).detect(image)
    return edges


def pair_probabilities(image: np.ndarray, edges: Edges) -> np.ndarray:
    """The probability of an edge between neighbours, laid out as in `PairMap`.

    In an array given by the user, a pair takes the higher of its two values.
    """
    if isinstance(edges, PairMap):
        return edges.probabilities
    strength = contour_map(image, edges)
    if isinstance(edges, str) and edges != "none":
        detector = get_detector(edges)
        return pairs_from_strength(strength, detector.gain, detector.higher_share, detector.floor)
    return pairs_from_strength(strength, gain=1.0, higher_share=1.0)
