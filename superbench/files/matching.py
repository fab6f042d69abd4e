"""Matches files to image ids by name."""

import re
from collections import defaultdict
from collections.abc import Container, Iterable
from pathlib import Path

from superbench.errors import InputError
from superbench.files.labels import LABEL_SUFFIXES
from superbench.files.listing import bullets, visible_files

# How the names of the files that `superbench segment` writes end, before the suffix.
LABELS_ENDING = "_superpixel-labels"
OVERLAY_ENDINGS = ("_superpixel-boundaries", "_superpixel-means")


def find_id(stem: str, ids: Container[str]) -> tuple[str, int] | None:
    """The earliest and then longest id that stands in the name as whole words, and where it starts."""
    breaks = [found.start() for found in re.finditer(r"[\W_]", stem)]
    for start in (0, *(position + 1 for position in breaks)):
        for stop in (len(stem), *reversed(breaks)):
            if stop > start and stem[start:stop] in ids:
                return stem[start:stop], start
    return None


def match_label_files(folder: str | Path, ids: Iterable[str], others: Iterable[str] = ()) -> dict[str, Path]:
    """Each image's label file, at any depth, or an error that lists the missing and ambiguous.

    A file named by the id alone wins over one that starts with it (`100007_img.csv`), and that over one
    that holds it later (`slic-100007.png`). Letter case counts only where it tells two ids apart.
    `others` are further ids of the data set: the file of `cell_2` must not pass for that of `cell`.
    """
    folder, ids = Path(folder), list(ids)
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder")
    known = {*ids, *others}
    fold = str.casefold if len(set(map(str.casefold, known))) == len(known) else str
    by_name = {fold(image_id): image_id for image_id in known}
    ranked: dict[str, dict[int, list[Path]]] = defaultdict(lambda: defaultdict(list))
    for path in visible_files(folder):
        is_label_map = path.suffix.lower() in LABEL_SUFFIXES and not path.stem.endswith(OVERLAY_ENDINGS)
        if is_label_map and (found := find_id(fold(path.stem), by_name)):
            key, start = found
            ranked[by_name[key]][(key != fold(path.stem)) + (start > 0)].append(path)
    best = {image_id: ranks[min(ranks)] for image_id in ids if (ranks := ranked.get(image_id))}
    faults = [
        f"several files for {image_id}: {', '.join(str(path.relative_to(folder)) for path in paths)}"
        for image_id, paths in best.items()
        if len(paths) > 1
    ]
    if missing := [image_id for image_id in ids if image_id not in best]:
        faults.insert(0, f"missing for {len(missing)} of {len(ids)} images: {', '.join(missing)}")
    if faults:
        raise InputError(f"{folder} must hold one label map per image, named by its id:{bullets(faults)}")
    return {image_id: best[image_id][0] for image_id in ids}
