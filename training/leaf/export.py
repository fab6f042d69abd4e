"""Writes a checkpoint of `train.py` as the ONNX file that the package ships."""

from pathlib import Path

import torch
import typer
from torch import Tensor, nn
from torch.nn import functional

from training.leaf.network import Network


class Deployed(nn.Module):
    """The network with probabilities in place of logits, and its embedding at full size."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, lab: Tensor) -> tuple[Tensor, Tensor]:
        logits, embedding = self.network(lab)
        return torch.sigmoid(logits), functional.interpolate(embedding, scale_factor=2.0, mode="bilinear")


def main(checkpoint: Path, output: Path) -> None:
    """Export LEAF's network, with batch normalisation folded into the convolutions."""
    network = Network()
    network.load_state_dict(torch.load(checkpoint)["network"])
    torch.onnx.export(
        Deployed(network).eval(),
        (torch.zeros(1, 3, 32, 32),),
        output,
        input_names=["lab"],
        output_names=["edges", "embedding"],
        dynamic_axes={name: {2: "height", 3: "width"} for name in ("lab", "edges", "embedding")},
        opset_version=17,
        dynamo=False,
    )


if __name__ == "__main__":
    typer.run(main)
