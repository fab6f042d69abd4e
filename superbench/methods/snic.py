"""Simple non-iterative clustering: one pass of region growing under SLIC's distance."""

import numpy as np

from superbench.kernels.colour import lab_planes
from superbench.kernels.growing import SETTLED, framed_records
from superbench.kernels.heap import pack, pop, push, value_of
from superbench.kernels.jit import kernel
from superbench.kernels.seeds import grid_seeds, grid_step
from superbench.methods.base import Method, Parameter, Regularity

f32, u32 = np.float32, np.uint32


def place_seeds(shape: tuple[int, ...], k: int) -> np.ndarray:
    """The authors' grid: of the steps S and S − 1, the one whose count is closer to K."""
    usual = grid_step(shape, k)

    def count(step: int) -> int:
        return max(shape[0] // step, 1) * max(shape[1] // step, 1)

    def along(length: int) -> np.ndarray:
        margin = min(usual, length) // 2
        return np.arange(margin, min(length - margin + 1, length), step)

    step = min(usual, max(usual - 1, 1), key=lambda step: abs(count(step) - k))
    return grid_seeds(along(shape[0]), along(shape[1]))[: count(step)]


@kernel
def _grow(
    pixels: np.ndarray,
    stride: int,
    seeds: np.ndarray,
    weight: float,
    labels: np.ndarray,
    sums: np.ndarray,
    heap: np.ndarray,
) -> None:
    """Only a pixel's best offer can win, so a worse one is never queued."""
    for size in range(seeds.size):
        labels[seeds[size]], pixels[seeds[size], 3] = size, 0
        push(heap, size, pack(0, seeds[size]))
    size = seeds.size
    while size:
        pixel = u32(value_of(pop(heap, size)))
        size -= 1
        if pixels[pixel, 3] == SETTLED:
            continue
        pixels[pixel, 3] = SETTLED
        label = u32(labels[pixel])
        y, x = pixel // u32(stride), pixel % u32(stride)
        for channel in range(3):
            sums[label, channel] += pixels[pixel, channel]
        sums[label, 3] += y
        sums[label, 4] += x
        sums[label, 5] += 1
        share = 1 / sums[label, 5]
        lightness, a, b = (
            f32(sums[label, 0] * share),
            f32(sums[label, 1] * share),
            f32(sums[label, 2] * share),
        )
        down, right = f32(y - sums[label, 3] * share), f32(x - sums[label, 4] * share)
        for dy, dx in ((0, -1), (-1, 0), (0, 1), (1, 0)):
            near = u32(pixel + dy * stride + dx)
            cost = (
                (pixels[near, 0] - lightness) ** 2 + (pixels[near, 1] - a) ** 2 + (pixels[near, 2] - b) ** 2
            )
            cost += f32(weight) * ((down + f32(dy)) ** 2 + (right + f32(dx)) ** 2)
            if cost < pixels[near, 3]:
                pixels[near, 3], labels[near] = cost, label
                push(heap, size, pack(cost, near))
                size += 1


def segment(lab: np.ndarray, k: int, compactness: float) -> np.ndarray:
    seeds = place_seeds(lab.shape[1:], k)
    pixels = framed_records(lab)
    stride = pixels.shape[1]
    labels = np.zeros(pixels.shape[:2], np.int32)
    weight = compactness**2 * len(seeds) / lab[0].size
    sums, heap = np.zeros((len(seeds), 6)), np.empty(3 * labels.size, np.int64)
    _grow(pixels.reshape(-1, 4), stride, (seeds + 1) @ (stride, 1), weight, labels.reshape(-1), sums, heap)
    return labels[1:-1, 1:-1]


METHOD = Method(
    title="SNIC",
    citation="Achanta and Süsstrunk, “Superpixels and polygons using simple non-iterative clustering”, "
    "CVPR, 2017",
    prepare=lab_planes,
    segment=segment,
    parameters={
        "compactness": Parameter(
            18.0, "The paper's m: the Lab distance that counts as much as one grid step.", maximum=1e6
        ),
    },
    regularity=Regularity("compactness", 0.5),
)
