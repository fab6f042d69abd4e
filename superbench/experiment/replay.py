"""Finds the images and label maps behind stored rows, for the pictures of `superbench report`."""

import json
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from superbench.analysis.selection import Run
from superbench.datasets import Dataset, open_dataset
from superbench.errors import InputError
from superbench.files.labels import read_labels
from superbench.methods import METHODS
from superbench.metrics.scoring import evaluate
from superbench.sweep.degradations import degrade
from superbench.sweep.resuming import label_file
from superbench.sweep.segmenters.base import Scene
from superbench.sweep.segmenters.builtin import BuiltIn
from superbench.sweep.stopwatch import Stopwatch

# Another machine's rounding moves a few boundaries. More than this in contour density is another result.
_SAME_DENSITY = 0.005


class StoredOriginals:
    """The gallery's `Originals`. It downloads nothing, and never runs a user's code."""

    def __init__(self, folders: list[Path], runs: list[Run]) -> None:
        self._folders = folders
        self._sources = [run.get("sources", {}) for run in reversed(runs)]
        self._open = cache(lambda source: open_dataset(source, fetch=False))

    def image(self, row: pd.Series) -> np.ndarray:
        return degrade(self._dataset(row).image(row["image"]), row["image"], row["degradation"], row["level"])

    def truths(self, row: pd.Series) -> list[np.ndarray]:
        return self._dataset(row).truths(row["image"])

    def labels(self, row: pd.Series) -> np.ndarray:
        planned = {str(name): None if pd.isna(value) else value for name, value in row.items()}
        for folder in self._folders:
            if (file := label_file(folder, planned)).is_file():
                return read_labels(file)
        if row["method"] not in METHODS or pd.isna(row["seconds"]):
            raise InputError(f"{row['method']} has no label maps here; --save-labels keeps them.")
        return self._segment_again(row)

    def _dataset(self, row: pd.Series) -> Dataset:
        name, image = row["dataset"], row["image"]
        for source in dict.fromkeys([*(sources[name] for sources in self._sources if name in sources), name]):
            with suppress(InputError):
                dataset = self._open(source)
                if image in dataset.ids("all") and dataset.digest(image) == row["image_digest"]:
                    return dataset
        raise InputError(f"the images of {name} are not on this machine as they were scored.")

    def _segment_again(self, row: pd.Series) -> np.ndarray:
        method = BuiltIn(row["method"])
        # The stored settings already have M applied.
        setting = method.variant(None, json.loads(row["settings"])).setting
        scene = Scene(self.image(row), self._dataset(row), row["image"])
        segment = method.start(scene, setting.shared, Stopwatch(np.inf, exact=False))
        labels, _ = segment(int(row["k"]), setting)
        if abs(evaluate(labels)["CD"] - row["CD"]) > _SAME_DENSITY:
            raise InputError(f"{row['method']} no longer gives the label maps that were scored.")
        return labels
