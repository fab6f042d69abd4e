import numpy as np
import pytest
from methods.test_masking import MASKS, assert_fits

import superbench
from superbench.methods import METHODS


@pytest.mark.parametrize("method", METHODS)
def test_k_connected_superpixels_that_ignore_the_outside(photo, method):
    for name in ("corners", "small", "row"):
        labels = superbench.segment(photo, method, 20, mask=MASKS[name])
        assert_fits(labels, MASKS[name], 20)
        other = np.ma.MaskedArray(
            photo ^ ~MASKS[name][..., None] * np.uint8(99), np.dstack([~MASKS[name]] * 3)
        )
        np.testing.assert_array_equal(superbench.segment(other, method, 20), labels)


@pytest.mark.parametrize("name", ["disc", "blobs", "diagonal"])
def test_memberships_follow_the_masked_labels(photo, name):
    mask = MASKS[name]
    labels = superbench.segment(photo, k=40, mask=mask, edges="prewitt")
    fuzzy = superbench.memberships(photo, k=40, mask=mask, edges="prewitt").toarray()
    assert fuzzy.shape == (mask.size, labels.max() + 1) and fuzzy.dtype == np.float32
    np.testing.assert_allclose(fuzzy.sum(axis=1), mask.ravel(), atol=1e-4)
    assert (fuzzy.argmax(axis=1) == labels.ravel())[mask.ravel()].mean() > 0.95
