"""Says which pictures in a folder look like photographs and which like label maps, from a few of a kind."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from enum import Enum, auto
from pathlib import Path
from posixpath import dirname

import numpy as np

from superbench.errors import InputError
from superbench.files.label_content import count_shades, distinct_values, is_painted, is_photograph
from superbench.files.label_pictures import picture_numbers
from superbench.files.labels import LABEL_SUFFIXES
from superbench.files.listing import spread
from superbench.files.matching import find_id
from superbench.files.naming import is_marked, is_output, stem, suffix
from superbench.files.rasters import open_raster
from superbench.files.reading import reading

_SAMPLES = 5
_MANY_FOLDERS = 12  # More sub-folders than this are classes, scenes or cases, not kinds of file.
_COMMON_SHARE = 0.02
_HIGHEST_CLASS = 64  # A picture with nothing brighter would be black.


class Look(Enum):
    """What a picture's content suggests."""

    PHOTOGRAPH = auto()
    BLANK = auto()  # One value, or unreadable: it could be anything.
    FLAT = auto()  # Flat colours or nearly black and white: a drawing, a scan, or an annotation.
    PAINTED = auto()  # Flat colours in a lossy file. `looks` resolves it to one of the others.
    LABELS = auto()  # Flat, and grey with the values that only label maps have.


def looks(pictures: Mapping[str, Path]) -> dict[str, Look]:
    """Each picture's look, which it shares with those that are named and placed alike."""
    stems = Counter(stem(name).casefold() for name in pictures)
    found: dict[str, Look] = {}
    for names in _alike(list(pictures), stems):
        # A lossy file can only be someone's attempt at a mask if it is named after another picture.
        if suffix(names[0]) in LABEL_SUFFIXES or any(_has_namesake(name, stems) for name in names):
            look = _usual_look([pictures[name] for name in spread(names, _SAMPLES)])
        else:
            look = Look.PHOTOGRAPH
        found |= dict.fromkeys(names, look)
    painted = Look.FLAT if Look.PHOTOGRAPH in found.values() else Look.PHOTOGRAPH
    return {name: painted if found[name] == Look.PAINTED else found[name] for name in pictures}


def images_among(folder: Path, pictures: Sequence[Path]) -> list[Path]:
    """A folder's pictures, without annotations and output of `segment`.

    An annotation is named as one, or looks like a label map among photographs.
    """
    names = {path.relative_to(folder).as_posix(): path for path in pictures}
    seen = looks({name: path for name, path in names.items() if not is_marked(name) and not is_output(name)})
    photographs = {stem(name).casefold() for name, look in seen.items() if look == Look.PHOTOGRAPH}

    def is_annotation(name: str) -> bool:
        if seen[name] == Look.FLAT:
            return bool(find_id(stem(name).casefold(), photographs))
        return seen[name] == Look.LABELS and bool(photographs)

    return [names[name] for name in seen if not is_annotation(name)]


def _has_namesake(name: str, stems: Counter[str]) -> bool:
    return stems[stem(name).casefold()] > 1 or _extends_a_name(name, stems)


def _extends_a_name(name: str, stems: Counter[str]) -> bool:
    own = stem(name).casefold()
    shorter = (re.sub(r"[\W_]+[^\W_]*$", "", own), re.sub(r"^[^\W_]*[\W_]+", "", own))
    return any(part != own and find_id(part, stems) for part in shorter)


def _alike(names: Sequence[str], stems: Counter[str]) -> list[list[str]]:
    """The names in groups: by folder, by suffix, and by a first and a last word that many of them have."""
    places = _places({dirname(name) for name in names})
    by_place: dict[tuple[str, str], list[str]] = defaultdict(list)
    for name in names:
        by_place[places[dirname(name)], suffix(name)].append(name)
    alike: dict[object, list[str]] = defaultdict(list)
    for place, own in by_place.items():
        words = [re.split(r"[\W_]+", re.sub(r"\d", "", stem(name).casefold())) for name in own]
        uses = Counter(word for some in words for word in {some[0], some[-1]})
        for name, some in zip(own, words, strict=True):
            ends = (word if uses[word] >= _COMMON_SHARE * len(own) else "" for word in (some[0], some[-1]))
            alike[place, *ends, _extends_a_name(name, stems)].append(name)
    return list(alike.values())


def _places(folders: set[str]) -> dict[str, str]:
    """Each folder's path, with `*` for any part that is one of many."""
    paths = {folder: folder.split("/") for folder in folders}
    for depth in range(max(map(len, paths.values()), default=0)):
        children = defaultdict(set)
        deep = [parts for parts in paths.values() if len(parts) > depth]
        for parts in deep:
            children[*parts[:depth]].add(parts[depth])
        for parts in deep:
            if len(children[*parts[:depth]]) > _MANY_FOLDERS:
                parts[depth] = "*"
    return {folder: "/".join(parts) for folder, parts in paths.items()}


def _usual_look(samples: Sequence[Path]) -> Look:
    seen: Counter[Look] = Counter()
    for path in samples:
        try:
            look = _look(path)
        except InputError:  # The check of every file reports it.
            continue
        seen[look] += look != Look.BLANK
        if seen[look] == 2:
            break
    return max(seen, key=lambda look: seen[look]) if seen.total() else Look.BLANK


def _look(path: Path) -> Look:
    with reading(path), open_raster(path) as raster:
        pixels = raster.shape[0] * raster.shape[1]
        # No label map compresses that badly, so a large photograph need not be decoded.
        if path.suffix.lower() == ".png" and pixels > 10**5 and path.stat().st_size > pixels / 2:
            return Look.PHOTOGRAPH
        read, lossy = picture_numbers(raster), raster.lossy
    numbers = read.as_annotation()
    if numbers.ndim != 2 or not np.isfinite(numbers).all():
        return Look.PHOTOGRAPH
    if numbers.dtype.kind == "f" and (numbers % 1).any():
        numbers = np.rint(numbers * (255 if numbers.max() <= 1 else 1))  # A soft mask may be on 0–1.
    numbers = numbers.astype(np.int64)
    colours = np.broadcast_to(np.atleast_3d(read.pixels)[..., :3], (*numbers.shape, 3))
    unlike_a_mask = Look.PAINTED if lossy and is_painted(colours) else Look.PHOTOGRAPH
    if is_photograph(numbers):
        return unlike_a_mask
    values = distinct_values(numbers)
    if values.size == 1:
        return Look.PHOTOGRAPH if lossy else Look.BLANK
    if lossy or count_shades(numbers, values):
        black, white = np.mean(numbers < 16), np.mean((numbers >= 240) & (numbers <= 255))
        two_levels = min(black, white) > 0 and black + white > 0.8
        mostly_flat = not lossy and np.mean(numbers[:, 1:] == numbers[:, :-1]) > 0.8
        return Look.FLAT if two_levels or mostly_flat else unlike_a_mask
    classes = values[values != 255]
    return Look.LABELS if classes[-1] < max(_HIGHEST_CLASS, 2 * classes.size) else Look.FLAT
