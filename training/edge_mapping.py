"""Chooses how a detector's strengths become pair probabilities: `python -m training.edge_mapping se`.

It prints AVFS's CO at equal BR on the BSDS500 validation split, for each mapping and without edges.
"""

from itertools import product
from typing import Annotated

import numpy as np
import pandas as pd
import typer

from superbench.analysis.interpolation import value_at
from superbench.datasets import open_dataset
from superbench.edges import contour_map
from superbench.edges.base import PairMap
from superbench.edges.pairs import pairs_from_strength
from superbench.files.pixels import Image
from superbench.methods import get_method
from superbench.metrics.scoring import GroundTruth, evaluate

_MAPPING = ["gain", "share", "floor"]
# The BR to compare at is that of AVFS without edges at the lowest M, which is near the paper's.
_MS = (0.7, 1.1, 1.7)


def sweep_m(image: np.ndarray, truths: GroundTruth, pairs: np.ndarray, k: int) -> list[dict[str, float]]:
    """AVFS's scores at each M."""
    avfs = get_method("avfs")
    prepared = avfs.start(Image(image), avfs.configure(edges=PairMap(pairs)))
    size = avfs.size_for(prepared, k, avfs.configure())
    return [{"m": m, **evaluate(avfs.labels(prepared, size, avfs.configure(m)), truths)} for m in _MS]


def main(
    detector: str,
    gain: Annotated[list[float], typer.Option(default_factory=lambda: [4, 8, 16])],
    share: Annotated[list[float], typer.Option(default_factory=lambda: [0, 1])],
    floor: Annotated[list[float], typer.Option(default_factory=lambda: [0, 0.05, 0.1])],
    k: int = 400,
    every: int = 1,
) -> None:
    """Try every combination of GAIN, SHARE and FLOOR, on one image in EVERY."""
    dataset = open_dataset("bsds500")
    rows = []
    for name in dataset.ids("val")[::every]:
        image, truths = dataset.image(name), GroundTruth(dataset.truths(name))
        strength = contour_map(image, detector)
        for mapping in [(0, 0, 0), *product(gain, share, floor)]:
            scores = sweep_m(image, truths, pairs_from_strength(strength, *mapping), k)
            rows += [dict(zip(_MAPPING, mapping, strict=True)) | row for row in scores]
    means = pd.DataFrame(rows).groupby([*_MAPPING, "m"]).mean()
    recall = means["BR"].to_numpy()[0]
    table = means.groupby(_MAPPING).apply(
        lambda curve: curve[["CO", "SRC", "UE"]].apply(lambda scores: value_at(curve["BR"], scores, recall))
    )
    print(f"At BR = {recall:.4f}; gain 0 is edges=none.\n{table.round(4)}")


if __name__ == "__main__":
    typer.run(main)
