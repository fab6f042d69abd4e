"""The first three stages of SAM 2.1's image encoder, Hiera-tiny (Ravi et al., 2024).

SAM's tensors are frozen buffers under their names in its file, and no part of a checkpoint.
"""

from pathlib import Path

import torch
from safetensors import safe_open
from torch import Tensor, nn
from torch.nn import functional

PREFIX = "vision_encoder.backbone."
WIDTHS = (96, 192, 384)
_HEAD_WIDTH = 96
_GLOBAL = 0
# Each block's stage and window. A block that begins a stage halves the resolution.
_BLOCKS = ((0, 8), (1, 8), (1, 4), (2, 4), *((2, 14), (2, _GLOBAL)) * 3)


class _Frozen(nn.Module):
    weight: Tensor
    bias: Tensor

    def __init__(self, *shape: int) -> None:
        super().__init__()
        self.register_buffer("weight", torch.empty(shape), persistent=False)
        self.register_buffer("bias", torch.empty(shape[0]), persistent=False)


class _Norm(_Frozen):
    def forward(self, tokens: Tensor) -> Tensor:
        return functional.layer_norm(tokens, self.weight.shape, self.weight, self.bias, eps=1e-6)


class _Linear(_Frozen):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(outputs, inputs)

    def forward(self, tokens: Tensor) -> Tensor:
        return functional.linear(tokens, self.weight, self.bias)


def _halved(tokens: Tensor) -> Tensor:
    return functional.max_pool2d(tokens.permute(0, 3, 1, 2), 2).permute(0, 2, 3, 1)


def _bicubic_matrix(length: int) -> Tensor:
    return functional.interpolate(torch.eye(7)[None, None], (length, 7), mode="bicubic")


def _attend(queries: Tensor, keys: Tensor, values: Tensor, window: int, query_window: int) -> Tensor:
    """Attention within square windows that tile (B, H, W, C) tokens, or among all of them."""
    batch, height, width, channels = queries.shape
    heads = int(channels) // _HEAD_WIDTH
    rows, columns = (1, 1) if window == _GLOBAL else (height // query_window, width // query_window)

    def split(tokens: Tensor) -> Tensor:
        tokens = tokens.reshape(batch, rows, tokens.shape[1] // rows, columns, -1, heads, _HEAD_WIDTH)
        return tokens.permute(0, 1, 3, 5, 2, 4, 6).reshape(batch * rows * columns, heads, -1, _HEAD_WIDTH)

    mixed = functional.scaled_dot_product_attention(split(queries), split(keys), split(values))
    mixed = mixed.reshape(batch, rows, columns, heads, height // rows, -1, _HEAD_WIDTH)
    return mixed.permute(0, 1, 4, 2, 5, 3, 6).reshape(batch, height, width, heads * _HEAD_WIDTH)


class _Block(nn.Module):
    def __init__(self, inputs: int, width: int, window: int) -> None:
        super().__init__()
        self.window = window
        self.layer_norm1, self.layer_norm2 = _Norm(inputs), _Norm(width)
        self.attn = nn.ModuleDict({"qkv": _Linear(inputs, 3 * width), "proj": _Linear(width, width)})
        self.mlp = nn.ModuleDict(
            {"proj_in": _Linear(width, 4 * width), "proj_out": _Linear(4 * width, width)}
        )
        self.proj = _Linear(inputs, width) if inputs != width else None

    def _attention(self, tokens: Tensor) -> Tensor:
        height, width = tokens.shape[1:3]
        # The image's sides are multiples of 16, which the smaller windows divide.
        padded = self.window > 8
        if padded:
            below, beside = (self.window - 1 - (side - 1) % self.window for side in (height, width))
            tokens = functional.pad(tokens, (0, 0, 0, beside, 0, below))
        # Three products spare ONNX Runtime the copies of splitting one.
        parts = zip(self.attn["qkv"].weight.chunk(3), self.attn["qkv"].bias.chunk(3), strict=True)
        queries, keys, values = (functional.linear(tokens, weight, bias) for weight, bias in parts)
        if self.proj:
            return _attend(_halved(queries), keys, values, self.window, self.window // 2)
        mixed = _attend(queries, keys, values, self.window, self.window)
        return mixed[:, :height, :width] if padded else mixed

    def forward(self, tokens: Tensor) -> Tensor:
        normed = self.layer_norm1(tokens)
        if self.proj:
            tokens = _halved(self.proj(normed))
        tokens = tokens + self.attn["proj"](self._attention(normed))
        hidden = functional.gelu(self.mlp["proj_in"](self.layer_norm2(tokens)))
        return tokens + self.mlp["proj_out"](hidden)


class Trunk(nn.Module):
    """Maps normalised RGB, whose sides are multiples of 32, to maps at 1/4, 1/8 and 1/16 of its size."""

    pos_embed: Tensor
    pos_embed_window: Tensor

    def __init__(self, file: Path) -> None:
        super().__init__()
        self.patch_embed = nn.ModuleDict({"projection": _Frozen(WIDTHS[0], 3, 7, 7)})
        self.register_buffer("pos_embed", torch.empty(1, WIDTHS[0], 7, 7), persistent=False)
        self.register_buffer("pos_embed_window", torch.empty(1, WIDTHS[0], 8, 8), persistent=False)
        widths = [WIDTHS[stage] for stage, _ in _BLOCKS]
        self.blocks = nn.ModuleList(
            _Block(widths[max(index - 1, 0)], WIDTHS[stage], window)
            for index, (stage, window) in enumerate(_BLOCKS)
        )
        with safe_open(file, "pt") as tensors:
            for name, buffer in self.named_buffers():
                buffer.copy_(tensors.get_tensor(PREFIX + name))

    def forward(self, rgb: Tensor) -> list[Tensor]:
        projection = self.patch_embed["projection"]
        planes = functional.conv2d(rgb, projection.weight, projection.bias, stride=4, padding=3)
        height, width = planes.shape[2:]
        # Bicubic enlargement, as two products: ONNX Runtime's own takes a quarter of the network's time.
        positions = _bicubic_matrix(height) @ self.pos_embed @ _bicubic_matrix(width).transpose(2, 3)
        positions = positions + self.pos_embed_window.repeat(1, 1, height // 8, width // 8)
        tokens = (planes + positions).permute(0, 2, 3, 1)
        maps = {}
        for block, (stage, _) in zip(self.blocks, _BLOCKS, strict=True):
            tokens = block(tokens)
            maps[stage] = tokens.permute(0, 3, 1, 2)
        return list(maps.values())
