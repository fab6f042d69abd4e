"""Runs a shipped ONNX network on an image of any size, in tiles, so that its layers take bounded memory."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from itertools import pairwise, product

import numpy as np

from superbench.edges.runtime import onnxruntime
from superbench.edges.weights import Weights
from superbench.kernels.threads import thread_count

TRAINED_ON = ("bsds500", "train")

_GRID = 16  # The stride of the coarsest layer. Tiles start at its multiples, so that all share one grid.
_HALO = 48  # How far a tile sees past its end.
_FADE = 32  # Across so many pixels one tile gives way to the next, so that their difference makes no edge.


def _spans(length: int, longest: int) -> list[tuple[slice, np.ndarray]]:
    """Nearly equal, overlapping parts of an axis, each with its pixels' weights, which sum to 1."""
    count = -(-length // longest)
    cuts = [length * part // count // _GRID * _GRID for part in range(1, count)]
    spans = []
    for start, stop in pairwise([-_FADE, *cuts, length + _FADE]):
        seen = slice(max(start - _HALO, 0), min(stop + _HALO, length))
        centres = np.arange(seen.start, seen.stop, dtype=np.float32) + 0.5
        spans.append((seen, (0.5 + np.minimum(centres - start, stop - centres) / _FADE).clip(0, 1)))
    return spans


@dataclass(frozen=True)
class Network:
    """A network from three planes to named stacks of planes of the same size.

    It takes sides of at least 16 pixels that are multiples of `multiple`. `outside` gives a file that holds
    more of its tensors.
    """

    weights: Weights
    tile_side: int
    multiple: int = 1
    outside: Callable[[], Weights] | None = None

    def _run(self, planes: np.ndarray, names: tuple[str, ...]) -> list[np.ndarray]:
        height, width = planes.shape[1:]
        padding = [(0, max(-side % self.multiple, _GRID - side)) for side in (height, width)]
        padded = np.pad(planes, [(0, 0), *padding], mode="edge").astype(np.float32, copy=False)
        session = _session(self, thread_count())
        outputs = session.run(names, {session.get_inputs()[0].name: padded[None]})
        return [output[0, :, :height, :width] for output in outputs]

    def run(self, planes: np.ndarray, *names: str) -> list[np.ndarray]:
        """The outputs of those names for (3, H, W) planes, each as a view of new (C, H, W) float32."""
        height, width = planes.shape[1:]
        if max(height, width) <= self.tile_side:
            return self._run(planes, names)
        wholes: list[np.ndarray] = []
        tiles = product(_spans(height, self.tile_side), _spans(width, self.tile_side))
        for (rows, row_weights), (columns, column_weights) in tiles:
            outputs = self._run(planes[:, rows, columns], names)
            wholes = wholes or [np.zeros((len(output), height, width), np.float32) for output in outputs]
            for whole, output in zip(wholes, outputs, strict=True):
                whole[:, rows, columns] += output * np.outer(row_weights, column_weights)
        return wholes

    def edges(self, planes: np.ndarray, *others: str) -> tuple[np.ndarray, ...]:
        """The (H, W) probabilities of the output `edges`, and then those other outputs."""
        (strength,), *rest = self.run(planes, "edges", *others)
        # The run-time's approximate sigmoid can leave 0–1 by a rounding error.
        return np.clip(strength, 0, 1), *rest


@cache
def _session(network: Network, threads: int) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.inter_op_num_threads = threads, 1
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.enable_mem_pattern = False  # It would keep a block of memory for every new image shape.
    if network.outside:
        file = network.outside()
        content = file.read()
        options.add_external_initializers_from_files_in_memory([file.path.name], [content], [len(content)])
    return onnxruntime.InferenceSession(network.weights.read(), options, providers=["CPUExecutionProvider"])
