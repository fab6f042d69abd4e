"""Normalised-cut superpixels: pixels are clustered in the leading eigenvectors of a contour graph."""

import math
from typing import NamedTuple

import numpy as np
from scipy import ndimage
from scipy.sparse import csc_array, diags_array
from skimage.transform import resize_local_mean

from superbench.edges import Edges, contour_map
from superbench.kernels.connectivity import components
from superbench.kernels.topology import PAIR_STEPS
from superbench.methods.base import Method, Regularity
from superbench.methods.ncut.eigenvectors import leading_eigenvectors
from superbench.methods.ncut.intervening import ContourGraph
from superbench.methods.ncut.kmeans import cluster
from superbench.methods.ncut.median import median_filtered
from superbench.methods.parameters import EdgeSource, Parameter
from superbench.methods.shared.merging import merge_by_mean
from superbench.methods.shared.seeds import cell_borders, cell_labels, grid_seeds, grid_shape

_MAX_PIXELS = 250_000
_ROTATION_ROUNDS = 50
_STARTS = 5
_MAX_PARTS = 32
_FRAGMENT_SIDES = 1.5  # Pixels per pixel of mean side: Mori's 30 on BSDS500 at K = 400.


class Eigenmaps(NamedTuple):
    """The eigenvectors as (h, w, n) maps and the coarse segments, maybe smaller than the image's `shape`."""

    shape: tuple[int, ...]
    embedding: np.ndarray
    coarse: np.ndarray
    seed: int


def _reduced(contours: np.ndarray) -> np.ndarray:
    if contours.size <= _MAX_PIXELS:
        return contours
    return resize_local_mean(contours, grid_shape(contours.shape, _MAX_PIXELS)).astype(np.float32)


def _ridges(contours: np.ndarray) -> np.ndarray:
    """The contours at the pixels that are maxima in the direction in which the map bends down most."""
    padded = np.pad(ndimage.gaussian_filter(contours, 1), 1, mode="edge")
    (height, width), centre = contours.shape, padded[1:-1, 1:-1]
    sharpest, ridge = np.zeros_like(contours), np.zeros(contours.shape, bool)
    for dy, dx in PAIR_STEPS:
        ahead, behind = (padded[1 + way * dy :, 1 + way * dx :][:height, :width] for way in (1, -1))
        bend = (2 * centre - ahead - behind) / (dy * dy + dx * dx)
        ridge = np.where(bend > sharpest, centre >= np.maximum(ahead, behind), ridge)
        sharpest = np.maximum(sharpest, bend)
    ridges = contours * ridge
    # Close diagonal steps, or a line of sight could slip between their two pixels.
    for here, beside in ((np.s_[:-1], np.s_[1:]), (np.s_[1:], np.s_[:-1])):
        open_step = ~(ridge[:-1, beside] | ridge[1:, here])
        step = np.minimum(ridges[:-1, here], ridges[1:, beside]) * open_step
        ridges[:-1, beside] = np.maximum(ridges[:-1, beside], step)
    return ridges


def _sample_nodes(shape: tuple[int, ...], count: int, rng: np.random.Generator) -> tuple[np.ndarray, int]:
    """One random pixel in each cell of a grid, and the longest side of a cell."""
    ys, xs = map(cell_borders, shape, grid_shape(shape, min(count, math.prod(shape))), strict=True)
    firsts, stops = grid_seeds(ys[:-1], xs[:-1]), grid_seeds(ys[1:], xs[1:])
    return rng.integers(firsts, stops), int((stops - firsts).max())


def _sums_by_label(labels: np.ndarray, count: int, rows: np.ndarray) -> np.ndarray:
    members = (np.ones(labels.size, np.float32), labels.reshape(-1), np.arange(labels.size + 1))
    return csc_array(members, (count, labels.size)) @ rows


def _rotation(rows: np.ndarray) -> np.ndarray:
    """Yu and Shi's rotation, which brings the rows' directions closest to the axes."""
    lengths = np.linalg.norm(rows, axis=1)
    unit = rows / np.maximum(lengths, 1e-20)[:, None]
    chosen, overlap = [lengths.argmax()], np.zeros(len(unit))
    while len(chosen) < unit.shape[1]:
        overlap += np.abs(unit @ unit[chosen[-1]])
        chosen.append(overlap.argmin())
    rotation, fit = unit[chosen].T, 0.0
    for _ in range(_ROTATION_ROUNDS):
        left, singular, right = np.linalg.svd(
            _sums_by_label((unit @ rotation).argmax(axis=1), len(chosen), unit)
        )
        rotation, before, fit = right.T @ left.T, fit, singular.sum()
        if fit - before < 1e-4 * fit:
            break
    return rotation


