"""Segments image files, and writes their label maps and overlays."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import superbench
from superbench.api.choosing import ChosenMethod
from superbench.api.jobs import Job
from superbench.api.stamps import STAMP_KEY, make_stamp, read_stamp, remove_output, stamping
from superbench.errors import InputError
from superbench.files.georeference import gdal_sidecar
from superbench.files.images import image_shape, load_image, read_mask, write_png
from superbench.files.label_writing import save_labels
from superbench.files.labels import read_labels
from superbench.files.listing import bullets
from superbench.files.pixels import Image
from superbench.kernels.threads import using_threads
from superbench.overlays import boundary_overlay, mean_colour_overlay

# From either on, images take turns with all threads, which bounds memory.
_LARGE_PIXELS, _LARGE_BYTES = 2_000_000, 16_000_000


@dataclass(frozen=True)
class Done:
    """A job that succeeded."""

    count: int  # Of superpixels.
    remarks: list[str]


@dataclass(frozen=True)
class Batch:
    """What is the same for every image."""

    choice: ChosenMethod
    k: int
    value_range: tuple[float, float] | None
    bands: tuple[int, ...] | None
    channel_axis: int | None
    overwrite: bool

    @cached_property
    def _settings(self) -> object:
        reading = (self.value_range, self.bands, self.channel_axis)
        return superbench.__version__, self.choice.identity(), self.k, reading

    def stamp(self, job: Job) -> str:
        """Stands for all that the job's output depends on."""
        return make_stamp(self._settings, job.image, job.mask)

    def still_to_do(self, jobs: Sequence[Job], skip_existing: bool) -> tuple[list[Job], list[Job]]:
        """The jobs to perform, and those skipped whose output has no stamp. Nothing is replaced unasked."""
        if self.overwrite and not skip_existing:
            return list(jobs), []
        stamps = {
            job: {path: read_stamp(path) for path in (*job.outputs, *job.unwanted) if path.exists()}
            for job in jobs
        }
        stale = {job: self._stale(job, stamps[job]) for job in jobs}
        whole = [job for job in jobs if skip_existing and stamps[job].keys() >= set(job.outputs)]
        done = {job for job in whole if not stale[job]}
        if done and self.choice.is_users and not self._repeats(next(job for job in jobs if job in done)):
            # A function also depends on what no stamp sees, such as a file that it opens.
            done, stale = set(), {job: list(stamps[job]) for job in jobs}
        to_do = [job for job in jobs if job not in done]
        existing = [
            path
            for job in to_do
            for path in job.outputs
            if path in stamps[job] and not (skip_existing and stamps[job][path])
        ]
        changed = [path for job in to_do for path in stale[job]]
        if existing and not self.overwrite:
            remedy = "--overwrite" if skip_existing or changed else "--overwrite or --skip-existing"
            raise InputError(f"these files exist; choose another --out, or add {remedy}:{bullets(existing)}")
        if changed and not self.overwrite:
            raise InputError(
                "the method, an option, the image or the mask has changed since these files were made"
                f"{', or the function is random' * self.choice.is_users}; "
                f"choose another --out, or add --overwrite:{bullets(changed)}"
            )
        return to_do, [job for job in jobs if job in done and None in stamps[job].values()]

    def _stale(self, job: Job, stamps: dict[Path, str | None]) -> list[Path]:
        current = None
        if any(stamps.values()):
            with suppress(OSError):  # Reported in its turn.
                current = self.stamp(job)
        return [path for path, stamp in stamps.items() if stamp not in (None, current)]

    def _repeats(self, job: Job) -> bool:
        with suppress(InputError):
            return np.array_equal(self.choice.labels(self._read(job), self.k), read_labels(job.labels))
        return False

    def perform(self, jobs: Sequence[Job], threads: int) -> Iterator[tuple[Job, Done | str]]:
        """Yield each job with its outcome, which is a message if it failed."""
        # A user's function may not be safe in threads.
        in_turn = self.choice.is_users or threads == 1 or any(map(self._is_large, jobs))
        at_once = 1 if in_turn else max(1, min(threads, len(jobs)))

        def attempt(job: Job) -> Done | str:
            try:
                stamp, image = self.stamp(job), self._read(job)
            except (InputError, OSError) as error:
                return str(error)
            try:
                with using_threads(threads // at_once):
                    labels = self.choice.labels(image, self.k)
                self._write(job, image, labels, stamp, threads // at_once)
            except (Exception, SystemExit) as error:  # One image must not cost the others.
                return f"{job.image}: {str(error) or type(error).__name__}"
            count = int(labels.max()) + 1
            return Done(count, list(self._remarks(job, image, count)))

        if at_once == 1:  # In this thread, where Ctrl-C arrives.
            yield from zip(jobs, map(attempt, jobs), strict=True)
            return
        with ThreadPoolExecutor(at_once) as pool:
            yield from zip(jobs, pool.map(attempt, jobs), strict=True)

    def _is_large(self, job: Job) -> bool:
        with suppress(InputError):  # Reported in its turn.
            height, width = image_shape(job.image, channel_axis=self.channel_axis)
            return height * width >= _LARGE_PIXELS or job.image.stat().st_size >= _LARGE_BYTES
        return False

    def _read(self, job: Job) -> Image:
        mask = read_mask(job.mask) if job.mask else None
        return load_image(
            job.image, self.value_range, mask=mask, bands=self.bands, channel_axis=self.channel_axis
        )

    def _write(self, job: Job, image: Image, labels: NDArray[np.int32], stamp: str, threads: int) -> None:
        def draw(path: Path, overlay: Callable[..., np.ndarray]) -> None:
            write_png(path, overlay(image, labels), {STAMP_KEY: stamp})

        def save() -> None:
            with stamping(job.labels, stamp) as text:
                save_labels(job.labels, labels, image.georeference, text)

        with ThreadPoolExecutor(threads) as pool:
            drawn = pool.map(draw, job.overlays, (boundary_overlay, mean_colour_overlay))
            pool.submit(save).result()
            list(drawn)
        for path in job.unwanted:
            # An earlier overlay, or label map in another format, would contradict the new one.
            if self.overwrite and path.exists() and (self.choice.is_users or read_stamp(path) != stamp):
                remove_output(path)

    def _remarks(self, job: Job, image: Image, count: int) -> Iterator[str]:
        if image.mask is not None:
            yield f"{image.pixels / image.mask.size:.1%} of the image is inside the mask"
            if count > 1.1 * self.k:
                yield "the mask has more separate parts than K"
        placed = job.labels.suffix == ".tif" or (
            job.labels.suffix == ".png" and gdal_sidecar(image.georeference)
        )
        if image.georeference and not placed:
            yield "its georeference needs --format tif"
