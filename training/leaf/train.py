"""Trains LEAF's network on the BSDS500 training split. This is the recipe of the shipped weights."""

from pathlib import Path

import numpy as np
import torch
import typer
from torch import Tensor

from superbench.datasets import open_dataset
from training.leaf.crops import SIDE, make_example, random_crop
from training.leaf.losses import Pairs, losses
from training.leaf.network import Network
from training.networks.fitting import channels_last, fit, start

_BATCH = 8
_CYCLE_ENDS = (9500, 13500)


def main(checkpoint: Path, seed: int = 0) -> None:
    """Train LEAF's network. A run resumes from CHECKPOINT."""
    start(seed)
    dataset = open_dataset("bsds500")
    examples = [make_example(dataset.image(name), dataset.truths(name)) for name in dataset.ids("train")]
    network = Network()

    def batch_losses(step: int) -> Tensor:
        random = np.random.default_rng([seed, step])
        crops = [random_crop(random, examples[index]) for index in random.integers(0, len(examples), _BATCH)]
        batch = {name: torch.from_numpy(np.stack([crop[name] for crop in crops])) for name in crops[0]}
        logits, embedding = network(channels_last(batch["lab"]))
        x, y = batch["points"].unbind(-1)
        together = torch.eq(*batch["segments"].unbind(1)).float().mean(-1)
        return losses(logits[:, 0], batch["boundaries"], Pairs(y * SIDE + x).distances(embedding), together)

    fit(network, batch_losses, checkpoint, _CYCLE_ENDS, weight_decay=0.03)


if __name__ == "__main__":
    typer.run(main)
