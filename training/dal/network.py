"""DAL's network (Peng, Aviles-Rivero and Schönlieb, 2022), with a quarter of the channels in its stages."""

import torch
from torch import Tensor, nn
from torch.nn import functional

NEIGHBOURS = ((0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1))  # Clockwise from east.
_STAGES = ((16, 2), (32, 2), (64, 3), (128, 3), (128, 3))  # Channels and layers.
_STEM_WIDTH = 8


class _InstanceNorm(nn.InstanceNorm2d):
    """After training it uses running statistics, as batch normalisation does, in which form it exports."""

    def forward(self, planes: Tensor) -> Tensor:
        if self.training:
            return super().forward(planes)
        return functional.batch_norm(planes, self.running_mean, self.running_var)


def _normalised(inputs: int, size: int) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, _STEM_WIDTH, size, padding=size // 2, padding_mode="replicate")
    return nn.Sequential(convolution, _InstanceNorm(_STEM_WIDTH, track_running_stats=True))


class AffinityNetwork(nn.Module):
    """Maps RGB on 0–255, at least 16 pixels a side, to the logits of each pixel's eight affinities."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = _normalised(3, 7)
        self.residuals = nn.ModuleList(
            nn.Sequential(_normalised(_STEM_WIDTH, 3), nn.ReLU(), _normalised(_STEM_WIDTH, 3))
            for _ in range(3)
        )
        self.stages = nn.ModuleList()
        inputs = _STEM_WIDTH
        for width, layers in _STAGES:
            stage = nn.Sequential(nn.MaxPool2d(2)) if self.stages else nn.Sequential()
            for _ in range(layers):
                stage.extend([nn.Conv2d(inputs, width, 3, padding=1), nn.ReLU()])
                inputs = width
            self.stages.append(stage)
        self.sides = nn.ModuleList(nn.Conv2d(width, len(NEIGHBOURS), 1) for width, _ in _STAGES)
        self.output = nn.Conv2d(len(_STAGES) * len(NEIGHBOURS), len(NEIGHBOURS), 1)
        for module in self.stages.modules():
            if isinstance(module, nn.Conv2d):
                nn.init.kaiming_normal_(module.weight, mode="fan_out")

    def forward(self, rgb: Tensor) -> tuple[Tensor]:
        planes = self.stem(rgb).relu()
        for residual in self.residuals:
            planes = (planes + residual(planes)).relu()
        sides = []
        for stage, side in zip(self.stages, self.sides, strict=True):
            planes = stage(planes)
            sides.append(functional.interpolate(side(planes), rgb.shape[2:], mode="bilinear"))
        return (self.output(torch.cat(sides, 1)),)
