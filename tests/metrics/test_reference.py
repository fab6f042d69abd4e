"""Scores of a public SH program's label maps, against two independent evaluators."""

import io
import os
import tarfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from superbench import GroundTruth, evaluate
from superbench.metrics.scoring import Scorer


@pytest.fixture(scope="module")
def reference():
    folder = os.environ.get("SUPERBENCH_REFERENCE")
    if not folder or not Path(folder, "sh-labels.tar").is_file():
        pytest.skip("needs the SH label maps and their scores, in the folder named by SUPERBENCH_REFERENCE")
    return Path(folder)


@pytest.fixture(scope="module")
def sh_labels(reference):
    with tarfile.open(reference / "sh-labels.tar") as archive:
        yield lambda image, k: np.asarray(
            Image.open(io.BytesIO(archive.extractfile(f"sh/{k}/{image}.png").read()))
        )


def test_avfs_protocol_on_every_image(bsds500, reference, sh_labels):
    table = pd.read_csv(reference / "sh-scores.csv", dtype={"image": str}, index_col=["image", "k"])
    assert len(table) == 400
    for image, rows in table.groupby("image"):
        truths = GroundTruth(bsds500.truths(image))
        for key, expected in rows.iterrows():
            scores = evaluate(sh_labels(*key), truths)
            assert {name: scores[name] for name in table} == pytest.approx(dict(expected), abs=1e-4), key


def test_stutz_protocol_per_annotator_and_for_the_worst(bsds500, reference, sh_labels):
    table = pd.read_csv(reference / "sh-scores-stutz.csv", dtype={"image": str})
    assert table.image.nunique() == 10
    for image, rows in table.groupby("image"):
        labels, truths = sh_labels(image, 400), bsds500.truths(image)
        cases = [([truths[row.annotator]], row) for _, row in rows.iterrows()]
        worst = rows.agg({"BR": "min", "ASA": "min"} | dict.fromkeys(["UE", "CO", "CD", "EV"], "max"))
        cases.append(([truths[annotator] for annotator in rows.annotator], worst))
        for chosen, expected in cases:
            scores = evaluate(labels, chosen, "stutz", bsds500.image(image))
            for name in worst.index:
                tolerance = 2e-3 if name == "EV" else 1e-4  # That program sums EV in float32.
                assert scores[name] == pytest.approx(expected[name], abs=tolerance), (image, name)


def test_precision_global_regularity_and_seal_recall(bsds500, reference, sh_labels):
    table = pd.read_csv(reference / "sh-more-scores.csv", dtype={"image": str})
    assert len(table) == 25
    for row in table.itertuples():
        scorer = Scorer(sh_labels(row.image, row.k), bsds500.truths(row.image))
        scores = [scorer.score(*pair) for pair in (("BP", "spixelfcn"), ("GR", "avfs"), ("BR", "seal"))]
        assert scores == pytest.approx([row.BP, row.GR, row.BR_seal], abs=1e-5), row.image
