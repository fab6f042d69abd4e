import pytest
from report_rows import superbench

OWN_METHOD = """
import numpy as np

def segment(image, k):
    rows, columns = np.indices(image.shape[:2]) // int((image[..., 0].size / k) ** 0.5 + 1)
    return rows * 1000 + columns
"""


@pytest.fixture(scope="session")
def real(tmp_path_factory):
    """Results of a built-in method and of two users' functions, one of them with saved label maps."""
    folder = tmp_path_factory.mktemp("real")
    for name in ("kept.py", "lost.py"):
        (folder / name).write_text(OWN_METHOD)
    run = ["run", "--out", folder / "results", "--k", 100, "--m", 4, "--limit", 3, "--jobs", 1]
    assert superbench(*run, "--method", "slic", "--method", f"{folder}/lost.py:segment").exit_code == 0
    assert superbench(*run, "--method", f"{folder}/kept.py:segment", "--save-labels").exit_code == 0
    return folder / "results"
