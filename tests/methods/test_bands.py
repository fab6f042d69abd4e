import numpy as np
import pytest

import superbench
from superbench.errors import InputError
from superbench.files.pixels import Image
from superbench.methods import METHODS, get_method

ANY_BANDS = ["avfs", "etps", "leaf", "skimage-slic"]
Y, X = np.indices((60, 80))
DISC = np.hypot(Y - 27, X - 43) < 19


def labels_of(name, bands, k=30):
    """The preview is blank, so that only the bands can show the disc."""
    method = get_method(name)
    setting = method.configure()
    prepared = method.start(Image(np.zeros((*DISC.shape, 3), np.uint8), bands.astype(np.float32)), setting)
    return method.labels(prepared, method.size_for(prepared, k, setting), setting)


@pytest.mark.parametrize("name", ANY_BANDS)
@pytest.mark.parametrize("count", [2, 4, 13, 200])
def test_an_object_in_the_last_bands_is_found(name, count):
    bands = np.random.default_rng(0).normal(0.1, 0.005, (count, *DISC.shape))
    bands[-1 - count // 10 :] += 0.8 * DISC
    assert superbench.evaluate(labels_of(name, bands), DISC)["ASA"] > 0.99


@pytest.mark.parametrize("name", ANY_BANDS)
def test_m_means_the_same_for_any_number_of_bands(name, photo):
    bands = photo[:60, :80, :2].transpose(2, 0, 1) / 255
    few, many = (superbench.evaluate(labels_of(name, bands.repeat(n, axis=0)))["CO"] for n in (1, 20))
    assert few == pytest.approx(many, abs=0.02)


@pytest.mark.parametrize("name", [name for name in METHODS if get_method(name).accepts == "rgb"])
def test_other_methods_refuse_and_name_the_remedy(name):
    with pytest.raises(InputError, match=r"has 4 bands.*--bands"):
        labels_of(name, np.zeros((4, *DISC.shape)))