def _prepare(image: np.ndarray, edges: Edges, sigma: float, vectors: int, nodes: int, seed: int) -> Eigenmaps:
    rng = np.random.default_rng(seed)
    contours = _ridges(_reduced(contour_map(image, edges)))
    sample, cell_side = _sample_nodes(contours.shape, nodes, rng)
    radius = max(math.ceil(math.sqrt(contours.size) / 40), cell_side)
    # The cap keeps clear of subnormal numbers, which are slow; the affinity's floor is far above it.
    graph = ContourGraph(np.exp(-np.minimum(contours / (4 * sigma**2), 30)), sample, radius)
    affinities = graph.affinities()
    scaling = diags_array(affinities.sum(axis=1) ** -0.5)
    values = scaling @ leading_eigenvectors((scaling @ affinities @ scaling).tocsr(), vectors, rng)
    embedding = median_filtered(graph.spread(values))
    unpadded = embedding[..., : values.shape[1]]
    coarse = (unpadded.reshape(contours.size, -1) @ _rotation(unpadded[tuple(sample.T)])).argmax(axis=1)
    return Eigenmaps(image.shape[:2], embedding, coarse, seed)


def _groups(rows: np.ndarray, labels: np.ndarray) -> list[np.ndarray]:
    """The rows of each label. There are few labels, and NumPy sorts 16-bit keys in linear time."""
    in_order = rows[np.argsort(labels.astype(np.uint16), kind="stable")]
    return np.split(in_order, np.cumsum(np.bincount(labels))[:-1])


def _split(
    points: np.ndarray, rows: np.ndarray, density: float, rng: np.random.Generator
) -> list[np.ndarray]:
    """Divide `rows` by k-means into `density` parts per pixel. Many parts are made in several levels."""
    count = round(density * rows.size)
    if count <= 1:
        return [rows]
    if count <= _MAX_PARTS:
        return _groups(rows, cluster(points, rows, count, _STARTS, rng))
    groups = _groups(rows, cluster(points, rows, min(math.isqrt(count), _MAX_PARTS), _STARTS, rng))
    if max(map(len, groups)) == rows.size:  # The points coincide.
        return [rows]
    return [part for group in groups for part in _split(points, group, density, rng)]


def _segment(prepared: Eigenmaps, k: int) -> np.ndarray:
    shape, embedding, coarse, seed = prepared
    points, rng = embedding.reshape(coarse.size, -1), np.random.default_rng(seed)
    if k <= coarse.max():  # Too few to keep the coarse segments, so cut K ways in K eigenvectors.
        points, coarse = points * (np.arange(points.shape[1]) < k), np.zeros_like(coarse)
    segments = _groups(np.arange(coarse.size), coarse)
    parts = [part for rows in segments for part in _split(points, rows, k / coarse.size, rng)]
    labels = np.empty(embedding.shape[:2], np.int32)
    labels.put(np.concatenate(parts), np.repeat(np.arange(len(parts)), [part.size for part in parts]))
    labels, sizes = components(labels)
    sums = np.column_stack([_sums_by_label(labels, sizes.size, points), sizes])
    area = labels.size / k
    labels = merge_by_mean(labels, sums, min(_FRAGMENT_SIDES * math.sqrt(area), area / 2), diagonal=False)
    return labels.take(cell_labels(shape, *embedding.shape[:2]))


METHOD = Method(
    title="Normalised cuts",
    prepare=_prepare,
    segment=_segment,
    parameters={
        "edges": EdgeSource("se", "The contour map, which is the method's only input."),
        "sigma": Parameter(
            0.07,
            "A contour of strength P lowers an affinity by exp(−P / 4σ²). Higher is more regular.",
            minimum=1e-6,
            shared=True,
        ),
        "vectors": Parameter(
            40, "The number of eigenvectors and coarse segments.", minimum=2, maximum=200, shared=True
        ),
        "nodes": Parameter(
            10_000,
            "The pixels sampled for the eigenproblem. Mori takes a fifth, which is 31 000 on BSDS500.",
            minimum=1000,
            maximum=50_000,
            shared=True,
        ),
        "seed": Parameter(0, "Seeds the sampling and k-means.", shared=True),
    },
    regularity=Regularity("sigma", 0.5),
    differences="Contours are the ridges of the structured-edge map, made 4-connected but not dilated, in "
    "place of Pb; σ was chosen for them on the BSDS500 validation split. The graph's nodes are a stratified "
    "sample of fixed size, its radius is √N / 40, and its diagonal holds only the constant 0.005. The "
    "median filter is separable. The rotation and the k-means centres are fitted on samples, a segment with "
    "over 32 parts is split in several levels, and fragments join the neighbour with the nearest mean. An "
    "image above 250 000 pixels is cut at that size and its labels are enlarged, so its boundaries are "
    "stepped.",
    version=2,
)
