"""The networks of LEAF and LEAF-large."""

import numpy as np
import pytest

from superbench.edges import leaf, leaf_large
from superbench.kernels.colour import lab_planes

pytestmark = pytest.mark.parametrize("module", [leaf, leaf_large], ids=["leaf", "leaf-large"])


def test_the_shipped_weights_are_small(module):
    assert len(module.NETWORK.weights.read()) <= 2_000_000


@pytest.mark.parametrize("shape", [(1, 1), (1, 50), (50, 1), (33, 18)])
def test_any_size_gives_probabilities(module, shape):
    strength = module.detect(np.random.default_rng(0).integers(256, size=(*shape, 3), dtype=np.uint8))
    assert (strength.shape, strength.dtype) == (shape, np.float32)
    assert 0 <= strength.min() <= strength.max() <= 1


@pytest.mark.parametrize("position", [30, 31])
def test_a_step_is_found_in_its_place_and_nowhere_else(module, position):
    image = np.full((64, 64, 3), (40, 60, 90), np.uint8)
    image[:, position:] = (220, 180, 120)
    for strength in (module.detect(image), module.detect(image.swapaxes(0, 1).copy()).T):
        profile = strength[16:48].mean(axis=0)
        assert profile.argmax() in (position - 1, position)
        assert profile.max() > 0.4
        assert max(profile[:25].max(), profile[37:].max()) < 0.05


def test_the_embedding_separates_a_disc_from_its_ground(module):
    y, x = np.indices((75, 90))
    image = np.where((np.hypot(y - 37, x - 45) < 22)[..., None], (200, 60, 40), (60, 120, 70))
    image = image.astype(np.uint8)
    embedding = module.predict(lab_planes(image) if module is leaf else image)[1]
    assert embedding.shape[1:] == (75, 90)

    def together(first, second):
        return np.exp(-np.square(embedding[:, 37, first] - embedding[:, 37, second]).sum())

    assert together(18, 28) < 0.3
    assert min(together(8, 18), together(35, 45)) > 0.7
