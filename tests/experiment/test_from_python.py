import subprocess
import sys
from functools import partial

import numpy as np
import pytest

import superbench

run = partial(superbench.run, dataset="scenes", k=np.array([4, 6]), out="out", jobs=1)


def stripes(count):
    def segment(image, k, factor=1):
        return np.indices(image.shape[:2])[1] * count * factor // image.shape[1]

    return segment


def test_it_gives_the_rows_of_the_command(cli):
    frame = run(methods=["grid", "slic:compactness=5"], protocol=("avfs", "pfs"))
    cli(
        "run --dataset scenes --method grid --method slic:compactness=5 --k 4,6 --protocol avfs,pfs --out cli"
    )
    columns = ["method", "params", "k", "image", "ASA", "CO"]
    assert len(frame) == 24 and frame[columns].equals(superbench.load_results("cli")[columns])


def test_a_closure_is_run_resumed_and_replaced(capfd):
    assert set(run(methods=stripes(2))["n"]) == {2}
    run(methods=stripes(2))
    assert "0 of 6 rows" in capfd.readouterr().err
    frame = run(methods={"method": stripes(3), "factor": [1, 2]})
    assert set(frame["n"]) == {3, 6} and set(frame["method"]) == {"segment"}


def test_a_script_needs_no_main_guard(tmp_path):
    (tmp_path / "script.py").write_text(
        "import numpy, superbench\n"
        "def mine(image, k): return numpy.indices(image.shape[:2])[0]\n"
        "print(superbench.run('scenes', [mine], 4, limit=1)['n'][0])"
    )
    assert subprocess.check_output([sys.executable, "script.py"]).strip() == b"30.0"


def test_a_mistake_raises():
    with pytest.raises(ValueError, match="unknown key 'limt'"):
        run(methods="grid", limt=1)


def test_work_in_a_new_folder_does_not_wait_for_pandas():
    script = """
import inspect, sys, superbench
from superbench.experiment import running

def stop(*_):
    sys.exit("pandas" in sys.modules)

running.RunWriter = stop
inspect.signature(superbench.run)
superbench.run("scenes", "grid", 4, jobs=1)
sys.exit("it never came to saving")
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
