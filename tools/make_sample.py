"""Draws the `sample` data set: synthetic scenes with exact ground truth.

    python tools/make_sample.py [FOLDER]

The scenes hold what makes photographs hard: neighbours of nearly one colour, texture and shadows that are
stronger than the outlines, thin parts, blur and noise. The committed files are the data set; another
version of a library may draw slightly different ones, which would void every baseline.
"""

import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage
from skimage import color, measure, segmentation

SEED = 2024
OVERSAMPLING = 3  # Odd, so that a pixel's label is the one at its exact centre.
SMALLEST_REGION = 25 * OVERSAMPLING**2
LANDSCAPE, PORTRAIT = (240, 320), (320, 240)

Generator = np.random.Generator
Shape = tuple[int, int]


def noise(rng: Generator, shape: Shape, size: float) -> np.ndarray:
    """A smooth random field of unit variance, whose features are about `size` samples wide."""
    coarse = rng.normal(size=[int(side / size) + 3 for side in shape]).astype(np.float32)
    field = np.asarray(Image.fromarray(coarse).resize(shape[::-1], Image.Resampling.BICUBIC))
    return (field - field.mean()) / field.std()


def fractal(rng: Generator, shape: Shape, size: float, falloff: float = 0.6) -> np.ndarray:
    field = np.sum([falloff**octave * noise(rng, shape, size / 2**octave) for octave in range(4)], axis=0)
    return field / field.std()


def polygon(shape: Shape, points: np.ndarray) -> np.ndarray:
    """The mask of a polygon, whose corners are complex numbers x + iy."""
    canvas = Image.new("1", shape[::-1])
    ImageDraw.Draw(canvas).polygon([(point.real, point.imag) for point in points], fill=1)
    return np.asarray(canvas)


def somewhere(rng: Generator, shape: Shape) -> complex:
    return complex(rng.uniform(0, shape[1]), rng.uniform(0, shape[0]))


def turn(rng: Generator) -> complex:
    return np.exp(2j * np.pi * rng.random())


def ground(rng: Generator, shape: Shape, level: float) -> np.ndarray:
    """All that lies below a ragged horizon."""
    horizon = level * shape[0] + 35 * fractal(rng, (1, shape[1]), 260, falloff=0.45)
    return np.arange(shape[0])[:, None] > horizon


def pebble(rng: Generator, shape: Shape) -> np.ndarray:
    angles = np.linspace(0, 2 * np.pi, 360)
    waves = sum(rng.normal(0, 0.2 / n**1.2) * np.cos(n * angles + rng.uniform(0, 7)) for n in range(2, 24))
    outline = rng.uniform(50, 150) * (1 + waves) * (np.cos(angles) + 0.7j * np.sin(angles))
    return polygon(shape, somewhere(rng, shape) + outline * turn(rng))


def block(rng: Generator, shape: Shape) -> np.ndarray:
    corners = np.array([-1, 1, 1, -1]) * rng.uniform(25, 130) + np.array([-1j, -1j, 1j, 1j]) * rng.uniform(
        40, 190
    )
    return polygon(shape, somewhere(rng, shape) + corners * np.exp(1j * rng.normal(0, 0.25)))


def flower(rng: Generator, shape: Shape) -> np.ndarray:
    angles = np.linspace(0, 2 * np.pi, 720)
    radii = rng.uniform(70, 150) * (0.3 + 0.7 * np.abs(np.cos(rng.integers(4, 9) * angles / 2)) ** 1.5)
    return polygon(shape, somewhere(rng, shape) + radii * np.exp(1j * angles) * turn(rng))


def stem(rng: Generator, shape: Shape) -> np.ndarray:
    """A long, bent stroke, three to eight pixels wide."""
    heading = turn(rng) * np.exp(1j * np.cumsum(rng.normal(0, 0.06, 80)))
    path = np.cumsum(heading * rng.uniform(5, 9))
    path += somewhere(rng, shape) - path.mean()
    side = 1j * heading * np.linspace(12, 5, len(path))
    return polygon(shape, np.concatenate([path + side, (path - side)[::-1]]))


def texture(rng: Generator, shape: Shape) -> np.ndarray:
    """A pattern of lightness: plain, grain, stripes, spots or marble."""
    rows, columns = np.indices(shape, np.float32)
    match rng.integers(5):
        case 0:
            return 1.2 * fractal(rng, shape, 80)
        case 1:
            return rng.uniform(3, 7) * fractal(rng, shape, rng.uniform(24, 40), falloff=0.9)
        case 2:
            along = ((columns + 1j * rows) * turn(rng)).real + 9 * noise(rng, shape, 70)
            return rng.uniform(4, 10) * np.tanh(2 * np.sin(along / rng.uniform(2.5, 6)))
        case 3:
            return rng.choice([-16, 14]) * np.clip(3 * (noise(rng, shape, rng.uniform(10, 20)) - 0.9), 0, 1)
        case _:
            return rng.uniform(5, 8) * (np.abs(fractal(rng, shape, 90)) - 0.8)


