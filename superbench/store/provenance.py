"""The record of a run: what was asked, with which software, on what machine."""

import json
import platform
import shlex
import subprocess
import sys
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, distribution, version
from pathlib import Path
from typing import Any

from llvmlite.binding import get_host_cpu_name

from superbench import __version__
from superbench.kernels.threads import usable_cores
from superbench.store.schema import Record

# Those whose releases can change labels.
_LIBRARIES = ("numpy", "numba", "scipy", "scikit-image", "onnxruntime")


def run_record(document: dict[str, Any], jobs: int = 1, scheduler: str | None = None) -> Record:
    """The command, the experiment file, the software and the hardware."""
    command = shlex.join(["superbench", *sys.argv[1:]])
    if Path(sys.argv[0]).stem != "superbench" and Path(sys.argv[0]).parent.name != "superbench":
        command = "superbench.run(...)"  # Another program's arguments are not ours to record.
    return {
        # The scheduler's address is left out, as it names a host.
        "command": command.replace(scheduler, "ADDRESS") if scheduler else command,
        "experiment": {key: value for key, value in document.items() if "scheduler" not in key.lower()},
        "versions": {"superbench": __version__, "python": platform.python_version(), **_commit()}
        | {library: version(library) for library in _LIBRARIES},
        "hardware": {
            "cpu": "those of a Dask cluster" if scheduler else get_host_cpu_name(),
            "cores": jobs if scheduler else usable_cores(),
            "system": f"{platform.system()} {platform.machine()}",
        },
        "jobs": jobs,
    }


def _commit() -> dict[str, str]:
    """That of a clone, or of an installation from a git URL."""
    root = Path(__file__).parents[2]
    with suppress(OSError, subprocess.SubprocessError, PackageNotFoundError, KeyError):
        if (root / ".git").exists():
            git = ["git", "-C", str(root), "describe", "--always", "--dirty", "--exclude=*"]
            return {"commit": subprocess.check_output(git, text=True, stderr=subprocess.DEVNULL).strip()}
        origin = json.loads(distribution("superbench").read_text("direct_url.json") or "{}")
        return {"commit": origin["vcs_info"]["commit_id"]}
    return {}
