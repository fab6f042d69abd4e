"""The two losses of both LEAF networks."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from training.networks.crops import log_uniform, uniform

_EDGE_WEIGHT = 2.0
_PIXELS_PER_PAIR = 4


@dataclass(frozen=True)
class Pairs:
    """Pairs of nearby pixels in each crop, as (B, 2, P) flat indices."""

    indices: Tensor

    def ends(self, planes: Tensor) -> tuple[Tensor, ...]:
        """The (B, C, P) values of (B, C, S, S) planes at the first pixels, and at the second ones."""
        indices = self.indices.flatten(1)[:, None].expand(-1, planes.shape[1], -1)
        return planes.flatten(2).gather(2, indices).chunk(2, dim=2)

    def distances(self, embedding: Tensor) -> Tensor:
        """‖e_i − e_j‖². Two pixels share a segment with probability exp(−distance)."""
        return torch.sub(*self.ends(embedding)).square().sum(1) + 1e-4

    def together(self, segments: Tensor) -> Tensor:
        """The share of the annotators who put both pixels in one segment."""
        return torch.eq(*self.ends(segments)).float().mean(1)


def random_pairs(crops: int, side: int) -> Pairs:
    """Uniform points, each with a partner 1.5 to 20 pixels away."""
    shape = (crops, side * side // _PIXELS_PER_PAIR)
    first = torch.randint(side, (2, *shape))
    angle = uniform(0, 2 * math.pi, *shape)
    step = log_uniform(1.5, 20, *shape) * torch.stack([angle.sin(), angle.cos()])
    y, x = torch.stack([first, (first + step.round().long()).clamp(0, side - 1)], 2)
    return Pairs(y * side + x)


def losses(logits: Tensor, boundaries: Tensor, distances: Tensor, together: Tensor) -> Tensor:
    """Cross-entropy on the edges, and on whether pairs share a segment."""
    edge_loss = functional.binary_cross_entropy_with_logits(logits, boundaries)
    pair_loss = (together * distances - (1 - together) * torch.log(-torch.expm1(-distances))).mean()
    return torch.stack([_EDGE_WEIGHT * edge_loss, pair_loss])
