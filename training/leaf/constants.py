"""Chooses LEAF-large's constants on the BSDS500 validation split: `python -m training.leaf.constants`.

It starts from the present ones, and lowers UE at K = 400 and 1200 while other scores keep their margins over
LEAF's. Each round measures the scores' slopes, and takes the best step that a linear model of them allows.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import typer
from scipy.optimize import linprog

from superbench.datasets import open_dataset
from superbench.edges.leaf_large import predict
from superbench.files.pixels import Image
from superbench.methods import leaf
from superbench.methods.leaf.recipe import Recipe, leaf_method
from superbench.methods.leaf_large import RECIPE
from superbench.metrics.scoring import GroundTruth, Scorer

_KS = (400, 1200)
# At each K. EV's keeps colour in use, on which images of other kinds depend.
_MARGINS = {"CO": (0.023, 0.008), "GR": (0.004, 0.004), "EV": (-0.015, -0.015)}
_METRICS = ("UE", "BR", *_MARGINS)
_NAMES = (
    "position_weight",
    "start_position",
    "start_boundary",
    "smoothness",
    "embedding_weight",
    "edge_scale",
)
_PROBE = 0.3  # Slopes are measured over this step to either side, in logarithms.


class Sample(NamedTuple):
    image: Image
    truths: GroundTruth
    outputs: tuple[np.ndarray, np.ndarray]


def scaled(logarithms: np.ndarray) -> Recipe:
    """The recipe, with a factor on its lightness weight and on each constant in `_NAMES`."""
    on_lightness, *factors = np.exp(logarithms).tolist()
    lightness, a, b = RECIPE.lab_weights
    changes = {name: getattr(RECIPE, name) * factor for name, factor in zip(_NAMES, factors, strict=True)}
    return replace(RECIPE, lab_weights=(lightness * on_lightness, a, b), **changes)


def _scores(recipe: Recipe, sample: Sample) -> list[list[float]]:
    method = leaf_method(recipe, title="")
    setting = method.configure()
    prepared = method.start(sample.image, setting)
    maps = [method.labels(prepared, method.size_for(prepared, k, setting), setting) for k in _KS]
    scorers = [Scorer(labels, sample.truths, sample.image) for labels in maps]
    return [[scorer.score(name, "avfs") for scorer in scorers] for name in _METRICS]


def mean_scores(recipe: Recipe, samples: list[Sample]) -> np.ndarray:
    """A row for each metric and a column for each K, with the large network's outputs."""

    def with_outputs(strength: np.ndarray, embedding: np.ndarray) -> Recipe:
        return replace(recipe, network=lambda rgb, lab: (strength, embedding.copy()))

    return np.mean([_scores(with_outputs(*sample.outputs), sample) for sample in samples], axis=0)


def main(every: int = 2, rounds: int = 1, reach: float = 0.15) -> None:
    """Tune on one validation image in EVERY. REACH is a round's longest step, in logarithms."""
    dataset = open_dataset("bsds500")
    samples = [
        Sample(dataset.load(name), GroundTruth(dataset.truths(name)), predict(dataset.image(name)))
        for name in dataset.ids("val")[::every]
    ]
    small = np.mean([_scores(leaf.RECIPE, sample) for sample in samples], axis=0)
    floors = small[2:] + np.array(list(_MARGINS.values()))
    point = np.zeros(1 + len(_NAMES))
    scores = mean_scores(scaled(point), samples)
    print(*_METRICS, f"at K = {_KS}\nLEAF:\n{small.T.round(4)}\nLEAF-large:\n{scores.T.round(4)}")
    for _ in range(rounds):
        rises = [
            mean_scores(scaled(point + step), samples) - mean_scores(scaled(point - step), samples)
            for step in _PROBE * np.eye(len(point))
        ]
        slopes = np.stack(rises, axis=-1) / (2 * _PROBE)
        limits = -slopes[2:].reshape(-1, len(point)), (scores[2:] - floors).ravel()
        point += linprog((1 / scores[0]) @ slopes[0], *limits, bounds=(-reach, reach)).x
        scores = mean_scores(scaled(point), samples)
        print(scaled(point), scores.T.round(4), sep="\n", flush=True)


if __name__ == "__main__":
    typer.run(main)
