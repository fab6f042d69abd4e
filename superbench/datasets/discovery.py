"""Tells images from annotations in a user's folder, and pairs them, by the usual ways of naming them."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from superbench.datasets.base import NO_SPLIT
from superbench.datasets.layout import Item
from superbench.errors import InputError
from superbench.files.images import IMAGE_SUFFIXES
from superbench.files.labels import LABEL_SUFFIXES
from superbench.files.listing import bullets
from superbench.files.matching import LABELS_ENDING, OVERLAY_ENDINGS, find_id

_TRUTH_WORD = (
    r"(?:gt|(?:ground[ _-]?)?truth|label(?:[ _-]?map)?|mask|ann(?:otation|otator)?|seg(?:mentation)?)s?"
)
_NUMBER = r"(?:[ _.-]?\d+)?"
_TRUTH_FOLDER = re.compile(_TRUTH_WORD + _NUMBER, re.IGNORECASE)
_TRUTH_STEM = re.compile(rf".+[ _.-]{_TRUTH_WORD}{_NUMBER}|{_TRUTH_WORD}[ _.-].+", re.IGNORECASE)
_IMAGE_FOLDERS = ("images", "image", "imgs", "img")
_ARRAY_SUFFIXES = (".npy", ".mat", ".csv", ".tsv")
_SPLIT_FOLDERS = {
    "train": "train",
    "training": "train",
    "val": "val",
    "valid": "val",
    "validation": "val",
    "test": "test",
    "testing": "test",
}


def is_image(name: Path) -> bool:
    """Whether a path within a folder is a picture: not an annotation, and not output of `segment`."""
    return name.suffix.lower() in IMAGE_SUFFIXES and not _is_marked(name) and not _is_output(name)


def discover(folder: Path, files: Sequence[Path]) -> dict[str, Item]:
    """The images among a folder's files, by id, each with its split and annotations."""
    names = _without_results([path.relative_to(folder) for path in files])
    images = [name for name in names if is_image(name)]
    if not images:
        raise InputError(f"holds no images ({', '.join(IMAGE_SUFFIXES)}), annotations apart")
    ids = _ids(images)
    truths = _annotations([name for name in names if not is_image(name) and not _is_output(name)], images)
    return {
        ids[image]: Item(_split(image), folder / image, [folder / name for name in truths[image]])
        for image in images
    }


def _without_results(names: list[Path]) -> list[Path]:
    """Leave out results folders, whose figures would pass for images and saved labels for annotations."""
    results = {name.parent.parent for name in names if name.match("runs/*.json")}
    if Path() in results:
        raise InputError("holds results as well as images; move them apart, and give --out another folder")
    return [name for name in names if results.isdisjoint(name.parents)]


def _is_output(name: Path) -> bool:
    return name.stem.endswith((LABELS_ENDING, *OVERLAY_ENDINGS))


def _is_marked(name: Path) -> bool:
    """Whether its folder or name says annotation. `face_mask.jpg` is too lossy to be one."""
    named = name.suffix.lower() in LABEL_SUFFIXES and _TRUTH_STEM.fullmatch(name.stem)
    in_images = name.parent.name.lower() in _IMAGE_FOLDERS
    return bool(named) or (not in_images and any(map(_TRUTH_FOLDER.fullmatch, name.parent.parts)))


def _groups(name: Path) -> list[str]:
    """The sub-folders that say more than what kind of file it is."""
    parts = name.parent.parts
    return [
        part for part in parts if part.lower() not in _IMAGE_FOLDERS and not _TRUTH_FOLDER.fullmatch(part)
    ]


def _split(image: Path) -> str:
    splits = (_SPLIT_FOLDERS.get(part.lower()) for part in image.parent.parts)
    return next(filter(None, splits), NO_SPLIT)


def _ids(images: Sequence[Path]) -> dict[Path, str]:
    """The file's stem, after its sub-folders where the stem alone is not unique."""
    stems = Counter(image.stem for image in images)
    ids = {
        image: "-".join([*(_groups(image) if stems[image.stem] > 1 else []), image.stem]) for image in images
    }
    uses = Counter(ids.values())
    if clashes := [image for image in images if uses[ids[image]] > 1]:
        raise InputError(
            f"these images share a name; rename them, or move annotations into a folder `labels`:"
            f"{bullets(clashes)}"
        )
    return ids


def _annotations(others: Sequence[Path], images: Sequence[Path]) -> dict[Path, list[Path]]:
    by_stem: dict[str, list[Path]] = defaultdict(list)
    for image in images:
        by_stem[image.stem.casefold()].append(image)
    truths: dict[Path, list[Path]] = {image: [] for image in images}
    strays = []
    for name in others:
        suffix, marked = name.suffix.lower(), _is_marked(name)
        if (marked and suffix in (*LABEL_SUFFIXES, *IMAGE_SUFFIXES)) or suffix in _ARRAY_SUFFIXES:
            if owner := _owner(name, by_stem):
                truths[owner].append(name)
            elif marked:
                strays.append(name)
    if any(truths.values()):
        strays = [name for name in strays if name.suffix.lower() != ".txt"]  # Notes and lists of classes.
    if strays and not all(truths.values()):
        raise InputError(
            f"some images have no annotation, and these annotations match no image:{bullets(strays)}"
        )
    return truths


def _owner(name: Path, by_stem: Mapping[str, list[Path]]) -> Path | None:
    """The image that an annotation's own folder, or else its name, points to."""
    found = find_id(name.stem.casefold(), by_stem)
    keys = [name.parent.name.casefold()] if _groups(name)[-1:] == [name.parent.name] else []
    for key in keys + ([found[0]] if found else []):
        candidates = [image for image in by_stem.get(key, []) if _may_pair(image, name)]
        if len(candidates) > 1:
            candidates = [image for image in candidates if set(_groups(image)) <= set(_groups(name))]
        if candidates:
            return max(candidates, key=lambda image: (len(_groups(image)), image.stem in name.stem))
    return None


def _may_pair(image: Path, annotation: Path) -> bool:
    """False if they lie in different splits."""
    return len({_split(image), _split(annotation)} - {NO_SPLIT}) <= 1
