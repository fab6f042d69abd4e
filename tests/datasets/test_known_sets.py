import numpy as np
import pytest

import superbench
from superbench.datasets import open_dataset
from superbench.datasets.cache import cached
from superbench.datasets.catalogue import find_definition
from superbench.errors import InputError


def test_sample_is_hard_enough_to_rank_methods():
    sample = open_dataset("sample")
    assert {sample.shape(key) for key in sample.ids()} == {(240, 320), (320, 240)}
    recall = {
        method: np.mean(
            [
                superbench.evaluate(superbench.segment(sample.image(key), method), sample.truths(key))["BR"]
                for key in sample.ids()
            ]
        )
        for method in ("grid", "slic")
    }
    assert recall["grid"] + 0.2 < recall["slic"] < 0.95
    with pytest.raises(InputError, match="no UCMs"):
        sample.require_ucm(sample.ids())


def test_bsds500(bsds500):
    assert [len(bsds500.ids(split)) for split in ("train", "val", "test", "all")] == [200, 100, 200, 500]
    assert sum(map(bsds500.annotators, bsds500.ids("test"))) == 1063
    assert bsds500.image("100007").shape == (321, 481, 3)
    assert [truth.shape for truth in bsds500.truths("100007")] == [(321, 481)] * 5


def test_ucms_cover_the_test_split_only(bsds500):
    if not cached(find_definition("bsds500-ucm")).exists():
        pytest.skip("needs the UCMs: run `superbench data fetch bsds500-ucm`")
    bsds500.require_ucm(bsds500.ids("test"))
    ucm = bsds500.ucm("100007")
    assert ucm.shape == (643, 963) and ucm.dtype == np.float32
    assert not ucm[1::2, 1::2].any() and 0.5 < ucm.max() <= 1
    with pytest.raises(InputError, match="val split"):
        bsds500.require_ucm(bsds500.ids("val"))


def test_sbd(sbd):
    ids = sbd.ids("test")
    assert len(ids) == 715 and ids[0] == "0000047" and len(set(map(sbd.shape, ids))) == 51
    assert [truth.shape for truth in sbd.truths(ids[0])] == [sbd.image(ids[0]).shape[:2]]


def test_ecssd_names_the_images_that_bsds500_has_too():
    if not cached(find_definition("ecssd")).exists():
        pytest.skip("needs ECSSD: run `superbench data fetch ecssd`")
    ecssd = open_dataset("ecssd")
    origins = [ecssd.origin_of(key) for key in ecssd.ids()]
    assert (origins.count(("bsds500", "train")), origins.count(("ecssd", "all"))) == (74, 926)
    assert np.unique(ecssd.truths("0001")).tolist() == [0, 255] and ecssd.location is None
