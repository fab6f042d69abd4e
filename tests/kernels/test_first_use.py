import os
import subprocess
import sys

PROGRAM = """
import hashlib, numpy as np
from superbench.methods.fuzzy_slic.fuzzy_means import move_centres

random = np.random.default_rng(0)
lab, centres = 50 * random.random((3, 50, 64), np.float32), 50 * random.random((200, 5), np.float32)
move_centres(0, len(centres), lab, centres, 10, np.float32(0.3), np.ones_like(lab[0]))
print(hashlib.sha256(centres).hexdigest())
"""


def test_a_kernel_rounds_alike_when_just_compiled_and_when_loaded(tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    compiled, loaded = (
        subprocess.run([sys.executable, "-c", PROGRAM], env=environment, capture_output=True, check=True)
        for _ in range(2)
    )
    assert compiled.stdout == loaded.stdout
