"""Trains the structured-edge forest on the BSDS500 training split: `python -m training.se.train`."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import typer
from rich.progress import track

from superbench.datasets import open_dataset
from superbench.edges.se import WEIGHTS
from superbench.edges.se_forest import SPLIT, TREES_PER_PATCH, Forest
from superbench.edges.se_votes import pack_segmentations
from superbench.files.atomic import writing
from training.se.samples import Example, draw_samples, make_example
from training.se.tree import Grower


def train_forest(examples: Sequence[Example], patches: int, min_leaf: int, seed: int) -> Forest:
    """Grow each tree on its own draw of patches, and store equal leaves once."""
    rng = np.random.default_rng(seed)
    grower = Grower(min_leaf, rng)
    trees = track(range(2 * TREES_PER_PATCH), "Growing trees")
    roots = [grower.add_tree(draw_samples(examples, patches, rng)) for _ in trees]
    # Sorted, so the one with a single segment comes first.
    segmentations, numbers = np.unique(
        pack_segmentations(np.array(grower.leaves)), axis=0, return_inverse=True
    )
    splits = np.array(grower.splits, SPLIT)
    children = splits["children"]
    children[children < 0] = ~numbers.ravel()[~children[children < 0]]
    return Forest(np.array(roots, np.int32), splits, segmentations)


def main(out: Path = WEIGHTS.path, patches: int = 1_000_000, min_leaf: int = 16, seed: int = 0) -> None:
    """Train with PATCHES patches a tree and at least MIN_LEAF in a leaf, and write the model to OUT."""
    dataset = open_dataset("bsds500")
    examples = [make_example(dataset.image(name), dataset.truths(name)) for name in dataset.ids("train")]
    forest = train_forest(examples, patches, min_leaf, seed)
    with writing(out) as partial:
        forest.save(partial)
    print(f"{len(forest.splits)} splits and {len(forest.segmentations)} segmentations, in {out}")


if __name__ == "__main__":
    typer.run(main)
