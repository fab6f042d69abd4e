"""Trains LEAF's network on the BSDS500 training split. This is the recipe of the shipped weights.

python -m training.leaf.train results/local/leaf.pt
python -m training.leaf.export results/local/leaf.pt superbench/edges/leaf.onnx
"""

from pathlib import Path
from typing import Annotated

import numpy as np
import torch
import typer
from torch import Tensor
from torch.nn import functional

from superbench.datasets import open_dataset
from superbench.files.atomic import writing
from training.leaf.crops import SIDE, Example, make_example, random_crop
from training.leaf.muon import Muon
from training.leaf.network import Network

BATCH = 8
EDGE_WEIGHT = 2.0
MUON_RATE, ADAM_RATE, WEIGHT_DECAY = 0.01, 0.004, 0.03
WARM_UP_STEPS = 50
CYCLE_ENDS = (9500, 13500)  # The rates fall to zero at each of these steps, along a line from half of it.
CHECKPOINT_STEPS = 250


def pair_loss(embedding: Tensor, points: Tensor, segments: Tensor) -> Tensor:
    """Cross-entropy, where two pixels share a segment with probability exp(−‖e_i − e_j‖²)."""
    sampled = functional.grid_sample(
        embedding, (2 * points + 1) / SIDE - 1, padding_mode="border", align_corners=False
    )
    distance = (sampled[:, :, 0] - sampled[:, :, 1]).square().sum(1) + 1e-4
    together = (segments[:, 0] == segments[:, 1]).float().mean(-1)
    return (together * distance - (1 - together) * torch.log(-torch.expm1(-distance))).mean()


def batch_losses(network: Network, examples: list[Example], random: np.random.Generator) -> Tensor:
    """The edge loss and the pair loss on one batch of random crops."""
    crops = [random_crop(random, examples[index]) for index in random.integers(0, len(examples), BATCH)]
    batch = {name: torch.from_numpy(np.stack([crop[name] for crop in crops])) for name in crops[0]}
    logits, embedding = network(batch["lab"].contiguous(memory_format=torch.channels_last))
    edge_loss = functional.binary_cross_entropy_with_logits(logits[:, 0], batch["boundaries"])
    return torch.stack([edge_loss, pair_loss(embedding, batch["points"], batch["segments"])])


def make_optimisers(network: Network) -> tuple[Muon, torch.optim.Adam]:
    """Muon for the hidden convolutions, and Adam for the heads, biases and batch normalisation."""
    hidden: list[Tensor] = []
    others: list[Tensor] = []
    for name, weight in network.named_parameters():
        is_hidden = weight.ndim == 4 and not name.startswith(("edges", "embedding"))
        (hidden if is_hidden else others).append(weight)
    return Muon(hidden, MUON_RATE, WEIGHT_DECAY), torch.optim.Adam(others, ADAM_RATE, fused=True)


def pace(step: int) -> float:
    """The share of the full learning rates that a step takes."""
    end = next(end for end in CYCLE_ENDS if step <= end)
    return min(step / WARM_UP_STEPS, 1, (end + 1 - step) / (end / 2))


def main(
    checkpoint: Annotated[Path, typer.Argument(help="Where the state is kept. A run resumes from it.")],
    seed: int = 0,
) -> None:
    """Train LEAF's network on one thread."""
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(seed)
    dataset = open_dataset("bsds500")
    examples = [make_example(dataset.image(name), dataset.truths(name)) for name in dataset.ids("train")]
    network = Network().to(memory_format=torch.channels_last)  # type: ignore[call-overload, unused-ignore]
    muon, adam = make_optimisers(network)
    parts = {"network": network, "muon": muon, "adam": adam}
    done = 0
    checkpoint.parent.mkdir(parents=True, exist_ok=True)
    if checkpoint.exists():
        saved = torch.load(checkpoint)
        done = saved["step"]
        for name, part in parts.items():
            part.load_state_dict(saved[name])

    recent = []
    for step in range(done + 1, CYCLE_ENDS[-1] + 1):
        # A generator for each step makes a resumed run equal to an unbroken one.
        losses = batch_losses(network, examples, np.random.default_rng([seed, step]))
        (EDGE_WEIGHT * losses[0] + losses[1]).backward()
        for optimiser in (muon, adam):
            optimiser.param_groups[0]["lr"] = pace(step) * optimiser.defaults["lr"]
            optimiser.step()
            optimiser.zero_grad()
        recent.append(losses.tolist())
        if step % CHECKPOINT_STEPS == 0:
            print("step {}: edge loss {:.4f}, pair loss {:.4f}".format(step, *np.mean(recent, 0)), flush=True)
            recent.clear()
            with writing(checkpoint) as path:
                torch.save({"step": step} | {name: part.state_dict() for name, part in parts.items()}, path)


if __name__ == "__main__":
    typer.run(main)
