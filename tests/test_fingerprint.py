import shutil
import subprocess
import sys
from pathlib import Path

import superbench


def digests(root):
    code = "from superbench.fingerprint import module_digest as d; import sys; print(*map(d, sys.argv[1:]))"
    modules = ["superbench.methods.avfs", "superbench.methods.slic", "superbench.edges.se"]
    output = subprocess.check_output([sys.executable, "-c", code, *modules], cwd=root, text=True)
    return dict(zip(("avfs", "slic", "se"), output.split(), strict=True))


def test_a_change_reaches_exactly_the_modules_that_use_it(tmp_path):
    package = shutil.copytree(Path(superbench.__file__).parent, tmp_path / "superbench")
    before = digests(tmp_path)
    for file, affected in (("methods/avfs/total_variation.py", "avfs"), ("edges/se.npz", "se")):
        with (package / file).open("ab") as stream:
            stream.write(b"# changed\n")
        after = digests(tmp_path)
        assert {name for name in before if before[name] != after[name]} == {affected}
        before = after
