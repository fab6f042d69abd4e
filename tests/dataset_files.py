"""Small scenes, saved as people's data sets hold them."""

import re
from pathlib import Path

import numpy as np
from PIL import Image

from superbench.files.labels import write_labels

ROWS, COLUMNS = np.indices((48, 64))
DISC = ((ROWS - 20) ** 2 + (COLUMNS - 25) ** 2 < 14**2).astype(np.uint8)
CLASSES = (DISC + 2 * (COLUMNS > 45)).astype(np.uint8)
FIELD = 255 * ((ROWS - 24) ** 2 + (COLUMNS - 32) ** 2 < 23**2).astype(np.uint8)
VOID = np.where(abs(np.hypot(ROWS - 20, COLUMNS - 25) - 14) < 1.5, 255, DISC).astype(np.uint8)
PALETTE = np.array([[0, 0, 0], [128, 0, 0], [0, 0, 128]], np.uint8)
PHOTO = (PALETTE[CLASSES] + np.random.default_rng(0).integers(40, 90, (48, 64, 3))).astype(np.uint8)


def save(names, pixels, **options):
    """Write the pixels under each of the names, which spaces separate."""
    for path in map(Path, names.split()):
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.suffix in (".npy", ".mat", ".csv"):
            write_labels(path, pixels)
        else:
            Image.fromarray(pixels).save(path, **options)


def entries(message):
    """The datasets.toml entries in a message."""
    return re.findall(r"^\[.*\]\n(?:.+\n?)+", str(message), re.MULTILINE)
