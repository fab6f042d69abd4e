"""Scores label maps of one image, and the plain grid that they must beat."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from superbench.datasets import Dataset
from superbench.execution.tasks import Step
from superbench.kernels.renumber import renumber
from superbench.methods import get_method
from superbench.metrics.runs import numbered_inside
from superbench.metrics.scoring import GroundTruth, Scorer
from superbench.store.grid import GRID_COLUMNS


class ScoredImage:
    """An image with its annotations, as all methods' tasks on it share them."""

    def __init__(self, dataset: Dataset, image_id: str) -> None:
        self.dataset, self.id = dataset, image_id
        self.image = dataset.load(image_id)
        self._grid_scores: dict[tuple[int, tuple[str, ...]], dict[str, dict[str, float]]] = {}

    @cached_property
    def _annotations(self) -> list[np.ndarray]:
        return self.dataset.truths(self.id)

    @cached_property
    def _truth(self) -> GroundTruth:
        return GroundTruth(self._annotations)

    def numbered(self, labels: np.ndarray) -> np.ndarray:
        """The labels as 0..n-1, and −1 outside the image's mask."""
        mask = self.image.mask
        return renumber(labels)[0] if mask is None else numbered_inside(labels, mask)

    def measure(self, labels: np.ndarray, step: Step) -> dict[str, dict[str, float]]:
        """The measured columns of a step's row under each protocol."""
        scorer = Scorer(labels, self._truth, self.image)
        common = {
            "annotators": len(self._truth),
            "unknown": scorer.unknown,
            "specks": scorer.specks(step.case.k),
        } | {
            own.name: own.score(self.numbered(labels), self._annotations, self.image.array)
            for own in step.metrics
        }
        grid = self._grid(step.case.k, step.protocols)
        return {protocol: scorer.scores(protocol) | grid[protocol] | common for protocol in step.protocols}

    def _grid(self, k: int, protocols: tuple[str, ...]) -> dict[str, dict[str, float]]:
        if (k, protocols) not in self._grid_scores:
            grid = get_method("grid")
            setting = grid.configure()
            prepared = grid.start(replace(self.image, bands=None), setting)
            labels = grid.labels(
                prepared, grid.size_for(prepared, min(k, self.image.pixels), setting), setting
            )
            scorer = Scorer(labels, self._truth, self.image)
            self._grid_scores[k, protocols] = {
                protocol: {column: scorer.score(name, protocol) for name, column in GRID_COLUMNS.items()}
                for protocol in protocols
            }
        return self._grid_scores[k, protocols]
