"""Finds users' label maps: a sub-folder per K, and in it a file per image, matched by name."""

import re
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from superbench.errors import InputError
from superbench.files.label_content import distinct_values, has_outside, is_overlay, overflow
from superbench.files.labels import LABEL_SUFFIXES, PICTURE_SUFFIXES, read_labels
from superbench.files.listing import bullets, visible_files

# How the names of the files that `superbench segment` writes end, before the suffix.
LABELS_ENDING = "_superpixel-labels"
OVERLAY_ENDINGS = ("_superpixel-boundaries", "_superpixel-means")
_K_FOLDER = re.compile(
    r"(?:(?:.*[\W_])?(?:k|n|nc|sp|n_?spixels?|n_?segments|superpixels?)[\s_=-]*)?0*([1-9]\d*)"
    r"(?:[\s_-]*(?:sp|superpixels?))?",
    re.IGNORECASE,
)
_OVERLAY = (
    "looks like a picture of superpixels (an overlay), not like their labels; save the label map itself"
)
_OUTSIDE = (
    "has -1, the outside of a mask, on pixels that are scored; give the mask that it was made with as "
    '--mask FILE or --mask "masks/{id}.png". If -1 is a superpixel, add 1 to the labels'
)


def find_label_maps(
    folder: Path,
    shapes: Mapping[str, tuple[int, int]],
    all_ids: Sequence[str],
    ks: Sequence[int] | None,
    mask_of: Callable[[str], NDArray[np.bool_] | None] = lambda _: None,
) -> dict[int, dict[str, Path]]:
    """The files by K and image. Every one is read first, and all faults are listed together.

    `shapes` has the images that need a map, and `all_ids` every image of their data set. `mask_of`
    gives the pixels on which an image is scored, or None for all.
    """
    faults: list[str] = []
    files: dict[int, dict[str, Path]] = {}
    for k, own_folder in _folders_by_k(folder, ks).items():
        matched, unmatched = match_label_files(own_folder, list(shapes), all_ids)
        faults += [f"{own_folder}: {fault}" for fault in unmatched]
        counts = []
        for image_id, file in matched.items():
            try:
                counts.append(_checked_count(file, shapes[image_id], k, partial(mask_of, image_id)))
            except InputError as error:
                faults.append(str(error))
        if not faults:
            files[k or round(fmean(counts))] = matched
    if faults:
        raise InputError(f"these label maps cannot be scored:{bullets(faults)}")
    return files


def _checked_count(
    file: Path, shape: tuple[int, int], k: int | None, mask: Callable[[], NDArray[np.bool_] | None]
) -> int:
    """The number of superpixels in a file, if it holds a sound label map."""
    labels = read_labels(file, shape)
    if file.suffix.lower() in PICTURE_SUFFIXES and is_overlay(labels):
        raise InputError(f"{file}: {_OVERLAY}")
    if has_outside(labels) and ((scored := mask()) is None or (labels[scored] == -1).any()):
        raise InputError(f"{file}: {_OUTSIDE}")
    if damage := overflow(labels, k):
        raise InputError(f"{file}: {damage}; save the map with more bits, as a 16-bit PNG or as NPY")
    return int(np.count_nonzero(distinct_values(labels) != -1))


def _is_for_viewing(file: Path) -> bool:
    try:
        return file.suffix.lower() in PICTURE_SUFFIXES and is_overlay(read_labels(file))
    except InputError:
        return False


def k_of(folder: Path) -> int | None:
    """The count that a folder is named by, as in `400`, `k400` or SpixelFCN's `SPixelNet_nSpixel_400`."""
    match = _K_FOLDER.fullmatch(folder.name)
    return int(match[1]) if match else None


def _folders_by_k(folder: Path, wanted: Sequence[int] | None) -> Mapping[int | None, Path]:
    """The sub-folders named by a count, or else the folder itself, whose K may be unknown."""
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder")
    found: dict[int | None, Path] = {}
    children = [child for child in sorted(folder.iterdir()) if not child.name.startswith(".")]
    if len(children) == 1 and children[0].is_dir() and any(map(k_of, children[0].glob("*/"))):
        children = sorted(children[0].iterdir())  # SpixelFCN puts one more folder above them.
    for child in children:
        if child.is_dir() and (count := k_of(child)) and found.setdefault(count, child) != child:
            raise InputError(f"{found[count]} and {child} are both for K = {count}")
    if not found:
        if wanted and len(wanted) > 1:
            raise InputError(f"several values of K need a sub-folder each, such as {folder / str(wanted[0])}")
        return {wanted[0] if wanted else k_of(folder.resolve()): folder}
    if missing := [count for count in wanted or () if count not in found]:
        raise InputError(f"{folder} has no sub-folder for K = {missing[0]}")
    return {count: found[count] for count in wanted or found}


def ids_within(stem: str, *, digits: bool = False) -> Iterator[tuple[int, int]]:
    """Where an id may start and stop in a name: at whole words, the earliest and then the longest first."""
    breaks = [found.start() for found in re.finditer(r"[\W_]", stem)]
    for start in (0, *(position + 1 for position in breaks)):
        yield from ((start, stop) for stop in (len(stem), *reversed(breaks)) if stop > start)
    if digits:
        yield from (found.span() for found in re.finditer(r"\d+", stem))


def find_id(stem: str, ids: Container[str]) -> tuple[str, int] | None:
    """The first id that stands in the name, and where it starts."""
    return next(
        ((stem[start:stop], start) for start, stop in ids_within(stem) if stem[start:stop] in ids), None
    )


def match_label_files(
    folder: Path, ids: Sequence[str], others: Iterable[str] = ()
) -> tuple[dict[str, Path], list[str]]:
    """Each image's label file, at any depth, and a line for those that are missing or ambiguous.

    A file named by the id alone wins over one that starts with it (`100007_img.csv`), and that over one
    that holds it later (`slic-100007.png`). Overlays beside them are passed over. Letter case counts only
    where it tells two ids apart. `others` are further ids of the data set: the file of `cell_2` must not
    pass for that of `cell`.
    """
    known = {*ids, *others}
    fold = str.casefold if len(set(map(str.casefold, known))) == len(known) else str
    by_name = {fold(image_id): image_id for image_id in known}
    ranked: dict[str, dict[int, list[Path]]] = defaultdict(lambda: defaultdict(list))
    for path in visible_files(folder):
        is_label_map = path.suffix.lower() in LABEL_SUFFIXES and not path.stem.endswith(OVERLAY_ENDINGS)
        if is_label_map and (found := find_id(fold(path.stem), by_name)):
            key, start = found
            ranked[by_name[key]][(key != fold(path.stem)) + (start > 0)].append(path)
    best = {image_id: _best(ranks) for image_id in ids if (ranks := ranked.get(image_id))}
    faults = [
        f"several files for {image_id}: {', '.join(str(path.relative_to(folder)) for path in paths)}"
        for image_id, paths in best.items()
        if len(paths) > 1
    ]
    if missing := [image_id for image_id in ids if image_id not in best]:
        faults.insert(0, f"missing for {len(missing)} of {len(ids)} images: {', '.join(missing)}")
    return {image_id: paths[0] for image_id, paths in best.items()}, faults


def _best(ranks: Mapping[int, list[Path]]) -> list[Path]:
    """The files of the best rank that has any besides overlays."""
    if sum(map(len, ranks.values())) > 1:
        for rank in sorted(ranks):
            if maps := [path for path in ranks[rank] if not _is_for_viewing(path)]:
                return maps
    return ranks[min(ranks)]
