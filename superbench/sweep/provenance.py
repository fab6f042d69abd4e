"""The record of a run: what was asked, with which software, on what machine."""

import platform
import re
import shlex
import sys
from importlib.metadata import version
from pathlib import Path
from typing import Any

from llvmlite.binding import get_host_cpu_name

from superbench import __version__
from superbench.kernels.threads import usable_cores
from superbench.sweep.digests import LIBRARIES
from superbench.sweep.tasks import Task


def run_record(
    tasks: list[Task], document: dict[str, Any], jobs: int, scheduler: str | None
) -> dict[str, Any]:
    """Everything but the id and the times, which the store adds."""
    planned: dict[str, set[str]] = {}
    sources = {}
    for task in tasks:
        name = task.trials[0].rows[0]["dataset"]
        planned.setdefault(name, set()).add(task.image_id)
        sources[name] = task.source
    command = shlex.join(["superbench", *sys.argv[1:]])
    return {
        # The scheduler's address is left out, as it names a host.
        "command": command.replace(scheduler, "ADDRESS") if scheduler else command,
        "experiment": {key: value for key, value in document.items() if "scheduler" not in key.lower()},
        "versions": {"superbench": __version__, "python": platform.python_version()}
        | {library: version(library) for library in LIBRARIES},
        "hardware": {
            "cpu": "those of a Dask cluster" if scheduler else _processor(),
            "cores": jobs if scheduler else usable_cores(),
            "system": f"{platform.system()} {platform.machine()}",
        },
        "jobs": jobs,
        "planned": {name: sorted(ids) for name, ids in planned.items()},
        "sources": sources,
    }


def _processor() -> str:
    details = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", details.read_text()) if details.exists() else None
    return model[1] if model else get_host_cpu_name()
