"""Leading eigenvectors of a normalised affinity matrix, by Chebyshev-filtered subspace iteration.

The leading eigenvalues crowd near 1, where Lanczos solvers take long or fail to converge. This takes a
bounded time, and needs no gap between the wanted eigenvalues.
"""

import math

import numpy as np
from scipy.linalg import eigh
from scipy.sparse import csr_array

from superbench.kernels.jit import kernel
from superbench.kernels.simd import LANES, load, repeat, store
from superbench.kernels.threads import over_range

f32 = np.float32
u64 = np.uint64

_DENSE_SIZE = 300
_SPARE_VECTORS = 8
_GROUP = 3 * LANES
_ROUNDS = 12
_MAX_DEGREE = 40
_MAX_GROWTH = 1e3  # More in one round would leave the block too ill-conditioned for float32.
_RESIDUAL = 1e-3


@kernel
def _recur_rows(
    start: int,
    stop: int,
    row_starts: np.ndarray,
    columns: np.ndarray,
    entries: np.ndarray,
    scale: f32,
    shift: f32,
    block: np.ndarray,
    older: np.ndarray,
) -> None:
    width = block.shape[1]
    for row in range(start, stop):
        # Three sums at once hide the latency of each addition.
        for first in range(0, width, _GROUP):
            low = middle = high = repeat(0)
            for entry in range(row_starts[row], row_starts[row + 1]):
                at, weight = columns[u64(entry)] * width + first, entries[u64(entry)]
                low += weight * load(block, at)
                middle += weight * load(block, at + LANES)
                high += weight * load(block, at + 2 * LANES)
            at = row * width + first
            for product in (low, middle, high):
                store(older, at, scale * product - shift * load(block, at) - load(older, at))
                at += LANES


def _recur(matrix: csr_array, scale: float, shift: float, block: np.ndarray, older: np.ndarray) -> np.ndarray:
    """Overwrite `older` with (scale·A − shift)·block − older."""
    sparse = matrix.indptr, matrix.indices, matrix.data
    over_range(_recur_rows, len(block), *sparse, f32(scale), f32(shift), block, older)
    return older


def _filtered(matrix: csr_array, block: np.ndarray, cutoff: float) -> np.ndarray:
    """The block times a Chebyshev polynomial of A that stays within ±1 on [−1, cutoff] and grows above."""
    scale, shift = 2 / (cutoff + 1), (cutoff - 1) / (cutoff + 1)
    degree = min(int(math.acosh(_MAX_GROWTH) / math.acosh(scale - shift)), _MAX_DEGREE)
    older, block = block, _recur(matrix, scale, shift, block, np.zeros_like(block))
    for _ in range(degree - 1):
        older, block = block, _recur(matrix, 2 * scale, 2 * shift, block, older)
    return block


def leading_eigenvectors(matrix: csr_array, count: int, rng: np.random.Generator) -> np.ndarray:
    """Up to `count` orthonormal float32 columns, largest eigenvalue first. The spectrum must lie in ±1."""
    size, width = matrix.shape[0], math.ceil((count + _SPARE_VECTORS) / _GROUP) * _GROUP
    if size <= max(_DENSE_SIZE, 4 * width):
        return np.ascontiguousarray(eigh(matrix.toarray())[1][:, ::-1][:, :count])
    block, cutoff = rng.standard_normal((size, width), f32), 0.5
    for _ in range(_ROUNDS):
        block = _filtered(matrix, block, cutoff)
        # Rayleigh–Ritz. The products square the condition number, so they are in float64.
        product = _recur(matrix, 1, 0, block, np.zeros_like(block))
        basis = block.astype(float)
        values, mix = eigh(basis.T @ product, basis.T @ basis)
        values, mix = values[::-1].astype(f32), mix[:, ::-1].astype(f32)
        block, cutoff = block @ mix, min(max(float(values[-1]), 0), 0.999)
        residuals = product @ mix[:, :count] - block[:, :count] * values[:count]
        if np.linalg.norm(residuals, axis=0).max() < _RESIDUAL:
            break
    return np.ascontiguousarray(block[:, :count])
