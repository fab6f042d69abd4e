"""Writes BSDS500's training split as the one file that the training programs read."""

from pathlib import Path

import numpy as np
import typer
from skimage.segmentation import find_boundaries

from superbench.datasets import open_dataset


def pack(output: Path, images: list[np.ndarray], truths: list[list[np.ndarray]]) -> None:
    """Stack images of one size, and each one's annotations. Portraits are transposed to fit."""
    transposed = [image.shape[0] > image.shape[1] for image in images]
    images = [image.swapaxes(0, int(swap)) for image, swap in zip(images, transposed, strict=True)]
    segments = [np.swapaxes(maps, 1, 1 + swap) for maps, swap in zip(truths, transposed, strict=True)]
    shares = [np.mean([find_boundaries(each) for each in maps], axis=0) for maps in segments]
    np.savez(
        output,
        images=np.stack(images).transpose(0, 3, 1, 2),
        transposed=transposed,
        boundaries=np.rint(255 * np.stack(shares)[:, None]).astype(np.uint8),
        segments=np.concatenate(segments, dtype=np.int16),
        annotators=[len(maps) for maps in segments],
    )


def main(output: Path) -> None:
    """Write the training split to OUTPUT, an .npz file."""
    dataset = open_dataset("bsds500")
    names = dataset.ids("train")
    output.parent.mkdir(parents=True, exist_ok=True)
    pack(output, [dataset.image(name) for name in names], [dataset.truths(name) for name in names])


if __name__ == "__main__":
    typer.run(main)
