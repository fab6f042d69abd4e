from pathlib import Path

import numpy as np

from superbench.datasets import open_dataset
from superbench.datasets.cache import cached
from superbench.datasets.catalogue import find_definition

RELEASED = Path(__file__).parent.parent / "released"


def test_a_released_cache_opens_whole(monkeypatch):
    monkeypatch.setenv("SUPERBENCH_DATA", str(RELEASED / "cache"))
    monkeypatch.setenv("SUPERBENCH_DATASETS", str(RELEASED / "datasets.toml"))
    beach, sample = open_dataset("beach", fetch=False), open_dataset("sample")
    assert cached(find_definition("beach")).is_intact()
    assert beach.ids() == ["beach"] and beach.shape("beach") == (240, 320)
    assert beach.digest("beach") == sample.digest("beach") == "bd02aad8765ce39a"
    np.testing.assert_array_equal(beach.image("beach"), sample.image("beach"))
    np.testing.assert_array_equal(beach.truths("beach"), sample.truths("beach"))


def test_built_in_sets_keep_their_places_in_the_cache():
    places = [cached(find_definition(name)).folder.name for name in ("bsds500", "bsds500-ucm", "sbd")]
    assert places == ["bsds500-25632d04", "bsds500-ucm-10b37d5f", "sbd-bc57e33b"]
