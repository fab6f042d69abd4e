"""TurboPixels: seeds dilate under a level-set flow that slows at edges and stops where regions meet."""

import math
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from superbench.kernels.connectivity import absorb_small
from superbench.methods.base import Method, Regularity
from superbench.methods.parameters import Parameter, Reducing
from superbench.methods.shared.peaks import moved_to_peaks
from superbench.methods.shared.seeds import centred_seeds, grid_shape, grid_spacing
from superbench.methods.turbopixels.level_set import BAND, advance, reset_and_extend, smoothed_by_curvature
from superbench.methods.turbopixels.thinning import grown, without_curves

_INNER = np.s_[1:-1, 1:-1]
_PLAIN_STEPS = 19  # Curvature would close up seeds that are still tiny.
_ROUND_STEPS = 6  # A front moves at most 3 pixels in these, so it stays inside the band.
_MAX_STEPS = 500
_SETTLED_SHARE = 1e-4
_FRAGMENT_SHARE = 0.1


class Terrain(NamedTuple):
    """The image, and its gradient magnitude m with a frame of one pixel."""

    image: np.ndarray
    gradient: np.ndarray


def _framed(plane: np.ndarray) -> np.ndarray:
    return np.pad(plane, 1, mode="edge")


def _prepare(image: np.ndarray) -> Terrain:
    grey = _framed(image @ np.array([0.299, 0.587, 0.114], np.float32))
    dy, dx = np.gradient(smoothed_by_curvature(grey, steps=10, step=0.1))
    return Terrain(image, _framed(np.sqrt(dy * dy + dx * dx)[_INNER]))


def _edge_speed(gradient: np.ndarray, spacing: float, gain: float, locality: float) -> np.ndarray:
    """φ = exp(−gain·m / (10 + m̄)), where m̄ is the gradient around the pixel, so that texture slows less."""
    sigma = max(1, int(spacing / locality))
    blurred = ndimage.gaussian_filter(gradient[_INNER][::2, ::2], sigma, mode="constant", truncate=3)
    around = _framed(blurred).repeat(2, axis=0).repeat(2, axis=1)
    # Averaging neighbours in the repeated plane is bilinear enlargement.
    around = (around[:-1] + around[1:])[: gradient.shape[0]]
    around = (around[:, :-1] + around[:, 1:])[:, : gradient.shape[1]]
    return np.exp(-gain * gradient / (10 + around * (math.sqrt(2 * math.pi) * sigma / 4)))


def _seed_owners(phi: np.ndarray, k: int) -> np.ndarray:
    """A framed map with each seed's number at the fastest pixel near its cell's centre, and −1 elsewhere."""
    inner = np.ascontiguousarray(phi[_INNER])
    radius = max(round(grid_spacing(inner.shape, k) / 4) - 1, 0)
    seeds = centred_seeds(inner.shape, *grid_shape(inner.shape, k))
    seeds = moved_to_peaks(inner, seeds, (radius, radius), 0.0, math.inf)
    owners = np.full(phi.shape, -1, np.int32)
    owners[_INNER][tuple(seeds.T)] = np.arange(len(seeds))
    return owners


def _claimed(psi: np.ndarray) -> np.ndarray:
    claimed = psi < 0
    claimed[[0, -1]] = claimed[:, [0, -1]] = False
    return claimed


def evolve(phi: np.ndarray, owners: np.ndarray, curvature: float, steps: int) -> np.ndarray:
    """Run the flow from the seeds in `owners`, which follows it. Returns the mask of claimed pixels."""
    fields = np.stack([phi, *np.gradient(phi)])
    psi = _framed(np.where(owners[_INNER] >= 0, np.float32(-0.5), np.float32(0.5)))
    moved, speeds = np.empty_like(psi), np.zeros_like(fields)
    claimed, pixels = _claimed(psi), psi[_INNER].size
    for first in range(0, steps, _ROUND_STEPS):
        reset_and_extend(psi, fields, speeds)
        speeds *= grown(claimed, owners, psi, BAND - 1.0)  # B: nothing moves on the skeleton.
        for step in range(first, min(first + _ROUND_STEPS, steps)):
            shaped = step >= _PLAIN_STEPS
            advance(psi, speeds, curvature * shaped, shaped, moved)
            psi, moved = moved, psi
        before, claimed = np.count_nonzero(claimed), _claimed(psi)
        area = np.count_nonzero(claimed)
        if 2 * area > pixels and area - before < _ROUND_STEPS * _SETTLED_SHARE * pixels:
            break
    return claimed


def _thin_to_curves(claimed: np.ndarray, owners: np.ndarray, gradient: np.ndarray) -> np.ndarray:
    """Hand out the unclaimed area, flat and near pixels first, so that the curves left lie on edges."""
    distance = ndimage.distance_transform_edt(~claimed).astype(np.float32)
    flatness = np.exp(-gradient / 5)
    root = np.sqrt(np.sqrt(flatness))
    return grown(claimed, owners, (1 - root) * (1 - flatness) + root * distance / distance.max(), 1.001)


def _segment(
    prepared: Terrain, k: int, gain: float, curvature: float, locality: float, duration: float
) -> np.ndarray:
    image, gradient = prepared
    spacing = grid_spacing(image.shape[:2], k)
    phi = _edge_speed(gradient, spacing, gain, locality)
    owners = _seed_owners(phi, k)
    claimed = evolve(phi, owners, curvature, min(round(duration * spacing), _MAX_STEPS))
    claimed = _thin_to_curves(claimed, owners, gradient)
    labels = without_curves(np.where(claimed, owners, -1)[_INNER], image)
    return absorb_small(labels, int(_FRAGMENT_SHARE * labels.size / k))


METHOD = Method(
    title="TurboPixels",
    prepare=_prepare,
    segment=_segment,
    parameters={
        "gain": Parameter(12.7, "How strongly edges slow the flow. Lower is more regular.", maximum=1e4),
        "curvature": Parameter(0.3, "Weight of the term that smooths the fronts.", maximum=1),
        "locality": Parameter(
            5.0,
            "The seed spacing over the scale at which contrast is normalised (ρ). The authors use 2.5.",
            minimum=1,
            maximum=100,
        ),
        "duration": Parameter(
            5.0, "The most time steps, per pixel of seed spacing. There are never more than 500."
        ),
        "reduce": Reducing(),
    },
    regularity=Regularity("gain", -0.5),
    differences="The seed grid is the one closest to K. Ψ is reset and the speeds are extended with the "
    "skeleton, every six steps, from sub-pixel front points instead of by fast marching. The defaults of "
    "`locality` and `duration` are Stutz's setting for BSDS500. The original returns curves; here each "
    "curve pixel joins the adjacent region of nearest mean colour, and pieces under a tenth of a cell join "
    "a neighbour.",
    version=2,
)
