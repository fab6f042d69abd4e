"""Segments image files, and writes their label maps and overlays."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from superbench.errors import InputError
from superbench.files.images import IMAGE_SUFFIXES, image_shape, read_image, write_png
from superbench.files.labels import write_labels
from superbench.files.listing import bullets, visible_files
from superbench.files.matching import LABELS_ENDING, OVERLAY_ENDINGS
from superbench.files.naming import is_image
from superbench.overlays import boundary_overlay, mean_colour_overlay

_LARGE_PIXELS = 2_000_000  # From here on, images take turns with all threads, which bounds memory.

# Takes an image and a number of threads, and gives labels 0..n-1.
Segment = Callable[[np.ndarray, int], np.ndarray]


@dataclass(frozen=True)
class Job:
    """An image file, and the files to write for it."""

    image: Path
    labels: Path
    overlays: tuple[Path, ...]

    @property
    def outputs(self) -> tuple[Path, ...]:
        return (self.labels, *self.overlays)


def find_images(inputs: Sequence[Path]) -> tuple[dict[Path, Path], list[Path]]:
    """Each image with its name in the output folder, and the pictures that were passed over."""
    images: dict[Path, tuple[Path, Path]] = {}
    passed_over = []
    for given in inputs:
        if not given.exists():
            raise InputError(f"{given}: no such file or folder")
        found = {given: Path(given.name)}
        if given.is_dir():
            pictures = [path for path in visible_files(given) if path.suffix.lower() in IMAGE_SUFFIXES]
            found = {path: name for path in pictures if is_image(name := path.relative_to(given))}
            passed_over += [path for path in pictures if path not in found]
            if not found:
                raise InputError(f"{given} holds no images, annotations and earlier output apart")
        for path, name in found.items():
            images.setdefault(path.parent.resolve() / path.name, (path, name))
    return dict(images.values()), passed_over


def plan(images: dict[Path, Path], out: Path, label_suffix: str, *, overlays: bool) -> list[Job]:
    """A job per image, unless an output would land on another or on an input."""
    jobs = []
    for image, name in images.items():
        start = out / name.with_suffix("")
        pictures = tuple(Path(f"{start}{ending}.png") for ending in OVERLAY_ENDINGS if overlays)
        jobs.append(Job(image, Path(f"{start}{LABELS_ENDING}{label_suffix}"), pictures))
    users: dict[str, list[Path]] = defaultdict(list)
    for job in jobs:
        for path in (job.image, *job.outputs):
            # Many file systems ignore letter case.
            users[str(path.parent.resolve() / path.name).casefold()].append(job.image)
    if clashes := sorted({" and ".join(map(str, sharing)) for sharing in users.values() if len(sharing) > 1}):
        raise InputError(
            f"these images' files would collide; rename one, or segment them apart:{bullets(clashes)}"
        )
    return jobs


def perform(
    jobs: Sequence[Job], segment: Segment, threads: int, value_range: tuple[float, float] | None
) -> Iterator[tuple[Job, int | str]]:
    """Yield each job with its count of superpixels, or with a message if it failed."""
    at_once = 1 if any(_is_large(job.image) for job in jobs) else max(1, min(threads, len(jobs)))

    def attempt(job: Job) -> int | str:
        try:
            image = read_image(job.image, value_range)
        except InputError as error:
            return str(error)
        try:
            labels = segment(image, threads // at_once)
            _write(job, image, labels, threads // at_once)
        except Exception as error:  # One image must not cost the others.
            return f"{job.image}: {str(error) or type(error).__name__}"
        return int(labels.max()) + 1

    if at_once == 1:  # In this thread, where Ctrl-C arrives.
        yield from zip(jobs, map(attempt, jobs), strict=True)
        return
    with ThreadPoolExecutor(at_once) as pool:
        yield from zip(jobs, pool.map(attempt, jobs), strict=True)


def _is_large(image: Path) -> bool:
    with suppress(InputError):  # Reported in its turn.
        height, width = image_shape(image)
        return height * width >= _LARGE_PIXELS
    return False


def _write(job: Job, image: np.ndarray, labels: np.ndarray, threads: int) -> None:
    def draw(path: Path, overlay: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> None:
        write_png(path, overlay(image, labels))

    with ThreadPoolExecutor(threads) as pool:
        drawn = pool.map(draw, job.overlays, (boundary_overlay, mean_colour_overlay))
        pool.submit(write_labels, job.labels, labels).result()
        list(drawn)
