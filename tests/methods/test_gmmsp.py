import numpy as np
import pytest
from scipy.linalg import block_diag
from scipy.special import softmax
from scipy.stats import multivariate_normal

from superbench.kernels.colour import lab_planes
from superbench.kernels.connectivity import components
from superbench.kernels.renumber import renumber
from superbench.methods.gmmsp import METHOD, fit
from superbench.methods.shared.seeds import cell_labels, centred_seeds, grid_shape


def floored(block, floor):
    values, vectors = np.linalg.eigh(block)
    return vectors * np.maximum(values, floor) @ vectors.T


def slow_fit(lab, k, eps_c, eps_s, iterations):
    shape = np.array(lab.shape[1:])
    features = np.dstack([*lab, *np.indices(shape)]).astype(float)
    counts = grid_shape(lab.shape[1:], k)
    cells = np.indices(counts).reshape(2, -1).T
    own_cell = cells[cell_labels(shape, *counts)]
    allowed = (abs(own_cell - cells[:, None, None]) <= 1).all(axis=-1)
    means = features[*centred_seeds(shape, *counts).T]
    covariances = [np.diag([64, 64, 64, *(shape / counts) ** 2])] * len(cells)
    for _ in range(iterations):
        logs = [multivariate_normal(*pair).logpdf(features) for pair in zip(means, covariances, strict=True)]
        shares = softmax(np.where(allowed, logs, -np.inf), axis=0)
        for k in np.flatnonzero(shares.sum(axis=(1, 2)) > 1):
            means[k] = np.tensordot(shares[k], features) / shares[k].sum()
            full = np.cov(features.reshape(-1, 5).T, aweights=shares[k].ravel(), ddof=0)
            colour = floored(full[:1, :1], eps_c), floored(full[1:3, 1:3], eps_c)
            covariances[k] = block_diag(*colour, floored(full[3:, 3:], eps_s))
    return shares.argmax(axis=0)


@pytest.mark.parametrize(("k", "eps_c", "eps_s"), [(35, 8.0, 2.0), (12, 1.0, 20.0), (6, 128.0, 2.0)])
def test_em_follows_the_formulas(photo, k, eps_c, eps_s):
    lab = lab_planes(photo[30:75, 40:103].copy())
    labels = fit(lab, k, eps_c, eps_s, 8.0, 6)
    assert np.mean(labels == slow_fit(lab, k, eps_c, eps_s, 6)) > 0.999


def test_superpixels_are_connected_and_at_least_a_quarter_of_a_cell(photo):
    labels = renumber(METHOD.segment(METHOD.prepare(photo), 192, **METHOD.configure(eps_c=8).own))[0]
    sizes = components(labels, diagonal=True)[1]
    assert len(sizes) == labels.max() + 1
    assert sizes.min() >= 10 * 10 // 4
