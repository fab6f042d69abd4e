"""Trains a head of LEAF-large on the frozen trunk. docs/leaf.md has the shipped weights' commands."""

from pathlib import Path

import typer
from torch import Tensor

from training.leaf.large import LargeNetwork
from training.leaf.losses import losses, random_pairs
from training.leaf.views import Views, write_views
from training.networks.crops import Examples
from training.networks.fitting import channels_last, fit, start

_BATCH, _SIDE = 8, 100

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


@app.command()
def views(data: Path, trunk: Path, folder: Path, count: int = 520, seed: int = 0) -> None:
    """Run TRUNK, SAM 2.1's model.safetensors, on augmented crops of DATA, from `pack`."""
    start(seed)
    write_views(Examples(data), LargeNetwork(trunk).eval(), folder, count)


@app.command()
def head(folder: Path, trunk: Path, checkpoint: Path, steps: int = 6000, seed: int = 0) -> None:
    """Train the head on the views in FOLDER."""
    start(seed)
    examples, network = Views(folder), LargeNetwork(trunk)

    def batch_losses(step: int) -> Tensor:
        (crops, maps), pairs = examples.crops(_BATCH, _SIDE), random_pairs(_BATCH, _SIDE)
        logits, embedding = network(channels_last(255 * crops.rgb), maps)
        return losses(logits, crops.boundaries, pairs.distances(embedding), pairs.together(crops.segments))

    fit(network, batch_losses, checkpoint, [steps], weight_decay=0.1)


if __name__ == "__main__":
    app()
