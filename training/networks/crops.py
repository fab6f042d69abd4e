"""Batches of random crops of annotated images."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

_SCALES = (0.65, 1.4)


def uniform(low: float, high: float, *shape: int) -> Tensor:
    return torch.empty(shape).uniform_(low, high)


def log_uniform(low: float, high: float, *shape: int) -> Tensor:
    return uniform(math.log(low), math.log(high), *shape).exp()


def chance(probability: float, *shape: int) -> Tensor:
    return torch.rand(shape) < probability


@dataclass(frozen=True)
class Crops:
    rgb: Tensor  # (B, 3, S, S), on 0–1.
    boundaries: Tensor  # (B, 1, S, S): the share of annotators who put a pixel on a boundary.
    segments: Tensor  # (B, A, S, S): the segments of A of the annotators.


def _linear_maps(count: int, resampled_share: float) -> Tensor:
    """(count, 2, 2) maps from a crop into its image. Those that are not resampled only mirror."""
    resampled = chance(resampled_share, count)
    angle = torch.where(chance(0.3, count), uniform(-math.pi, math.pi, count), 0.15 * torch.randn(count))
    cos, sin = (angle * resampled).cos(), (angle * resampled).sin()
    stretch = (log_uniform(*_SCALES, count, 1) * log_uniform(0.9, 1.1, count, 2)) ** resampled[:, None]
    stretch[:, 0] *= 1 - 2 * chance(0.5, count)
    return torch.stack([cos, -sin, sin, cos], 1).view(count, 2, 2) * stretch[:, None]


class Examples:
    """The images and annotations in a file that `pack` wrote."""

    def __init__(self, file: Path) -> None:
        with np.load(file) as arrays:
            self.images = torch.as_tensor(arrays["images"])
            self.transposed = torch.as_tensor(arrays["transposed"])
            self.boundaries = torch.as_tensor(arrays["boundaries"])
            self.segments = torch.as_tensor(arrays["segments"])
            self.annotators = torch.as_tensor(arrays["annotators"])
        self.first_annotation = self.annotators.cumsum(0) - self.annotators
        self.size = torch.tensor([self.images.shape[3], self.images.shape[2]])

    def _positions(self, chosen: Tensor, side: int, resampled_share: float) -> Tensor:
        """(B, S, S, 2): the (x, y) in its image of each pixel of a crop. Images mirror at their ends."""
        linear = _linear_maps(len(chosen), resampled_share)
        linear = torch.where(self.transposed[chosen, None, None], linear.flip(1), linear)
        reach = torch.minimum((linear.abs().sum(2) * side / 2).ceil(), self.size // 2)
        # Clipping a wider draw gives the image's margins their share of the crops.
        centre = (reach / 2 + torch.rand_like(reach) * (self.size - reach)).round()
        centre = centre.clamp(reach, self.size - reach)
        steps = torch.arange(side) + 0.5 - side / 2
        across, down = linear[:, None, None].unbind(-1)
        positions = centre[:, None, None] + across * steps[:, None] + down * steps[:, None, None]
        return self.size - (self.size - positions.abs()).abs()

    def crops(self, count: int, side: int, annotators: int, resampled_share: float) -> Crops:
        """Mirrored crops, of which a share is also rotated and scaled."""
        chosen = torch.randint(len(self.images), (count,))
        positions = self._positions(chosen, side, resampled_share)
        grid = 2 * positions / self.size - 1
        rgb, boundaries = (
            functional.grid_sample(planes[chosen] / 255, grid, mode, "border", align_corners=False)
            for planes, mode in ((self.images, "bicubic"), (self.boundaries, "bilinear"))
        )
        turns = torch.randint(1 << 20, (count, 1)) + torch.arange(annotators)
        annotations = self.first_annotation[chosen, None] + turns % self.annotators[chosen, None]
        x, y = torch.minimum(positions.long(), self.size - 1)[:, None].unbind(-1)
        return Crops(rgb.clamp(0, 1), boundaries, self.segments[annotations[..., None, None], y, x])
