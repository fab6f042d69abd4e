"""RPS: a lattice whose junctions move onto contours and are joined by paths that follow contours."""

import numpy as np

from superbench.edges import contour_map
from superbench.kernels.connectivity import absorb_small
from superbench.methods.base import Method, Regularity
from superbench.methods.parameters import EdgeSource, Parameter, Reducing
from superbench.methods.rps.lattice_paths import strips_between
from superbench.methods.shared.peaks import moved_to_peaks
from superbench.methods.shared.seeds import cell_borders, grid_seeds, grid_shape

_INNER_FLOOR, _BORDER_FLOOR = 0.01, 0.1
_BORDER_INSET = 2  # Detectors are unreliable on the outermost pixels.
_FRAGMENT_SHARE = 0.1


def _slide_along_top_and_bottom(
    contours: np.ndarray, lattice: np.ndarray, radius: int, variance: float
) -> None:
    inset = min(_BORDER_INSET, len(contours) - 1)
    for border, row in ((lattice[0, 1:-1], inset), (lattice[-1, 1:-1], -1 - inset)):
        line = contours[row][None].copy()
        border[:, 1] = moved_to_peaks(line, border * (0, 1), (0, radius), _BORDER_FLOOR, variance / 2)[:, 1]


def deformed_lattice(contours: np.ndarray, rows: int, columns: int, radius: int, spread: float) -> np.ndarray:
    """The (rows + 1, columns + 1, 2) junctions as (y, x). Those on the border only slide along it."""
    # A curve's own pixels belong to the cell before it, so it starts on that cell's last row or column.
    ys = np.maximum(cell_borders(contours.shape[0], rows) - 1, 0)
    xs = np.maximum(cell_borders(contours.shape[1], columns) - 1, 0)
    lattice = grid_seeds(ys, xs).reshape(rows + 1, columns + 1, 2)
    variance = (spread * radius) ** 2
    lattice[1:-1, 1:-1] = moved_to_peaks(
        contours, lattice[1:-1, 1:-1], (radius, radius), _INNER_FLOOR, variance
    )
    _slide_along_top_and_bottom(contours, lattice, radius, variance)
    _slide_along_top_and_bottom(contours.T, lattice.swapaxes(0, 1)[..., ::-1], radius, variance)
    return lattice


def _segment(contours: np.ndarray, k: int, reach: float, spread: float, gain: float) -> np.ndarray:
    rows, columns = grid_shape(contours.shape, k)
    side = min(contours.shape[0] / rows, contours.shape[1] / columns)
    radius = max(round(reach * side) - 1, 0)
    lattice = deformed_lattice(contours, rows, columns, radius, spread)
    strengths, margin = contours * np.float32(gain), (radius + 1) // 2
    column = strips_between(strengths, lattice[:, 1:-1].swapaxes(0, 1), margin)
    row = strips_between(strengths.T, lattice[1:-1, :, ::-1], margin).T
    return absorb_small(row * columns + column, int(_FRAGMENT_SHARE * contours.size / k))


METHOD = Method(
    title="RPS",
    prepare=contour_map,
    segment=_segment,
    parameters={
        "edges": EdgeSource("se", "The contour map, which is the method's only input."),
        "reach": Parameter(
            0.75, "How far a junction may move, in cell sides (γ). The authors use 0.5.", maximum=2
        ),
        "spread": Parameter(
            0.35,
            "Width of the Gaussian that holds a junction in place, as a share of its reach (σ). "
            "Higher is less regular. The authors use 0.1.",
            minimum=1e-6,
        ),
        "gain": Parameter(
            100.0, "Scales contours in the cost of a path. Higher follows fainter ones.", maximum=1e4
        ),
        "reduce": Reducing(),
    },
    regularity=Regularity("spread", -0.5),
    differences="Contours come from the structured-edge detector. The defaults were chosen on the BSDS500 "
    "validation split. Where crossing paths cut a cell apart, each piece becomes a superpixel, and those "
    "under a tenth of a cell join a neighbour.",
    version=2,
)
