"""LEAF-large's network: SAM 2.1's trunk on the enlarged image, and a head that ends at full size."""

from itertools import pairwise
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from training.leaf import trunk
from training.leaf.network import layer

EMBEDDING_SIZE = 8
WIDTHS = (32, 48, 64)  # At the resolutions of the trunk's maps.
FULL_WIDTH = 16


class LargeNetwork(nn.Module):
    """Maps RGB on 0–255, at least 16 pixels a side, to edge logits and an embedding."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, trunk_file: Path) -> None:
        super().__init__()
        self.register_buffer("mean", 255 * torch.tensor([0.485, 0.456, 0.406]).view(3, 1, 1))
        self.register_buffer("deviation", 255 * torch.tensor([0.229, 0.224, 0.225]).view(3, 1, 1))
        self.trunk = trunk.Trunk(trunk_file)
        self.sides = nn.ModuleList(
            nn.Sequential(nn.Conv2d(wide, width, 1, bias=False), nn.BatchNorm2d(width))
            for wide, width in zip(trunk.WIDTHS, WIDTHS, strict=True)
        )
        self.narrowings = nn.ModuleList(nn.Conv2d(coarse, fine, 1) for fine, coarse in pairwise(WIDTHS))
        self.ascents = nn.ModuleList(layer(width, width) for width in WIDTHS)
        self.spread = nn.Sequential(layer(WIDTHS[0], 4 * FULL_WIDTH), nn.PixelShuffle(2))
        self.detail = layer(3, FULL_WIDTH)
        self.finish = layer(FULL_WIDTH, FULL_WIDTH)
        self.output_edges = nn.Conv2d(FULL_WIDTH, 1, 1)
        self.output_edges.bias.data.fill_(-3)  # type: ignore[union-attr, unused-ignore]
        self.output_embedding = nn.Conv2d(FULL_WIDTH, EMBEDDING_SIZE, 1)

    def trunk_maps(self, rgb: Tensor) -> list[Tensor]:
        """The trunk's view of the image, enlarged about 1.6 times to multiples of 32."""
        enlarged = [(side + 10) // 20 * 32 for side in rgb.shape[2:]]
        return self.trunk(
            functional.interpolate((rgb - self.mean) / self.deviation, enlarged, mode="bilinear")
        )

    def forward(self, rgb: Tensor, maps: list[Tensor] | None = None) -> tuple[Tensor, Tensor]:
        maps = maps or self.trunk_maps(rgb)
        planes = self.ascents[-1](self.sides[-1](maps[-1]))
        for level in reversed(range(len(self.narrowings))):
            context = functional.interpolate(
                self.narrowings[level](planes), scale_factor=2.0, mode="bilinear"
            )
            planes = self.ascents[level](self.sides[level](maps[level]) + context)
        planes = functional.interpolate(self.spread(planes), rgb.shape[2:], mode="bilinear")
        planes = self.finish(planes + self.detail((rgb - self.mean) / self.deviation))
        return self.output_edges(planes), self.output_embedding(planes)


class Ensemble(nn.Module):
    """Networks that share one pass through the trunk. Their edges and squared distances are averaged."""

    def __init__(self, members: list[LargeNetwork]) -> None:
        super().__init__()
        for member in members[1:]:
            del member.trunk
        self.members = nn.ModuleList(members)
        self.trunk_maps = members[0].trunk_maps

    def forward(self, rgb: Tensor) -> tuple[Tensor, Tensor]:
        maps = self.trunk_maps(rgb)
        logits, embeddings = zip(*(member(rgb, maps) for member in self.members), strict=True)
        mean = torch.cat(logits, 1).sigmoid().mean(1, keepdim=True)
        return mean.logit(1e-6), torch.cat(embeddings, 1) / len(embeddings) ** 0.5
