"""Stored rows and baselines are reused while versions stay, so no score may move unless a version does."""

import numpy as np
import pytest

from superbench import evaluate
from superbench.metrics import METRICS, PROTOCOLS

Y, X = np.indices((60, 80))
LABELS = (Y + X % 7) // 11 * 20 + (X + Y // 3) // 9
TRUTHS = [(Y * Y + 2 * X * X) // 3000, np.where(abs(X - Y) < 3, -1, X > Y)]
IMAGE = np.dstack([3 * X, 4 * Y, X * Y % 256]).astype(np.uint8)

VERSIONS = {"UE": 1, "ASA": 1, "BR": 1, "CO": 1, "CD": 1, "SRC": 1, "EV": 1, "BP": 1, "GR": 1}
# By protocol and its version, in the order of VERSIONS.
SCORES = {
    ("avfs", 1): [0.175813, 0.912093, 0.765504, 0.38078, 0.437917, 0.545875, 0.649114, 0.121457, 0.405354],
    ("pfs", 1): [0.30614, 0.912093, 0.944089, 0.38078, 0.437917, 0.545875, 0.649114, 0.164234, 0.405354],
    ("stutz", 1): [0.291667, 0.854167, 0.354651, 0.268206, 0.437917, 0.545875, 0.649114, 0.02236, 0.405354],
    ("spixelfcn", 1): [
        0.175813,
        0.912093,
        0.373159,
        0.268206,
        0.437917,
        0.545875,
        0.649114,
        0.05471,
        0.405354,
    ],
    ("seal", 1): [0.175813, 0.912093, 0.649915, 0.38078, 0.437917, 0.545875, 0.649114, 0.105712, 0.405354],
}


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_scores_move_only_with_a_version(protocol):
    assert {name: metric.version for name, metric in METRICS.items()} == VERSIONS, "record the new scores"
    scores = evaluate(LABELS, TRUTHS, protocol, IMAGE)
    expected = SCORES[protocol, PROTOCOLS[protocol].version]
    assert [scores[name] for name in VERSIONS] == pytest.approx(expected, abs=1e-6), "raise a version"
