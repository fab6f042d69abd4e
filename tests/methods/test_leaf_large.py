import os
import subprocess
import sys

import numpy as np
import pytest
from skimage.measure import label as components

import superbench
from superbench.edges import leaf_large


@pytest.mark.parametrize("k", [7, 1500])
def test_there_are_exactly_k_connected_superpixels(photo, k):
    noisy = np.random.default_rng(0).normal(photo, 50).clip(0, 255).astype(np.uint8)
    for image in (photo, photo[..., 1], noisy):
        labels = superbench.segment(image, "leaf-large", k=k)
        assert labels.max() + 1 == components(labels + 1, connectivity=1).max() == k


def test_it_is_more_accurate_than_leaf_and_as_compact(bsds500):
    def means(method):
        rows = [
            superbench.evaluate(superbench.segment(bsds500.image(name), method, k=400), bsds500.truths(name))
            for name in bsds500.ids("val")[1::20]
        ]
        return {metric: np.mean([row[metric] for row in rows]) for metric in rows[0]}

    large, small = means("leaf-large"), means("leaf")
    assert large["UE"] < 0.95 * small["UE"]
    assert large["BR"] > small["BR"] and large["CO"] > small["CO"]


def test_avfs_takes_its_edges(photo):
    with_edges, without = (
        superbench.segment(photo, "avfs", k=50, edges=name) for name in ("leaf-large", "none")
    )
    assert (with_edges != without).any()


def run_python(program, **variables):
    command = [sys.executable, "-c", f"import sys, superbench; {program}"]
    return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)


def test_it_needs_no_pytorch():
    leaf_large.fetch()
    result = run_python("superbench.segment([[0, 9]], 'leaf-large', k=2); assert 'torch' not in sys.modules")
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("call", ["'leaf-large'", "'avfs', edges='leaf-large'"])
def test_offline_without_the_trunk_the_error_names_the_way_out(call, tmp_path):
    result = run_python(f"superbench.segment([[0, 9]], {call}, k=2)", SUPERBENCH_DATA=str(tmp_path))
    assert "superbench data add sam2-trunk" in result.stderr
