"""Noise and blur. Noise is seeded by the image's id, so every method and every run sees the same pixels."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from superbench.errors import InputError
from superbench.files.pixels import Image
from superbench.methods.parameters import Parameter


class Degradation(NamedTuple):
    """What is done to an image before a method sees it. By default, nothing."""

    kind: str = ""
    level: float = 0.0


@dataclass(frozen=True)
class _Kind:
    """`apply(image, level, generator)` gives values on 0–255."""

    apply: Callable[[np.ndarray, float, np.random.Generator], np.ndarray]
    level: Parameter


def _gaussian(image: np.ndarray, level: float, generator: np.random.Generator) -> np.ndarray:
    return image + np.float32(255 * level) * generator.standard_normal(image.shape, np.float32)


def _salt_pepper(image: np.ndarray, level: float, generator: np.random.Generator) -> np.ndarray:
    draw = generator.random((*image.shape[:2], 1), np.float32)
    return np.where(draw < level, np.uint8(255) * (draw < level / 2), image)


def _blur(image: np.ndarray, level: float, generator: np.random.Generator) -> np.ndarray:
    from scipy.ndimage import gaussian_filter

    return gaussian_filter(image, (level, level, 0), output=np.float32)


DEGRADATIONS = {
    "gaussian": _Kind(_gaussian, Parameter(0.0, "its standard deviation on a 0–1 scale", maximum=1)),
    "salt-pepper": _Kind(_salt_pepper, Parameter(0.0, "the share of pixels hit", maximum=1)),
    "blur": _Kind(_blur, Parameter(0.0, "its standard deviation in pixels", maximum=100)),
}


def check_degradation(kind: str, level: object) -> Degradation:
    """The kind and level as rows hold them. Level 0 of any kind is the clean image."""
    if kind not in DEGRADATIONS:
        raise InputError(f"unknown degradation {kind!r}; the degradations: {', '.join(DEGRADATIONS)}")
    parameter = DEGRADATIONS[kind].level
    strength = parameter.checked(f"the level of {kind}, {parameter.doc},", level)
    return Degradation(kind, strength) if strength else Degradation()


def degraded(image: Image, image_id: str, degradation: Degradation) -> Image:
    """A degraded copy, in which bands keep their precision."""
    kind, level = degradation
    if not kind:
        return replace(image, rgb=image.rgb.copy())
    generator = np.random.default_rng(zlib.crc32(f"{kind} {image_id}".encode(errors="replace")))
    apply, bands = DEGRADATIONS[kind].apply, image.bands
    rgb = np.rint(apply(image.rgb, level, generator)).clip(0, 255).astype(np.uint8)
    if bands is not None:
        values = apply(255 * np.moveaxis(bands, 0, -1), level, generator).clip(0, 255) / 255
        bands = np.ascontiguousarray(np.moveaxis(values, -1, 0), np.float32)
    return replace(image, rgb=rgb, bands=bands)
