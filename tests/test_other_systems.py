import os
import subprocess
import sys

import pytest


def python(*arguments, **environment):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("ORT_", "XDG_"))}
    return subprocess.run(
        [sys.executable, *arguments], env=inherited | environment, capture_output=True, check=True
    )


def test_leaf_writes_nothing_into_the_home_folder(tmp_path):
    from superbench.kernels.cache import cache_root

    code = "import numpy, superbench; print(superbench.segment(numpy.eye(40), 'leaf', k=4).max())"
    home = dict.fromkeys(["HOME", "USERPROFILE", "LOCALAPPDATA"], str(tmp_path))
    # Telemetry is often held back under CI, which would hide a leak.
    outside_ci = dict.fromkeys(["CI", "GITHUB_ACTIONS"], "")
    done = python("-c", code, NUMBA_CACHE_DIR=str(cache_root()), **home, **outside_ci)
    assert int(done.stdout) == 3
    assert list(tmp_path.rglob("*")) == []


@pytest.mark.parametrize("command", ["methods", "methods avfs", "data list", "table avfs-paper --k 400"])
def test_commands_print_into_a_windows_pipe(command):
    printed = python("-m", "superbench", *command.split(), PYTHONIOENCODING="cp1252").stdout
    assert printed == python("-m", "superbench", *command.split(), PYTHONIOENCODING="utf-8").stdout != b""
