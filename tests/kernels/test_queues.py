import heapq

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from superbench.kernels.heap import cost_of, pack, pop, push, value_of
from superbench.kernels.jit import kernel
from superbench.kernels.unionfind import find, union


@kernel
def replay(costs, heap):
    """Push each cost with its position, but pop where it is negative."""
    size, popped = 0, []
    for position, cost in enumerate(costs):
        if cost >= 0:
            push(heap, size, pack(cost, position))
            size += 1
        elif size:
            entry = pop(heap, size)
            popped.append((cost_of(entry), value_of(entry)))
            size -= 1
    return popped


@kernel
def roots_after(pairs, parent):
    for first, second in pairs:
        union(parent, first, second)
    return [find(parent, node) for node in range(parent.size)]


def test_heap_pops_as_heapq_does():
    costs = np.append(np.random.default_rng(0).integers(-20, 40, 3000) / 4, np.full(3000, -1))
    reference, expected = [], []
    for position, cost in enumerate(costs):
        if cost >= 0:
            heapq.heappush(reference, (cost, position))
        elif reference:
            expected.append(heapq.heappop(reference))
    assert replay(costs, np.empty(len(costs), np.int64)) == expected


def test_each_set_is_rooted_at_its_lowest_node():
    pairs = np.random.default_rng(0).integers(0, 200, (150, 2))
    _, sets = connected_components(coo_array((np.ones(150), tuple(pairs.T)), (200, 200)), directed=False)
    assert roots_after(pairs, np.arange(200, dtype=np.int32)) == [np.argmax(sets == each) for each in sets]
