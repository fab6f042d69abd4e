"""LEAF's network: a U-Net that does all of its work at half resolution or below."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

EMBEDDING_SIZE = 5
# Channels at 1/2, 1/4, 1/8 and 1/16 of the resolution. ONNX Runtime's fast layout needs multiples of 8.
WIDTHS = (16, 32, 48, 64)
EXTRA_LAYERS = (1, 1, 2, 2)


def layer(inputs: int, outputs: int, size: int = 3, stride: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, size, stride, padding=1, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class Network(nn.Module):
    """Maps Lab planes, whose sides are multiples of 16, to edge logits and an embedding."""

    centre: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("centre", torch.tensor([50.0, 0.0, 0.0]).view(3, 1, 1))
        entries = [layer(3, WIDTHS[0], size=4, stride=2)]
        entries += [layer(fine, coarse, stride=2) for fine, coarse in pairwise(WIDTHS)]
        self.descents = nn.ModuleList(
            nn.Sequential(entry, *(layer(width, width) for _ in range(extra)))
            for entry, width, extra in zip(entries, WIDTHS, EXTRA_LAYERS, strict=True)
        )
        self.narrowings = nn.ModuleList(nn.Conv2d(coarse, fine, 1) for fine, coarse in pairwise(WIDTHS))
        self.ascents = nn.ModuleList(layer(width, width) for width in WIDTHS[:-1])
        self.output_edges = nn.Conv2d(WIDTHS[0], 4, 1)  # One logit for each pixel of a 2 × 2 block.
        self.output_embedding = nn.Conv2d(WIDTHS[0], EMBEDDING_SIZE, 1)

    def forward(self, lab: Tensor) -> tuple[Tensor, Tensor]:
        planes = (lab - self.centre) * 0.05
        skips = []
        for descent in self.descents:
            planes = descent(planes)
            skips.append(planes)
        for level in reversed(range(len(self.ascents))):
            context = functional.interpolate(self.narrowings[level](planes), scale_factor=2.0)
            planes = self.ascents[level](skips[level] + context)
        embedding = functional.interpolate(self.output_embedding(planes), scale_factor=2.0, mode="bilinear")
        return functional.pixel_shuffle(self.output_edges(planes), 2), embedding
