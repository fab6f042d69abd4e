"""Random changes to the colours of (B, 3, S, S) crops on 0–1."""

import torch
from torch import Tensor
from torch.nn import functional

from training.networks.crops import chance, log_uniform, uniform

_BLUR_REACH = 6


def recoloured(rgb: Tensor) -> Tensor:
    """Random saturation, colour balance, channel order, contrast and gamma. One in ten turns grey."""
    each = (len(rgb), 1, 1, 1)
    grey = 0.299 * rgb[:, :1] + 0.587 * rgb[:, 1:2] + 0.114 * rgb[:, 2:]
    rgb = torch.lerp(grey, rgb, uniform(0.6, 1.4, *each)) * uniform(0.88, 1.12, len(rgb), 3, 1, 1)
    order = torch.rand(len(rgb), 3, 1, 1).argsort(1)
    rgb = torch.where(chance(0.25, *each), rgb.take_along_dim(order, 1), rgb)
    rgb = torch.where(chance(0.1, *each), grey, rgb)
    return (rgb * uniform(0.7, 1.2, *each)).clamp(0, 1) ** log_uniform(0.75, 1.33, *each)


def _blurred(rgb: Tensor) -> Tensor:
    steps = torch.arange(-_BLUR_REACH, _BLUR_REACH + 1)
    taps = (-0.5 * (steps / uniform(0.5, 2.5, len(rgb), 1)) ** 2).softmax(1)
    # With the crops as channels, a grouped convolution gives each its own deviation.
    planes = functional.pad(rgb.transpose(0, 1), [_BLUR_REACH] * 4, "replicate")
    for kernel in (taps[:, None, None, :], taps[:, None, :, None]):
        planes = functional.conv2d(planes, kernel, groups=len(rgb))
    return planes.transpose(0, 1)


def degraded(rgb: Tensor) -> Tensor:
    """The crops in 256 levels. One in five is blurred, or has Gaussian or salt-and-pepper noise."""
    each = (len(rgb), 1, 1, 1)
    draw = torch.rand(each)
    rgb = torch.where(draw < 0.04, _blurred(rgb), rgb)
    rgb = rgb + torch.randn_like(rgb) * log_uniform(0.015, 0.25, *each) * (draw > 0.89)
    specks = torch.rand_like(rgb)
    specks = torch.where(chance(0.5, *each), specks[:, :1], specks) / log_uniform(0.01, 0.25, *each)
    rgb = torch.where((specks < 1) & (draw > 0.04) & (draw < 0.09), specks.round(), rgb)
    return (255 * rgb.clamp(0, 1)).round() / 255
