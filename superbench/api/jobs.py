"""Finds the images and masks that `superbench segment` is given, and names their outputs."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from superbench.errors import InputError
from superbench.files.appearance import images_among
from superbench.files.images import IMAGE_SUFFIXES, read_mask
from superbench.files.listing import bullets, visible_files
from superbench.files.matching import LABELS_ENDING, OVERLAY_ENDINGS, match_label_files

_LABEL_SUFFIXES = (".png", ".tif", ".npy", ".mat", ".csv")


@dataclass(frozen=True)
class Job:
    """An image file, and the files to write for it."""

    image: Path
    mask: Path | None
    labels: Path
    overlays: tuple[Path, ...]
    unwanted: tuple[Path, ...]  # What other options would have written.

    @property
    def outputs(self) -> tuple[Path, ...]:
        return (self.labels, *self.overlays)


def find_images(inputs: Sequence[Path], mask: Path | None) -> tuple[dict[Path, Path], list[Path]]:
    """Each image with its name in the output folder, and the pictures that were passed over."""
    images: dict[Path, tuple[Path, Path]] = {}
    passed_over = []
    for given in inputs:
        if not given.exists():
            raise InputError(f"{given}: no such file or folder")
        found = {given: Path(given.name)}
        if given.is_dir():
            pictures = [path for path in visible_files(given) if path.suffix.lower() in IMAGE_SUFFIXES]
            found = {path: path.relative_to(given) for path in images_among(given, pictures)}
            if mask and given.resolve() in mask.resolve().parents:
                masks = mask.resolve().relative_to(given.resolve())
                found = {path: name for path, name in found.items() if not name.is_relative_to(masks)}
            passed_over += [path for path in pictures if path not in found]
            if not found:
                raise InputError(
                    f"{given} holds no images, annotations and earlier output apart; "
                    "to segment NPY files, name them"
                )
        for path, name in found.items():
            images.setdefault(_real(path), (path, name))
    return dict(images.values()), passed_over


def find_masks(images: dict[Path, Path], mask: Path | None) -> dict[Path, Path]:
    """Each image's mask: one file for all, or the file named after it in a folder."""
    if mask is None:
        return {}
    if not mask.is_dir():
        read_mask(mask)  # A bad one stops the command before any work.
        return dict.fromkeys(images, mask)
    by_folder: dict[Path, list[Path]] = defaultdict(list)
    for image, name in images.items():  # The images' sub-folders may be repeated among the masks.
        by_folder[mask / name.parent if (mask / name.parent).is_dir() else mask].append(image)
    masks: dict[Path, Path] = {}
    for folder, group in by_folder.items():
        if len(stems := {image.stem for image in group}) < len(group):
            raise InputError(f"images in different folders share a name; repeat those folders in {mask}")
        files, faults = match_label_files(folder, sorted(stems), [image.stem for image in images])
        if faults:
            raise InputError(f"{folder} must hold one mask for each image, named after it:{bullets(faults)}")
        masks |= {image: files[image.stem] for image in group}
    if own := [image for image, file in masks.items() if _real(image) == _real(file)]:
        raise InputError(f"{own[0]} would be its own mask; keep the masks in a folder of their own")
    return masks


def plan(
    images: dict[Path, Path], masks: dict[Path, Path], out: Path, label_suffix: str, *, overlays: bool
) -> list[Job]:
    """A job per image, unless an output would land on another or on an input."""
    jobs = []
    users: dict[str, list[Path]] = defaultdict(list)
    for image, name in images.items():
        start = out / name.with_suffix("")
        pictures = tuple(Path(f"{start}{ending}.png") for ending in OVERLAY_ENDINGS)
        maps = {suffix: Path(f"{start}{LABELS_ENDING}{suffix}") for suffix in _LABEL_SUFFIXES}
        labels = maps.pop(label_suffix)
        unwanted = (*maps.values(), *(() if overlays else pictures))
        jobs.append(Job(image, masks.get(image), labels, pictures if overlays else (), unwanted))
        folder = start.parent.resolve()
        for path in (_real(image), *(folder / path.name for path in (labels, *maps.values(), *pictures))):
            users[str(path).casefold()].append(image)  # Many file systems ignore letter case.
    for mask in set(masks.values()):
        if _real(mask) not in map(_real, users.get(key := str(_real(mask)).casefold(), [])):
            users[key].append(mask)
    if clashes := sorted({" and ".join(map(str, sharing)) for sharing in users.values() if len(sharing) > 1}):
        raise InputError(
            f"these images' files would collide; rename one, or segment them apart:{bullets(clashes)}"
        )
    return jobs


def _real(path: Path) -> Path:
    """Its place, where the file itself may be a link."""
    return path.parent.resolve() / path.name
