import heapq
import math

import numpy as np
import pytest
from skimage.measure import label as components

import superbench
from superbench.kernels.jit import kernel
from superbench.methods.ers.buckets import drain, empty_buckets, put
from superbench.methods.ers.graph import build_graph


def slow_edges(image, sigma, diagonals):
    height, width = image.shape[:2]
    edges = []
    for y, x in np.ndindex(height, width):
        for dy, dx in [(0, 1), (1, 0), (1, 1), (1, -1)][: 4 if diagonals else 2]:
            if y + dy < height and 0 <= x + dx < width:
                distance = np.abs(image[y, x].astype(int) - image[y + dy, x + dx]).sum() * math.hypot(dy, dx)
                weight = math.exp(-(distance**2) / (2 * (3 * sigma) ** 2))
                edges.append((y * width + x, (y + dy) * width + x + dx, weight))
    return edges


def entropy_rate(edges, chosen, pixels):
    """The paper's H(A) = −Σ_i μ_i Σ_j p_ij ln p_ij. Edges that are not chosen are loops."""
    weights = np.zeros((pixels, pixels))
    for index, (p, q, weight) in enumerate(edges):
        for end, other in ((p, q), (q, p)):
            weights[end, other if index in chosen else end] += weight
    steps = weights / weights.sum(axis=1, keepdims=True)
    return -(weights / weights.sum() * np.log(steps, where=steps > 0, out=np.zeros_like(steps))).sum()


def balancing_term(labels):
    """The paper's B(A): the entropy of the sizes, less the number of regions."""
    shares = np.unique(labels, return_counts=True)[1] / labels.size
    return -(shares * np.log(shares)).sum() - len(shares)


def slow_ers(image, k, balance, sigma, diagonals):
    """Evaluates the paper's objective anew for every edge at every step."""
    edges, labels, chosen = slow_edges(image, sigma, diagonals), np.arange(image[..., 0].size), set()

    def joined(index):
        return np.where(labels == labels[edges[index][0]], labels[edges[index][1]], labels)

    pixels = labels.size
    greatest_rise = max(entropy_rate(edges, {index}, pixels) for index in range(len(edges)))
    weight = balance * k * greatest_rise / (1 - 2 / pixels)
    while len(set(labels)) > k:
        best = max(
            (index for index, (p, q, _) in enumerate(edges) if labels[p] != labels[q]),
            key=lambda i: entropy_rate(edges, chosen | {i}, pixels) + weight * balancing_term(joined(i)),
        )
        labels, chosen = joined(best), chosen | {best}
    return labels.reshape(image.shape[:2])


@pytest.mark.parametrize(
    ("k", "balance", "sigma", "diagonals"),
    [(5, 0.5, 20, True), (12, 0.5, 15, True), (3, 0.02, 20, True), (6, 4, 30, False), (4, 30, 20, True)],
)
def test_edges_are_chosen_as_by_the_papers_objective(k, balance, sigma, diagonals):
    image = np.random.default_rng(k).integers(0, 80, (6, 7, 3), np.uint8)
    options = {"balance": balance, "sigma": sigma, "diagonals": diagonals}
    fast, slow = superbench.segment(image, "ers", k=k, **options), slow_ers(image, k, **options)
    np.testing.assert_array_equal(components(fast + 1), components(slow + 1))


def one_heap_ers(image, k, balance, sigma):
    """The paper's lazy greedy search."""
    edges, labels = slow_edges(image, sigma, diagonals=True), np.arange(image[..., 0].size)
    loops = np.zeros(labels.size)
    for p, q, weight in edges:
        loops[[p, q]] += weight

    def f(t):
        return t * math.log(t)

    def rise(p, q, weight):
        return sum(f(loops[end]) - f(loops[end] - weight) - f(weight) for end in (p, q))

    c = balance * k * max(rise(*edge) for edge in edges) / (labels.size - 2)
    queue, count = [(-math.inf, edge) for edge in sorted(edges)], labels.size
    while count > k:
        p, q, weight = edge = heapq.heappop(queue)[1]
        if labels[p] != labels[q]:
            a, b = (labels == labels[p]).sum(), (labels == labels[q]).sum()
            entry = (c * (f(a + b) - f(a) - f(b)) - rise(*edge), edge)
            if entry > queue[0]:
                heapq.heappush(queue, entry)
            else:
                labels[labels == labels[p]], count = labels[q], count - 1
                loops[[p, q]] -= weight
    return labels.reshape(image.shape[:2])


@pytest.mark.parametrize(("k", "balance"), [(10, 0.5), (150, 0.5), (20, 8)])
def test_buckets_keep_the_order_of_one_heap(k, balance):
    image = np.random.default_rng(k).integers(0, 256, (30, 40, 3), np.uint8)
    fast = superbench.segment(image, "ers", k=k, balance=balance, sigma=60)
    np.testing.assert_array_equal(components(fast + 1), components(one_heap_ers(image, k, balance, 60) + 1))


@kernel
def refill(buckets, source, targets, edges):
    """Drain a bucket, and put each edge in its target. An empty bucket stands for all edges."""
    count = drain(buckets, source, edges)
    for edge in edges[:count] if count else np.arange(len(edges), dtype=np.int32):
        put(buckets, targets[edge], edge)
    return count


def test_a_full_pool_loses_no_edge():
    rng = np.random.default_rng(0)
    buckets, edges, places = empty_buckets(3, 1000), np.empty(1000, np.int32), rng.integers(0, 3, 1000)
    refill(buckets, 0, places, edges)
    for source in rng.integers(0, 3, 50):
        targets = rng.integers(0, 3, 1000)
        count = refill(buckets, source, targets, edges)
        np.testing.assert_array_equal(np.sort(edges[:count]), np.flatnonzero(places == source))
        places = np.where(places == source, targets, places)


@pytest.mark.parametrize("diagonals", [True, False])
def test_there_are_exactly_k_connected_regions(diagonals):
    rng = np.random.default_rng(1)
    for _ in range(60):
        shape = tuple(rng.integers(1, 30, 2))
        image = rng.integers(0, rng.choice([1, 3, 256]), (*shape, 3), np.uint8)
        k, sigma, balance = (
            rng.integers(1, np.prod(shape) + 1),
            rng.choice([0.01, 5, 1e9]),
            rng.choice([0, 0.5, 1000]),
        )
        labels = superbench.segment(image, "ers", k=k, sigma=sigma, balance=balance, diagonals=diagonals)
        assert labels.max() + 1 == components(labels + 1, connectivity=1 + diagonals).max() == k


def test_sizes_decide_where_no_edge_has_a_weight():
    board = (np.indices((32, 32)).sum(axis=0) % 2 * 255).astype(np.uint8)
    assert build_graph(np.dstack([board] * 3), 5.0, False).first_rises.max() == 0
    assert np.bincount(superbench.segment(board, "ers", k=16, diagonals=False).ravel()).max() <= 2 * 64
