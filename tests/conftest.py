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
