import numpy as np
import pytest
from skimage.segmentation import felzenszwalb, quickshift, slic

from superbench import segment
from superbench.kernels.renumber import renumber
from superbench.methods import fh, get_method


def test_slic_is_the_library_call_with_m_on_squared_distance(photo):
    expected = slic(photo, 100, compactness=20, start_label=0)
    assert np.array_equal(segment(photo, "skimage-slic", k=100, m=4), expected)


def test_slico_is_the_library_call(photo):
    expected = slic(photo, 100, slic_zero=True, start_label=0)
    assert np.array_equal(segment(photo, "skimage-slico", k=100), expected)


@pytest.mark.parametrize("method", ["grid", "skimage-watershed"])
def test_a_regular_grid_of_seeds_gives_k(photo, method):
    assert segment(photo, method, k=108).max() + 1 == 108


@pytest.mark.parametrize("k", [40, 150])
def test_cutting_the_quickshift_tree_equals_a_run_that_gives_k(photo, k):
    image = photo[:70, :90].copy()
    method = get_method("skimage-quickshift")
    setting = method.configure(kernel_size=3)
    tree = method.prepare(image, **setting.shared)
    max_dist = method.calibrate(tree, k)
    labels = renumber(method.segment(tree, max_dist))[0]
    assert labels.max() + 1 == k
    assert np.array_equal(labels, renumber(quickshift(image, 0.5, 3, max_dist))[0])


@pytest.mark.parametrize("k", [50, 150, 400])
def test_fh_reaches_k_in_a_few_runs(photo, k, monkeypatch):
    runs = []

    def counted(*arguments, **options):
        runs.append(arguments)
        return felzenszwalb(*arguments, **options)

    monkeypatch.setattr(fh, "felzenszwalb", counted)
    assert segment(photo, "fh", k=k).max() + 1 == pytest.approx(k, rel=fh.TOLERANCE)
    assert len(runs) <= 6


def test_quickshift_takes_its_highest_seed(photo):
    assert segment(photo[:30, :30], "skimage-quickshift", k=9, seed=2**32 - 1).max() + 1 == 9
