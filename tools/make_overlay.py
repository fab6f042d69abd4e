"""Draws the README's overlay: `python tools/make_overlay.py`.

The picture is NASA's portrait of Eileen Collins, which is in the public domain and ships with scikit-image.
"""

from pathlib import Path

import matplotlib.pyplot as plt
from skimage import data

import superbench
from superbench.methods import get_method
from superbench.overlays import boundary_overlay

METHODS = ("leaf", "avfs", "slic")


def main() -> None:
    image = data.astronaut()[:321, 16:497]
    figure, axes = plt.subplots(1, len(METHODS), figsize=(14.6, 3.6), layout="constrained")
    for axis, name in zip(axes, METHODS, strict=True):
        labels = superbench.segment(image, name, k=300)
        axis.imshow(boundary_overlay(image, labels))
        axis.set_title(f"{get_method(name).title}, {labels.max() + 1} superpixels", fontsize=15)
        axis.set_axis_off()
    target = Path(__file__).parent.parent / "docs" / "overlay.jpg"
    figure.savefig(target, dpi=100, pil_kwargs={"quality": 88, "subsampling": 0})


if __name__ == "__main__":
    main()
