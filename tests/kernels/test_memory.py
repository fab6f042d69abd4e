import platform
import subprocess
import sys

import pytest

PROGRAM = """
import resource, numpy, superbench.kernels.jit

for _ in range(3):
    before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    planes = [numpy.ones(150_000, "f") for _ in range(20)]
    del planes
print(resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before)
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="other allocators have other rules")
def test_freed_planes_are_used_again_without_page_faults():
    faults = int(subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, check=True).stdout)
    assert faults < 300  # The planes fill 3000 pages.
