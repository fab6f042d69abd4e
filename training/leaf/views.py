"""Augmented crops with the frozen trunk's maps of them, computed once, so that a CPU can train the head."""

from pathlib import Path

import torch
from torch import Tensor

from training.leaf.large import LargeNetwork
from training.networks.colours import degraded, recoloured
from training.networks.crops import Crops, Examples

_SIDE = 320
_TOKEN = 10  # The side, in the image's pixels, of a cell of the trunk's coarsest map.


@torch.no_grad()
def write_views(examples: Examples, network: LargeNetwork, folder: Path, count: int) -> None:
    """Write one file of 6 MB for each view."""
    folder.mkdir(parents=True, exist_ok=True)
    for index in range(count):
        crops = examples.crops(1, _SIDE, annotators=5, resampled_share=0.5)
        rgb = 255 * degraded(recoloured(crops.rgb))
        maps = [planes.half() for planes in network.trunk_maps(rgb)]
        torch.save(
            [rgb.round().byte(), crops.boundaries.half(), crops.segments, *maps], folder / f"{index}.pt"
        )


class Views:
    """The files that `write_views` wrote."""

    def __init__(self, folder: Path) -> None:
        self.views = [torch.load(file, mmap=True) for file in sorted(folder.glob("*.pt"))]

    def _crop(self, side: int) -> list[Tensor]:
        view = self.views[torch.randint(len(self.views), ())]
        # Clipping a wider draw gives the margins their share of the crops.
        room = (_SIDE - side) // _TOKEN
        top, left = (_TOKEN * torch.randint(-2, room + 3, (2,)).clamp(0, room)).tolist()

        def part(start: int, length: int) -> slice:
            return slice(start * length // _SIDE, (start + side) * length // _SIDE)

        return [each[..., part(top, each.shape[2]), part(left, each.shape[3])] for each in view]

    def crops(self, count: int, side: int) -> tuple[Crops, list[Tensor]]:
        """Random crops, whose side is a multiple of 10, and the trunk's maps of them."""
        rgb, boundaries, segments, *maps = map(
            torch.cat, zip(*(self._crop(side) for _ in range(count)), strict=True)
        )
        maps = [planes.to(torch.float32, memory_format=torch.channels_last) for planes in maps]
        return Crops(rgb / 255, boundaries.float(), segments), maps
