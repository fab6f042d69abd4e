"""AVFS: fuzzy clustering whose anisotropic total variation smooths boundaries, except along image edges.

This module is the paper's Algorithm 1. The others hold the storage and the lane arithmetic beneath it.
"""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from superbench.edges import Edges, pair_probabilities
from superbench.files.pixels import Image
from superbench.methods.avfs.hexagons import hexagonal_start
from superbench.methods.avfs.memberships import Memberships, arg_max, as_sparse, one_hot
from superbench.methods.avfs.strays import without_strays
from superbench.methods.avfs.updates import Variables, squared_pair_weights
from superbench.methods.base import Method, Prepared, Regularity, Setting
from superbench.methods.parameters import EdgeSource, Parameter, Reducing
from superbench.methods.shared.features import feature_planes
from superbench.methods.shared.reducing import repeated
from superbench.methods.shared.refinement import Energy, refine

if TYPE_CHECKING:
    from scipy.sparse import csr_array


class Features(NamedTuple):
    planes: np.ndarray
    pair_weights: np.ndarray


def _prepare(image: Image, edges: Edges) -> Features:
    """Line 1: the anisotropy."""
    return Features(feature_planes(image), squared_pair_weights(pair_probabilities(image.rgb, edges)))


def fuzzy_partition(
    features: Features, k: int, compactness: float, smoothness: float, **solver: Any
) -> tuple[np.ndarray, Memberships]:
    """Line 2, ETPS from a hexagonal grid, and then the rest. It returns the starting labels and U."""
    grid, cells = hexagonal_start(features.planes.shape[1:], k)
    start = refine(features.planes, grid, cells, Energy(compactness / 2, smoothness, diagonals=True))
    return start, solve(features.planes, features.pair_weights, start, m=compactness, **solver)


def solve(
    planes: np.ndarray,
    weights: np.ndarray,
    start: np.ndarray,
    *,
    m: float,
    alpha: float,
    rho: float,
    rounds: int,
    chambolle_steps: int,
    margin: int,
) -> Memberships:
    """Lines 3 to 12: minimise (1) by ADMM, for (F, H, W) float32 features and `squared_pair_weights`."""
    u = one_hot(start, margin)
    variables = Variables(u, planes)  # Y ← 0
    for _ in range(rounds):
        variables.update_c_v_y(weights, alpha / rho, chambolle_steps)  # C by (14), V by (15), Y by (9)
        variables.update_u(m, rho)  # U by (13)
    return u


def _segment(features: Features, k: int, **parameters: Any) -> np.ndarray:
    start, memberships = fuzzy_partition(features, k, **parameters)
    return without_strays(arg_max(memberships), start, features.planes)


def full_memberships(prepared: Prepared, k: int, setting: Setting) -> csr_array:
    """U, with a row for each pixel of `prepared.image`. Pixels that were reduced to one share its row."""
    working, features = METHOD.stage_for(prepared, k, setting)
    u = as_sparse(fuzzy_partition(features, k, **setting.own)[1])
    if working is prepared.image:
        return u
    return u[repeated(np.arange(u.shape[0]).reshape(working.shape), prepared.image.shape).ravel()]


METHOD = Method(
    title="AVFS",
    prepare=_prepare,
    segment=_segment,
    parameters={
        "edges": EdgeSource("se", "The edges across which boundaries are not smoothed."),
        "compactness": Parameter(
            1.0, "The paper's M: the weight of squared distance in pixels.", positive=True
        ),
        "alpha": Parameter(400.0, "α: the weight of total variation. Higher is smoother.", minimum=1e-3),
        "rho": Parameter(10_000.0, "ρ: the ADMM penalty. Higher takes smaller steps.", minimum=1e-3),
        "rounds": Parameter(5, "ADMM rounds. With 0 the result is the ETPS start.", maximum=1000),
        "chambolle_steps": Parameter(
            3, "Projection steps in each round. More are smoother.", minimum=1, maximum=1000
        ),
        "smoothness": Parameter(10.0, "λ_b of the ETPS start: the cost of a pair of unlike 8-neighbours."),
        "margin": Parameter(
            3,
            "How many pixels a window may reach beyond the bounding box of its starting region. "
            "A value as large as the image gives the paper's windows.",
        ),
        "reduce": Reducing(),
    },
    regularity=Regularity("compactness", 1),
    differences="The paper leaves open the number of Chambolle steps and how a detector's output becomes a "
    "pair probability. Windows are fixed at the start and cut to `margin`, and the gradient is 0 across "
    "their edges. The start has exactly K cells, uses squared distances, counts each pair of 8-neighbours "
    "once, and keeps every region above a quarter of its first size. Labels are the arg max of U, except "
    "that each keeps only its largest 4-connected piece (the others join a neighbour across the faintest "
    "border) and one that wins no pixel gets its starting region back, so the count is exactly K.",
    version=2,
    accepts="bands",
)
