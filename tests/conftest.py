import os

import pytest

os.environ["SUPERBENCH_OFFLINE"] = "1"


def _installed(name):
    from superbench.datasets import open_dataset
    from superbench.errors import InputError

    try:
        return open_dataset(name)
    except InputError:
        pytest.skip(f"needs the data set {name}: run `superbench data fetch {name}`")


@pytest.fixture(scope="session", autouse=True)
def _skip_without_the_trunk():
    """Any test that comes to run leaf-large's network is skipped if its download is not in the cache."""
    from superbench.edges import leaf_large
    from superbench.errors import InputError
    from superbench.files.model_files import model_file

    def skip(folder):
        pytest.skip(f"needs SAM 2.1's weights: run `superbench data fetch {leaf_large.TRUNK}`")

    with pytest.MonkeyPatch.context() as patch:
        try:
            model_file(leaf_large.TRUNK, fetch=False)
        except InputError:
            patch.setattr(leaf_large, "_trunk_in", skip)
        yield


@pytest.fixture(scope="session")
def bsds500():
    return _installed("bsds500")


@pytest.fixture(scope="session")
def sbd():
    return _installed("sbd")


@pytest.fixture(scope="session")
def photo():
    """A small, non-square natural image."""
    from skimage import data

    return data.astronaut()[:240:2, 100:420:2].copy()
