"""Reads splits from text files that list image ids, as VOC's ImageSets do."""

import re
from collections.abc import Container
from pathlib import Path

from superbench.errors import InputError
from superbench.files.label_text import read_text
from superbench.files.naming import SPLIT_NAMES, stem
from superbench.files.reading import reading


def listed_splits(folder: Path, pattern: str, ids: Container[str]) -> dict[str, str]:
    """The split of each image that a list names. A line starts with an id, or with the image's path."""
    splits: dict[str, str] = {}
    for word, split in SPLIT_NAMES.items():
        if (file := folder / pattern.replace("{split}", word)).is_file():
            with reading(file.name):
                for number, line in enumerate(read_text(file).splitlines(), 1):
                    whole = line.replace("\\", "/").strip(' \t",;')
                    if not whole or whole.startswith("#"):
                        continue
                    first = re.split(r'[\s",;]', whole)[0]
                    found = next(
                        (one for one in (whole, stem(whole), first, stem(first)) if one in ids), None
                    )
                    if found is None:
                        raise InputError(f"line {number}: no image has the id {whole[:80]!r}")
                    if splits.setdefault(found, split) != split:
                        raise InputError(f"line {number}: {found} is also in the {splits[found]} split")
    if not splits:
        raise InputError(f"no train, val or test list at {pattern} names an image")
    return splits
