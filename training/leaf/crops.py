"""Random, augmented crops of annotated images.

`networks.crops` and `networks.colours` follow another recipe (fewer free rotations, blur after recolouring,
crops that may pass the image's edge), and each made shipped weights, so the two stay apart.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageFilter
from skimage.segmentation import find_boundaries

from superbench.kernels.colour import lab_planes

SIDE = 128
# The loss on the embedding sees this many pairs of pixels in a crop, under this many of its annotators.
POINTS = 2048
ANNOTATORS = 4
PAIR_DISTANCES = (1.5, 20.0)
SCALES = (0.65, 1.4)


@dataclass(frozen=True)
class Example:
    """An image, the share of annotators who put each pixel on a boundary (0–255), and (H, W, A) segments."""

    image: Image.Image
    boundaries: Image.Image
    segments: np.ndarray


def make_example(image: np.ndarray, truths: Sequence[np.ndarray]) -> Example:
    share = np.mean([find_boundaries(truth) for truth in truths], axis=0)
    boundaries = Image.fromarray(np.rint(255 * share).astype(np.uint8))
    return Example(Image.fromarray(image), boundaries, np.stack(truths, axis=-1).astype(np.int32))


def _log_uniform(random: np.random.Generator, limits: tuple[float, float], count: int) -> np.ndarray:
    low, high = np.log(limits)
    return np.exp(random.uniform(low, high, count))


def _placement(random: np.random.Generator, size: tuple[int, int]) -> np.ndarray:
    """A 2 × 3 map from a crop's (x, y, 1) into the image. Some crops keep the pixels, unresampled."""
    linear = np.diag([random.choice([-1.0, 1.0]), 1.0])
    resampled = random.random() < 0.7
    if resampled:
        angle = random.uniform(-np.pi, np.pi) if random.random() < 0.5 else random.normal(0, 0.15)
        rotation = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
        linear = rotation @ linear * _log_uniform(random, SCALES, 1) * _log_uniform(random, (0.9, 1.1), 2)
    reach = np.ceil(np.abs(linear).sum(axis=1) * SIDE / 2)
    # Clipping a wider draw gives the image's margins their share of the crops.
    centre = np.clip(np.rint(random.uniform(reach / 2, size - reach / 2)), reach, size - reach)
    return np.column_stack([linear, centre - linear @ [SIDE / 2, SIDE / 2]])


def _recoloured(random: np.random.Generator, image: Image.Image) -> np.ndarray:
    """The crop as floats on 0–1, with random colour balance, saturation, contrast and gamma."""
    pixels = np.asarray(image, np.float32) / 255
    to_grey = np.tile([[0.299], [0.587], [0.114]], 3)
    saturation = random.uniform(0.6, 1.4)
    mix = (saturation * np.eye(3) + (1 - saturation) * to_grey) * random.uniform(0.88, 1.12, 3)
    if random.random() < 0.25:
        mix = mix[:, random.permutation(3)]
    if random.random() < 0.1:
        mix = to_grey
    pixels = np.clip(pixels @ (mix * random.uniform(0.7, 1.2)).astype(np.float32), 0, 1)
    return pixels ** float(_log_uniform(random, (0.75, 1.33), 1)[0])


def _degraded(random: np.random.Generator, image: Image.Image) -> np.ndarray:
    """The recoloured crop as uint8. One in five is also blurred or noisy."""
    draw = random.random()
    if draw < 0.04:
        image = image.filter(ImageFilter.GaussianBlur(random.uniform(0.5, 2.5)))
    pixels = _recoloured(random, image)
    if 0.04 <= draw < 0.15:
        pixels += random.normal(0, _log_uniform(random, (0.015, 0.25), 1), pixels.shape)
    elif 0.15 <= draw < 0.2:
        hit = random.random((SIDE, SIDE, random.choice([1, 3]))) < _log_uniform(random, (0.01, 0.25), 1)
        pixels = np.where(hit, random.integers(0, 2, hit.shape), pixels)
    return np.rint(255 * np.clip(pixels, 0, 1)).astype(np.uint8)


def _point_pairs(random: np.random.Generator) -> np.ndarray:
    """(2, POINTS, 2) pixel positions as (x, y): uniform points, and a partner near each."""
    first = random.integers(0, SIDE, (POINTS, 2))
    step = _log_uniform(random, PAIR_DISTANCES, POINTS) * np.exp(2j * np.pi * random.random(POINTS))
    second = first + np.rint(np.column_stack([step.real, step.imag])).astype(np.int64)
    return np.stack([first, np.clip(second, 0, SIDE - 1)])


def random_crop(random: np.random.Generator, example: Example) -> dict[str, np.ndarray]:
    """The Lab planes and boundary shares of a crop, with pairs of points and the segments under them."""
    placement = _placement(random, example.image.size)
    warp = ((SIDE, SIDE), Image.Transform.AFFINE, tuple(placement.ravel()))
    image = example.image.transform(*warp, Image.Resampling.BICUBIC)
    boundaries = example.boundaries.transform(*warp, Image.Resampling.BILINEAR)
    points = _point_pairs(random)
    source = ((points + 0.5) @ placement[:, :2].T + placement[:, 2]).astype(np.int64)
    annotators = random.permutation(example.segments.shape[2])[:ANNOTATORS]
    return {
        "lab": lab_planes(_degraded(random, image)),
        "boundaries": np.asarray(boundaries, np.float32) / 255,
        "points": points,
        "segments": example.segments[source[..., 1], source[..., 0]][..., annotators],
    }
