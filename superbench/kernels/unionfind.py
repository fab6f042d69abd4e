"""Disjoint sets for use inside kernels. `parent` is an integer array that starts as 0..n-1."""

import numpy as np

from superbench.kernels.jit import inline


@inline
def find(parent: np.ndarray, node: int) -> int:
    """The root of a node's set. Halves the path on the way."""
    above = parent[np.uint64(node)]
    while above != node:
        next_above = parent[np.uint64(above)]
        parent[np.uint64(node)] = next_above
        node, above = next_above, parent[np.uint64(next_above)]
    return node


@inline
def union(parent: np.ndarray, first: int, second: int) -> int:
    """Join the sets of two nodes and return the root, which is the lower of their roots.

    So `parent[i] <= i` holds throughout, and one ascending pass can number the sets.
    """
    first, second = find(parent, first), find(parent, second)
    root = min(first, second)
    parent[np.uint64(max(first, second))] = root
    return root
