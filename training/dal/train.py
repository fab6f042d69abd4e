"""Trains DAL's network. The defaults made the shipped weights.

Its authors released no training code, and the loss is written from memory of their paper.
"""

from pathlib import Path

import torch
import typer
from torch import Tensor
from torch.nn import functional

from training.dal.network import NEIGHBOURS, AffinityNetwork
from training.networks.crops import Examples
from training.networks.fitting import channels_last, fit, start


def affinity_loss(logits: Tensor, rgb: Tensor, segments: Tensor, sigma: float) -> Tensor:
    """Pushes affinities across a boundary to zero, and pulls the others to their colours' similarity."""
    inner = (..., slice(1, -1), slice(1, -1))  # These pixels have all eight neighbours.

    def around(planes: Tensor) -> Tensor:
        return torch.stack([planes.roll((-dy, -dx), (2, 3))[inner] for dy, dx in NEIGHBOURS], 2)

    together = (around(segments) == segments[inner][:, :, None])[:, 0]
    similarity = torch.exp(-(around(rgb) - rgb[inner][:, :, None]).square().sum(1) / (2 * sigma**2))
    logits = logits[inner]
    return torch.where(together, (logits.sigmoid() - similarity).abs(), functional.softplus(logits)).mean()


def main(
    data: Path,
    checkpoint: Path,
    sigma: float = 40,
    steps: int = 800,
    batch: int = 4,
    side: int = 96,
    seed: int = 0,
) -> None:
    """Train on mirrored crops of DATA, from `pack`, each under one of its annotators."""
    start(seed)
    examples, network = Examples(data), AffinityNetwork()

    def batch_losses(step: int) -> Tensor:
        crops = examples.crops(batch, side, annotators=1, resampled_share=0)
        rgb = 255 * crops.rgb
        return affinity_loss(network(channels_last(rgb))[0], rgb, crops.segments, sigma)[None]

    fit(network, batch_losses, checkpoint, [steps], weight_decay=0.03)


if __name__ == "__main__":
    typer.run(main)
