"""Finds the images and label maps behind stored rows, or makes them again, for pictures."""

import math
import weakref
from contextlib import suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from superbench.datasets import Dataset, open_dataset
from superbench.errors import InputError
from superbench.execution.degradations import Degradation, degraded
from superbench.execution.performing import perform
from superbench.execution.sandbox import SETUP_SECONDS
from superbench.execution.segmenters.base import Segmenter
from superbench.execution.segmenters.builtin import BuiltIn
from superbench.execution.supervising import Supervisor
from superbench.execution.tasks import Purpose, Step, Task, ToMake
from superbench.experiment.entries import Entry
from superbench.experiment.rows import case_of, saved_labels, stored_rows
from superbench.files.documents import validated
from superbench.files.labels import read_labels
from superbench.methods import METHODS
from superbench.store.schema import IMPORTED, Record, Row

# Another machine's rounding moves a few boundaries. More than this in contour density is another result.
_SAME_DENSITY = 0.005


class StoredOriginals:
    """What rows were computed from. What is not at hand raises InputError, and nothing is downloaded.

    With `run_user_code`, a function that a results folder names is run again. A program never is, since a
    folder from someone else could name any command.
    """

    def __init__(self, folders: list[Path], runs: list[Record], run_user_code: bool = False) -> None:
        self._folders = {str(folder): folder.absolute() for folder in folders}
        self._runs = {run["id"]: run for run in runs}
        self._run_user_code = run_user_code
        self._supervisor = Supervisor(SETUP_SECONDS)
        weakref.finalize(self, self._supervisor.stop)
        self._open = cache(lambda source: open_dataset(source, fetch=False))
        self._function = cache(lambda text, folder, name: validated(Entry, text, Path(folder)).load(name)[0])

    def image(self, row: pd.Series) -> np.ndarray:
        """The RGB pixels that the method saw."""
        return degraded(
            self._dataset(row).load(row["image"]), row["image"], Degradation(row["degradation"], row["level"])
        ).rgb

    def truths(self, row: pd.Series) -> list[np.ndarray]:
        """The image's annotations."""
        return self._dataset(row).truths(row["image"])

    def labels(self, row: pd.Series) -> np.ndarray:
        """The label map that was scored."""
        (stored,) = stored_rows(row.to_frame().T)
        folder = self._folders.get(str(Path(stored.get("source", ""))))
        if folder and (saved := saved_labels(stored, folder)):
            return read_labels(saved.file)
        segmenter = self._segmenter(stored)
        with TemporaryDirectory() as scratch:
            case = case_of(stored, segmenter, self._dataset(row).source)
            file = Path(scratch, "labels.npy")
            task = Task((Step(case, ("avfs",), ToMake(file)),), Purpose.VERIFY)
            if isinstance(segmenter, BuiltIn):
                (outcome,) = perform(task, math.inf)
            else:
                (outcome,) = self._supervisor.outcomes(task)
            if outcome.error:
                raise InputError(f"{row['method']} failed: {outcome.error}")
            if abs(outcome.measured["avfs"]["CD"] - row["CD"]) > _SAME_DENSITY and not row["random"]:
                raise InputError(f"{row['method']} no longer gives the label maps that were scored.")
            return read_labels(file)

    def _segmenter(self, row: Row) -> Segmenter:
        name = row["method"].partition("@")[0]
        if name in METHODS and row["identity"] != IMPORTED:
            return BuiltIn.named(name)
        function = self._runs.get(row["run"], {}).get("functions", {}).get(name)
        if not (function and self._run_user_code):
            remedy = "it was imported" if row["identity"] == IMPORTED else "--save-labels keeps them"
            raise InputError(f"{row['method']} has no label maps here; {remedy}.")
        return self._function(*function, name)

    def _dataset(self, row: pd.Series) -> Dataset:
        name, image = row["dataset"], row["image"]
        recorded = (run.get("sources", {}).get(name, name) for run in reversed(self._runs.values()))
        for source in dict.fromkeys([*recorded, name]):
            with suppress(InputError):
                dataset = self._open(source)
                if image in dataset.ids("all") and dataset.digest(image) == row["image_digest"]:
                    return dataset
        raise InputError(f"the images of {name} are not on this machine as they were scored.")