def surface(rng: Generator, lab: np.ndarray, shape: Shape) -> np.ndarray:
    """One colour, textured and shaded."""
    shading = noise(rng, shape, 260)[..., None] * [4, *rng.normal(0, 1.5, 2)]
    return lab + shading + texture(rng, shape)[..., None] * [1, *rng.normal(0, 0.25, 2)]


def regions(masks: list[np.ndarray]) -> np.ndarray:
    """Stack the masks, later ones on top, and number the visible pieces. Slivers go to their neighbours."""
    top = np.zeros(masks[0].shape, int)
    for number, mask in enumerate(masks, 1):
        top[mask] = number
    pieces = measure.label(top + 1, connectivity=1)
    top = np.where(np.bincount(pieces.ravel())[pieces] < SMALLEST_REGION, 0, top + 1)
    return segmentation.expand_labels(top, distance=np.inf) - 1


def paint(rng: Generator, layers: np.ndarray, palette: np.ndarray) -> np.ndarray:
    """The scene in sRGB on 0–1. Few base colours serve many objects, so some outlines are faint."""
    lab = np.zeros((*layers.shape, 3))
    for layer, box in enumerate(ndimage.find_objects(layers + 1)):
        if box:
            inside = layers[box] == layer
            base = rng.choice(palette) + rng.normal(0, [5, 3, 3])
            lab[box][inside] = surface(rng, base, inside.shape)[inside]
    shadow = np.clip(5 * (fractal(rng, layers.shape, 330, falloff=0.35) - 0.7), 0, 1)
    lab *= 1 - shadow[..., None] * [0.22, 0.15, 0.15]
    return color.lab2rgb(lab.clip([5, -60, -60], [97, 60, 60]))


def photograph(rng: Generator, scene: np.ndarray) -> np.ndarray:
    """Blur, sample and add sensor noise."""
    blur = OVERSAMPLING * rng.uniform(0.5, 0.8)
    pixels = 255 * centres(ndimage.gaussian_filter(scene, (blur, blur, 0)))
    return np.rint(pixels + rng.normal(0, 1.3, (*pixels.shape[:2], 1))).clip(0, 255).astype(np.uint8)


def centres(fine: np.ndarray) -> np.ndarray:
    return fine[OVERSAMPLING // 2 :: OVERSAMPLING, OVERSAMPLING // 2 :: OVERSAMPLING]


# Base colours in CIELAB.
EARTH = [(62, 6, 22), (45, 10, 20), (70, -2, 4), (38, -8, 16)]
GREEN = [(52, -26, 30), (38, -18, 18), (66, -12, 38), (58, 30, 14)]
STONE = [(66, 0, 3), (48, 1, -6), (54, 22, 20), (74, -4, -14)]
WATER = [(52, -14, -16), (40, -2, -22), (68, -16, 0), (64, 22, 30)]

# Name → size, base colours, and how many of each object.
SCENES: dict[str, tuple[Shape, list, dict[Callable[[Generator, Shape], np.ndarray], int]]] = {
    "beach": (LANDSCAPE, EARTH, {pebble: 16}),
    "garden": (PORTRAIT, GREEN, {stem: 4, flower: 7}),
    "harbour": (LANDSCAPE, WATER, {block: 8, stem: 3, pebble: 3}),
    "meadow": (LANDSCAPE, GREEN, {pebble: 6, flower: 4, stem: 2}),
    "quarry": (PORTRAIT, STONE, {block: 5, pebble: 9}),
    "reef": (LANDSCAPE, WATER, {pebble: 7, flower: 5}),
    "thicket": (PORTRAIT, EARTH, {pebble: 5, stem: 8}),
    "town": (LANDSCAPE, STONE, {block: 16, stem: 1}),
}


def main(folder: Path) -> None:
    for number, (name, (size, palette, objects)) in enumerate(SCENES.items()):
        rng = np.random.default_rng([SEED, number])
        shape = (size[0] * OVERSAMPLING, size[1] * OVERSAMPLING)
        masks = [ground(rng, shape, level) for level in (0.3, 0.65)]
        masks += [draw(rng, shape) for draw, count in objects.items() for _ in range(count)]
        layers = regions(masks)
        image = photograph(rng, paint(rng, layers, np.array(palette, float)))
        truth = centres(measure.label(layers + 1, connectivity=1)).astype(np.uint8)
        for kind, pixels in (("images", image), ("labels", truth)):
            (folder / kind).mkdir(parents=True, exist_ok=True)
            Image.fromarray(pixels).save(folder / kind / f"{name}.png", optimize=True)


if __name__ == "__main__":
    main(
        Path(sys.argv[1])
        if len(sys.argv) > 1
        else Path(__file__).parent.parent / "superbench/datasets/sample"
    )
