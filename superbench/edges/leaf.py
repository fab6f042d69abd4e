"""LEAF's network, which gives each pixel an edge probability and an embedding. training/leaf trains it."""

from functools import cache
from itertools import pairwise, product
from pathlib import Path

import numpy as np

from superbench.edges.base import Detector
from superbench.edges.runtime import onnxruntime
from superbench.kernels.colour import lab_planes
from superbench.kernels.threads import over_range

EMBEDDING_SIZE = 5
TRAINED_ON = ("bsds500", "train")

_STRIDE = 16  # Of the coarsest layer. Tiles start at its multiples, so that all of them share one grid.
_TILE_SIDE = 1024  # At most. It bounds the memory that the layers take.
_HALO = 48  # Pixels farther away than this have next to no influence.

_Span = tuple[int, int]


@cache
def _session() -> onnxruntime.InferenceSession:
    """A session without threads of its own: tiles are what runs in parallel."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_mem_pattern = False  # It would keep a block of memory for every new image shape.
    model = Path(__file__).with_suffix(".onnx").read_bytes()
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def _spans(length: int) -> list[_Span]:
    """Nearly equal parts of an axis. They depend on its length alone, never on the number of threads."""
    count = -(-length // _TILE_SIDE)
    starts = [length * part // count // _STRIDE * _STRIDE for part in range(count)]
    return list(pairwise([*starts, length]))


def _run_tiles(
    start: int,
    stop: int,
    tiles: list[tuple[_Span, _Span]],
    lab: np.ndarray,
    strength: np.ndarray,
    embedding: np.ndarray,
) -> None:
    for (top, bottom), (left, right) in tiles[start:stop]:
        above, before = min(top, _HALO), min(left, _HALO)
        seen = lab[:, top - above : bottom + _HALO, left - before : right + _HALO]
        padding = [(0, 0), *((0, -length % _STRIDE) for length in seen.shape[1:])]
        outputs = _session().run(["edges", "embedding"], {"lab": np.pad(seen, padding, mode="edge")[None]})
        for whole, output in zip((strength[None], embedding), outputs, strict=True):
            whole[:, top:bottom, left:right] = output[0, :, above:, before:][
                :, : bottom - top, : right - left
            ]


def predict(lab: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The (H, W) edge probabilities and the (5, H, W) embedding of (3, H, W) Lab planes, all float32.

    Two nearby pixels lie in one segment with probability exp(−‖e_i − e_j‖²).
    """
    shape = lab.shape[1:]
    strength, embedding = np.empty(shape, np.float32), np.empty((EMBEDDING_SIZE, *shape), np.float32)
    tiles = list(product(_spans(shape[0]), _spans(shape[1])))
    over_range(_run_tiles, len(tiles), tiles, lab, strength, embedding)
    # The run-time's approximate sigmoid can leave 0–1 by a rounding error.
    return np.clip(strength, 0, 1, out=strength), embedding


def detect(image: np.ndarray) -> np.ndarray:
    """The probability that a person would draw a boundary through each pixel."""
    return predict(lab_planes(image))[0]


DETECTOR = Detector(detect, gain=16.0, higher_share=0.0, floor=0.05, trained_on=TRAINED_ON)
