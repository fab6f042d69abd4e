import errno
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import psutil
import pytest

from superbench.store import load_results, writing

FAULTY = """
import ctypes

def segment(image, k):
    if os.path.exists("broken"):
        if k == 2:
            raise RuntimeError("no luck")
        if k == 3:
            ctypes.string_at(0)
        if k == 4:
            ctypes.PyDLL(None).sleep(100)  # Holds the GIL.
        if k == 5:
            return stripes(image, k).T
        if k == 6:
            os._exit(0)
    return stripes(image, k)
"""
CAUSES = {
    2: "RuntimeError: no luck (mine.py",
    3: "signal 11",
    4: "time limit of 1 s",
    5: "shape",
    6: "status 0",
}

# While the file `hold` exists, K = 9 reports its process and waits.
HELD = """
def segment(image, k):
    while k == 9 and os.path.exists("hold"):
        open(f"held-{os.getpid()}", "w").close()
        time.sleep(0.05)
    return stripes(image, k)
"""
PATIENCE = 300  # Seconds.
SWEEP = "--method mine.py:segment --method slic --k 4,9,12 --degrade gaussian=0.1"


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return result


def held():
    return [int(path.name[5:]) for path in Path().glob("held-*")]


def has_ended(pid):
    return all(
        one.info["status"] == psutil.STATUS_ZOMBIE
        for one in psutil.process_iter(["status"])
        if one.pid == pid
    )


@contextmanager
def background(module, arguments, **options):
    with subprocess.Popen([sys.executable, "-m", module, *arguments.split()], **options) as process:
        try:
            yield process
        finally:
            process.kill()


def start_sweep(options):
    return background(
        "superbench",
        f"run --dataset scenes --out out {SWEEP} {options}",
        stdout=subprocess.DEVNULL,
        # Tests that a script starts in the background inherit an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


def assert_equals_a_plain_run(run):
    assert run(f"{SWEEP} --out plain").status == 0
    ours, plain = (
        load_results(name).drop(columns=["seconds", "cpu_seconds", "run", "source"])
        for name in ("out", "plain")
    )
    assert len(plain) == 36
    pd.testing.assert_frame_equal(ours, plain, check_exact=True)


def assert_each_fault_costs_one_row(run, write_method, options=""):
    write_method(FAULTY)
    Path("broken").touch()
    options += " --method mine.py:segment --k 1:7:1 --limit 1 --timeout 1 --out faulty"
    assert run(options).status == 1
    errors = load_results("faulty").query("status == 'error'").set_index("k")["error"]
    assert list(errors.index) == list(CAUSES)
    assert all(cause in errors[k] for k, cause in CAUSES.items()), errors
    Path("broken").unlink()
    outcome = run(options)
    assert outcome.status == 0 and "5 of 7 rows" in outcome.err


def test_a_method_that_raises_crashes_or_hangs_costs_one_row_until_the_next_run(run, write_method):
    assert_each_fault_costs_one_row(run, write_method)


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGKILL, -9), (signal.SIGINT, 130)])
def test_a_stopped_sweep_keeps_its_rows_leaves_no_process_and_resumes_exactly(
    run, write_method, stop, status
):
    write_method(HELD)
    Path("hold").touch()
    with start_sweep("--jobs 2") as sweep:
        wait_for(lambda: len(held()) == 2 and len(load_results("out")) >= 2)
        sweep.send_signal(stop)
        assert sweep.wait(PATIENCE) == status
    wait_for(lambda: all(map(has_ended, held())))
    kept = load_results("out")
    assert 2 <= len(kept) < 36 and (kept["status"] == "ok").all()
    Path("hold").unlink()
    assert f"{36 - len(kept)} of 36 rows" in run(f"{SWEEP} --jobs 2").err
    assert_equals_a_plain_run(run)


def test_a_killed_worker_and_a_second_run_on_the_folder_lose_nothing(run, write_method):
    write_method(HELD)
    Path("hold").touch()
    with start_sweep("--jobs 1") as sweep:
        os.kill(wait_for(held)[0], signal.SIGKILL)
        assert run(SWEEP.replace("4,9,12", "4,12")).status == 0
        Path("hold").unlink()
        assert sweep.wait(PATIENCE) == 0
    assert_equals_a_plain_run(run)


def test_a_full_disk_stops_the_run_and_corrupts_nothing(run, write_method, monkeypatch):
    append = writing.append_to_journal

    def append_until_full(path, rows):
        append(path, rows)
        if path.stat().st_size > 5000:
            os.truncate(path, 5000)
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    write_method(HELD)
    with monkeypatch.context() as patch:
        patch.setattr(writing, "append_to_journal", append_until_full)
        outcome = run(SWEEP)
    assert outcome.status == 2 and "No space left" in outcome.err and "Finished rows are kept" in outcome.err
    assert 0 < len(load_results("out")) < 36
    assert run(SWEEP).status == 0
    assert_equals_a_plain_run(run)


@pytest.fixture
def cluster():
    """A scheduler's address and its two worker processes, all on loopback."""
    distributed = pytest.importorskip("distributed")
    quiet = {"stderr": subprocess.DEVNULL}
    scheduler = distributed.LocalCluster(
        n_workers=0, host="127.0.0.1", protocol="tcp", dashboard_address="127.0.0.1:0"
    )
    address = scheduler.scheduler_address
    options = (
        f"{address} --host 127.0.0.1 --nthreads 1 --no-nanny --no-dashboard --dashboard-address 127.0.0.1:0"
    )
    with (
        scheduler,
        background("distributed.cli.dask_worker", options, **quiet) as first,
        background("distributed.cli.dask_worker", options, **quiet) as second,
    ):
        scheduler.wait_for_workers(2, timeout=PATIENCE)
        yield address, (first, second)


def test_a_sweep_on_dask_with_a_worker_killed_is_exact(run, write_method, cluster):
    address, (victim, _) = cluster
    write_method(HELD)
    Path("hold").touch()
    with start_sweep(f"--scheduler {address}") as sweep:
        wait_for(lambda: any(psutil.Process(pid).ppid() == victim.pid for pid in held()))
        victim.kill()
        Path("hold").unlink()
        assert sweep.wait(PATIENCE) == 0
    wait_for(lambda: all(map(has_ended, held())))
    assert_equals_a_plain_run(run)


def test_faults_end_on_dask_and_unfit_workers_are_named_first(run, write_method, cluster, monkeypatch):
    address, _ = cluster
    assert_each_fault_costs_one_row(run, write_method, f"--scheduler {address}")
    monkeypatch.setenv("ONLY_HERE", "1")
    write_method("os.environ['ONLY_HERE']")
    outcome = run(f"--method mine.py:stripes --k 4 --scheduler {address}")
    assert outcome.status == 2 and outcome.err.count("KeyError: 'ONLY_HERE'") == 2
    assert not Path("out").exists()
