"""Stored rows are reused while a version stays, so output must not move unless the version does.

To record a new method, or a new version: python tests/methods/test_stored_outputs.py NAME
A detector's NAME is edges-se, edges-leaf and so on.
"""

import json
import sys
from pathlib import Path

import numpy as np
import pytest

import superbench
from superbench.datasets import open_dataset
from superbench.edges import DETECTORS, get_detector, pair_probabilities
from superbench.methods import METHODS, get_method

OUTPUTS = Path(__file__).with_name("outputs")
RELEASED = json.loads((OUTPUTS.parent.parent / "released/method-scores.json").read_text())
SUBJECTS = dict.fromkeys(METHODS, get_method) | {f"edges-{name}": get_detector for name in DETECTORS}


def version(subject):
    return SUBJECTS[subject](subject.removeprefix("edges-")).version


def output(subject):
    """A method's scores on one image, or a detector's mean pair probability in strips of it."""
    sample = open_dataset("sample")
    image, truths = sample.image("garden"), sample.truths("garden")
    if subject in METHODS:
        scores = superbench.evaluate(superbench.segment(image, subject, k=200), truths, image=image)
        return {name: round(float(scores[name]), 6) for name in RELEASED["grid"]}
    strips = np.array_split(pair_probabilities(image, subject.removeprefix("edges-")), 8, axis=1)
    return {f"strip {index}": round(float(strip.mean()), 6) for index, strip in enumerate(strips)}


def stored(subject):
    if subject in RELEASED and version(subject) == 1:
        return RELEASED[subject]
    path = OUTPUTS / f"{subject}-{version(subject)}.json"
    return json.loads(path.read_text()) if path.exists() else None


@pytest.mark.parametrize("subject", SUBJECTS)
def test_output_moves_only_with_the_version(subject):
    expected = stored(subject)
    assert expected, f"record this version: python {__file__} {subject}"
    # Other processors round differently, which moves a few pixels.
    tolerance = {"rel": 0.005, "abs": 0.002} if subject in METHODS else {"rel": 0.005}
    assert output(subject) == pytest.approx(expected, **tolerance), "the output moved: raise the version"


if __name__ == "__main__":
    OUTPUTS.mkdir(exist_ok=True)
    for name in sys.argv[1:]:
        if stored(name):
            sys.exit(f"version {version(name)} of {name} is recorded already: raise the version")
        (OUTPUTS / f"{name}-{version(name)}.json").write_text(json.dumps(output(name), indent=1) + "\n")
