"""The straight paths from the middle of a window to each of its pixels, for SCALP.

Paths that start alike share nodes of one tree, so a sum along every path costs one addition a node.
"""

from typing import NamedTuple

import numpy as np

from superbench.kernels.jit import inline, kernel

PATH_LIMIT = 21  # The most pixels of a path that are read.


class PathTree(NamedTuple):
    parents: np.ndarray  # Node 0 is the empty path, and a parent comes before its children.
    cells: np.ndarray  # The flat window index of each node's last pixel.
    ends: np.ndarray  # The node at which the path to each window pixel ends, shaped like the window.
    shares: np.ndarray  # One over the length of that path, or 0 if it is empty.


@inline
def along(delta: int, step: int, length: int) -> int:
    """One coordinate of Bresenham's line after `step` of the `length` steps that cover `delta`."""
    covered = int((step * abs(delta) + (length - 1) // 2 + 0.5) * (1 / length))
    return covered if delta > 0 else -covered


@kernel
def _grow_tree(reach_y: int, reach_x: int, tree: PathTree, children: np.ndarray) -> int:
    parents, cells, ends, shares = tree
    count = 1
    for dy in range(-reach_y, reach_y + 1):
        for dx in range(-reach_x, reach_x + 1):
            length = max(abs(dy), abs(dx))
            node, y, x = 0, 0, 0
            for step in range(1, min(length, PATH_LIMIT + 1)):
                next_y, next_x = along(dy, step, length), along(dx, step, length)
                turn, y, x = 3 * (next_y - y) + next_x - x + 4, next_y, next_x
                if not children[node, turn]:
                    children[node, turn], parents[count] = count, node
                    cells[count] = (y + reach_y) * ends.shape[1] + x + reach_x
                    count += 1
                node = children[node, turn]
            ends[dy + reach_y, dx + reach_x] = node
            shares[dy + reach_y, dx + reach_x] = 1 / min(length - 1, PATH_LIMIT) if node else 0
    return count


def path_tree(reach: tuple[int, int], stride: int) -> PathTree:
    """The paths in a window whose rows are `stride` apart, less their ends, up to `PATH_LIMIT` long."""
    window = 2 * reach[0] + 1, stride
    # In each of eight octants, fewer than n² different lines of n pixels leave the middle.
    room = 1 + 8 * sum((n + 1) ** 2 for n in range(1, PATH_LIMIT + 1))
    parents, cells = np.zeros(room, np.uint32), np.zeros(room, np.uint32)
    tree = PathTree(parents, cells, np.zeros(window, np.uint32), np.zeros(window, np.float32))
    count = _grow_tree(*reach, tree, np.zeros((room, 9), np.int32))
    # Ordered by depth, no node waits for the sum just before it.
    y, x = np.divmod(cells[1:count].astype(np.int64), stride)
    order = np.append(0, 1 + np.argsort(np.maximum(abs(y - reach[0]), abs(x - reach[1])), kind="stable"))
    rank = np.argsort(order).astype(np.uint32)
    return PathTree(rank[parents[order]], cells[order], rank[tree.ends], tree.shares)
