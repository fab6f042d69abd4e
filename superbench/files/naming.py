"""What the usual names of files and folders say. A name is a path within a folder, with forward slashes."""

import re
from functools import lru_cache
from posixpath import basename, dirname, splitext

from superbench.files.labels import LABEL_SUFFIXES
from superbench.files.matching import LABELS_ENDING, OVERLAY_ENDINGS

SPLIT_NAMES = {
    "training": "train",
    "train": "train",
    "validation": "val",
    "valid": "val",
    "val": "val",
    "testing": "test",
    "test": "test",
}
_TRUTH_WORD = (
    r"(?:gt|(?:ground[ _-]?)?truth|label(?:[ _-]?map)?|mask|ann(?:otation|otator)?|seg(?:mentation)?)s?"
)
_NUMBER = r"(?:[ _.-]?\d+)?"
TRUTH_FOLDER = re.compile(_TRUTH_WORD + _NUMBER, re.IGNORECASE)
_TRUTH_STEM = re.compile(rf".+[ _.-]{_TRUTH_WORD}{_NUMBER}|{_TRUTH_WORD}[ _.-].+", re.IGNORECASE)
_IMAGE_FOLDERS = ("images", "image", "imgs", "img")
SPLIT_WORD = re.compile(rf"(?<![a-z])(?:{'|'.join(SPLIT_NAMES)})(?=annot|[^a-z]|$)", re.IGNORECASE)


def stem(name: str) -> str:
    """The file's own name without its suffix."""
    return splitext(basename(name))[0]


def suffix(name: str) -> str:
    """The suffix in lower case, with its dot."""
    return splitext(name)[1].lower()


def is_output(name: str) -> bool:
    """Whether `superbench segment` wrote it."""
    return stem(name).endswith((LABELS_ENDING, *OVERLAY_ENDINGS))


def is_marked(name: str) -> bool:
    """Whether its folder or name says annotation. `face_mask.jpg` is too lossy to be one."""
    named = suffix(name) in LABEL_SUFFIXES and _TRUTH_STEM.fullmatch(stem(name))
    return bool(named) or _is_marked_folder(dirname(name))


@lru_cache(1024)
def _is_marked_folder(folder: str) -> bool:
    parts = folder.lower().split("/")
    return parts[-1] not in _IMAGE_FOLDERS and any(map(TRUTH_FOLDER.fullmatch, parts))


@lru_cache(1024)
def groups(folder: str) -> tuple[str, ...]:
    """The sub-folders that say more than what kind of file they hold."""
    parts = filter(None, folder.split("/"))
    return tuple(
        part for part in parts if part.lower() not in _IMAGE_FOLDERS and not TRUTH_FOLDER.fullmatch(part)
    )


@lru_cache(1024)
def named_split(folder: str) -> str | None:
    """The split that a folder such as `val`, `val_labels` or `valannot` is named after."""
    words = [part for part in folder.split("/") if part.lower() in SPLIT_NAMES] or SPLIT_WORD.findall(folder)
    return SPLIT_NAMES[words[0].lower()] if words else None
