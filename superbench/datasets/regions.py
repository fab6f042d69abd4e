"""Tells a field of view or another region of interest, by its content, from an annotation."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter

from superbench.datasets.annotations import orientation_of
from superbench.errors import InputError
from superbench.files.images import IMAGE_SUFFIXES, load_image, read_mask
from superbench.files.labels import read_labels
from superbench.files.listing import spread

type _Inside = NDArray[np.bool_]

_SAMPLES = 6
_SIDE = 64  # Shapes are compared on a grid of this side, whatever their images' sizes.
_SMALLEST = 0.1  # Of the frame. Cells on a black ground, in smaller pieces, are an annotation.
_LARGE = 0.3  # A circle that fits a frame of 16:9 covers 0.44 of it.
_ALIKE = 0.9  # As intersection over union.
_SHIFTS = [(down, across) for down in (-4, 0, 4) for across in (-4, 0, 4) if down or across]
_ON_EDGES = 1.25  # The contrast across an outline, over that across its shifted copies.


def region_sign(pairs: Sequence[tuple[Path, Path]]) -> str:
    """What suggests that the files beside these images only outline the pixels to segment, if anything."""
    try:
        sample = [(image, _inside(path)) for image, path in spread(pairs, _SAMPLES)]
        # A mask that leaves nothing out is as likely in either role.
        sample = [(image, inside) for image, inside in sample if not inside.all()]
        masks = [inside for _, inside in sample]
        if not masks or min(map(_largest_piece, masks)) < _SMALLEST:
            return ""
        if all(map(_is_aperture, masks)):
            return "it is one large convex shape in the middle of the frame"
        if len(masks) > 2 and masks[0].mean() > 0.7 and all(_are_alike(masks[0], one) for one in masks):
            return "it is nearly the same in every image"
        if all(_leaves_out_a_blank(image, inside) for image, inside in sample):
            return "it only separates the picture from a blank surround"
        if len(masks) > 2 and _are_mostly_freehand(sample):
            return "it is a plain shape whose outline follows no edge in the image"
    except InputError:  # The check of the files reports it.
        pass
    return ""


def _inside(path: Path) -> _Inside:
    """What a file marks as a mask, on the grid. A map of several segments marks nothing."""
    try:
        labels = read_labels(path)
    except InputError:
        if path.suffix.lower() not in IMAGE_SUFFIXES:
            raise
        return _on_grid(read_mask(path))
    small = _on_grid(labels)
    two_levels = np.unique(small).size <= 2 or np.isin(small, (0, 255)).mean() > 0.9
    return (small > small.max() / 2) & two_levels


def _on_grid(pixels: np.ndarray) -> np.ndarray:
    rows, columns = (((np.arange(_SIDE) + 0.5) * size / _SIDE).astype(int) for size in pixels.shape[:2])
    return pixels[np.ix_(rows, columns)]


def _largest_piece(inside: _Inside) -> float:
    from scipy.ndimage import label

    return np.bincount(label(inside)[0][inside], minlength=1).max() / inside.size


def _are_alike(first: _Inside, second: _Inside) -> bool:
    return bool((first & second).sum() > _ALIKE * (first | second).sum())


def _solidity(inside: _Inside) -> float:
    """The share of its convex hull that it fills."""
    from scipy.spatial import ConvexHull

    cells = np.argwhere(inside)
    hull = ConvexHull(np.concatenate([cells + step for step in ((0, 0), (0, 1), (1, 0), (1, 1))]))
    return float(len(cells) / hull.volume)


def _is_aperture(inside: _Inside) -> bool:
    """Whether it is large, convex, its own mirror image, and clear of the corners: a disc or a fan."""
    offset = round(2 * inside.nonzero()[1].mean()) - (_SIDE - 1)  # From its mirror image.
    return bool(
        inside.mean() > _LARGE
        and _solidity(inside) > 0.93
        and not inside[:: _SIDE - 1, :: _SIDE - 1].any()
        and abs(offset) < 0.2 * _SIDE
        and _are_alike(inside, np.roll(inside[:, ::-1], offset, axis=1))
    )


def _leaves_out_a_blank(image: Path, inside: _Inside) -> bool:
    """Whether the image is black, white or missing outside, and a picture inside."""
    loaded = load_image(image)
    grey = _on_grid(loaded.rgb).mean(axis=2)
    if loaded.mask is not None and _are_alike(_on_grid(loaded.mask), inside):
        return True
    low, high = np.percentile(grey[~inside], (10, 90))
    darkest, brightest = np.percentile(grey[inside], (10, 90))
    return bool((high < 32 or low > 224) and brightest - darkest > max(16, 3 * (high - low)))


def _are_mostly_freehand(sample: Sequence[tuple[Path, _Inside]]) -> bool:
    """Whether over three quarters are, as an object here and there has a faint outline too."""
    exceptions = 0
    for image, inside in sample:
        exceptions += not _is_freehand(image, inside)
        if 4 * exceptions >= len(sample):
            return False
    return True


def _is_freehand(image: Path, inside: _Inside) -> bool:
    """Whether a plain shape lies on none of an image's edges, and is like its surroundings."""
    if _solidity(inside) < 0.8 or orientation_of(image) != 1:  # EXIF may have parted it from its object.
        return False
    picture = Image.fromarray(load_image(image).rgb)
    colours, grain = (
        np.atleast_3d(np.asarray(one.resize((_SIDE, _SIDE), Image.Resampling.BOX), np.float32))
        for one in (picture, picture.convert("L").filter(ImageFilter.FIND_EDGES))
    )
    # An object with a blurred outline still differs in colour, or in texture.
    if _stands_out(colours, inside) or _stands_out(grain, inside):
        return False
    steps = np.linalg.norm([one[2:] - one[:-2] for one in (colours, colours.swapaxes(0, 1))], axis=3)
    crossings = np.stack([one[2:] != one[:-2] for one in (inside, inside.T)])
    by_chance = np.mean([np.roll(steps, shift, (1, 2))[crossings].mean() for shift in _SHIFTS])
    usual, strong = np.percentile(steps, (50, 95))
    has_edges = strong > 3 * usual  # Noise has none to follow.
    return bool(has_edges and steps[crossings].mean() < _ON_EDGES * by_chance)


def _stands_out(planes: NDArray[np.float32], inside: _Inside) -> bool:
    """Whether the means within and without are further apart than the values scatter."""
    within, without = planes[inside], planes[~inside]
    apart = np.sum((within.mean(axis=0) - without.mean(axis=0)) ** 2)
    return bool(apart > np.sum(within.var(axis=0) + without.var(axis=0)))
