"""Merges unwanted regions into their most similar neighbour.

Every function takes a C-ordered int32 map with the values 0..n-1 and returns a new map, in which merged
regions have the label of the region that they joined.
"""

import numpy as np

from superbench.kernels.jit import helper, inline, kernel
from superbench.kernels.unionfind import find

# The first four are the 4-neighbours.
_STEPS = np.array([(0, -1), (-1, 0), (0, 1), (1, 0), (-1, -1), (-1, 1), (1, 1), (1, -1)])
_NO_PLANES = np.empty((0, 1, 1), np.float32)


@kernel
def _add_up(labels: np.ndarray, plane: np.ndarray, sums: np.ndarray) -> None:
    for pixel in range(labels.size):
        sums[np.uint32(labels[pixel])] += plane[pixel]


def region_sums(labels: np.ndarray, count: int, planes: np.ndarray) -> np.ndarray:
    """The sums of (F, H, W) float32 planes over each region, as (count, F) float64."""
    sums = np.zeros((len(planes), count))
    for plane, totals in zip(planes, sums, strict=True):
        _add_up(labels.reshape(-1), plane.reshape(-1), totals)
    return np.ascontiguousarray(sums.T)


@kernel
def _chain_pixels(labels: np.ndarray, wanted: np.ndarray, last: np.ndarray, links: np.ndarray) -> None:
    """Link the pixels of each wanted region into a ring, entered at `last`."""
    for pixel in range(labels.size):
        region = np.uint32(labels[pixel])
        if wanted[region]:
            links[pixel] = pixel
            if last[region] >= 0:
                _join_rings(links, last[region], pixel)
            last[region] = pixel


@inline
def _join_rings(links: np.ndarray, first: int, second: int) -> None:
    links[first], links[second] = links[second], links[first]


@helper
def _list_neighbours(
    labels: np.ndarray,
    planes: np.ndarray,
    steps: np.ndarray,
    parent: np.ndarray,
    links: np.ndarray,
    start: int,
    neighbours: np.ndarray,
    borders: np.ndarray,
) -> int:
    """List the regions around a ring of pixels. `borders` gains their pair counts and L1 differences."""
    height, width = labels.shape
    region = find(parent, labels[start // width, start % width])
    count, pixel = 0, start
    while True:
        y, x = divmod(pixel, width)
        for step in range(len(steps)):
            v, u = y + steps[step, 0], x + steps[step, 1]
            if not (0 <= v < height and 0 <= u < width) or labels[v, u] == labels[y, x]:
                continue
            other = find(parent, labels[v, u])
            if other == region:
                continue
            if borders[other, 0] == 0:
                neighbours[count] = other
                count += 1
            borders[other, 0] += 1
            for plane in range(len(planes)):
                borders[other, 1] += abs(planes[plane, y, x] - planes[plane, v, u])
        pixel = links[pixel]
        if pixel == start:
            return count


@inline
def _mean_distance(sums: np.ndarray, first: int, second: int) -> float:
    distance, mass = 0.0, sums.shape[1] - 1
    for column in range(mass):
        distance += (sums[first, column] / sums[first, mass] - sums[second, column] / sums[second, mass]) ** 2
    return distance


@kernel
def _merge_in_order(
    labels: np.ndarray,
    order: np.ndarray,
    sizes: np.ndarray,
    min_size: float,
    sums: np.ndarray,
    planes: np.ndarray,
    steps: np.ndarray,
    grow: bool,
    parent: np.ndarray,
    last: np.ndarray,
    links: np.ndarray,
    neighbours: np.ndarray,
    borders: np.ndarray,
) -> None:
    """Unless `grow` is set, sums stay as they are and only regions of `min_size` take others in."""
    for region in order:
        if sizes[region] >= min_size:
            continue
        best, least = -1, np.inf
        for i in range(
            _list_neighbours(labels, planes, steps, parent, links, last[region], neighbours, borders)
        ):
            other = neighbours[i]
            cost = (
                borders[other, 1] / borders[other, 0] if len(planes) else _mean_distance(sums, region, other)
            )
            borders[other, 0] = borders[other, 1] = 0
            if (grow or sizes[other] >= min_size) and (best < 0 or cost < least):
                best, least = other, cost
        if best < 0:
            continue
        parent[region] = best
        if sizes[best] < min_size:
            _join_rings(links, last[best], last[region])
        sizes[best] += sizes[region]
        for column in range(sums.shape[1] if grow else 0):
            sums[best, column] += sums[region, column]
    for region in order:
        parent[region] = find(parent, region)


def _merge(
    labels: np.ndarray,
    order: np.ndarray,
    sizes: np.ndarray,
    min_size: float,
    *,
    sums: np.ndarray,
    planes: np.ndarray = _NO_PLANES,
    diagonal: bool,
    grow: bool = True,
) -> np.ndarray:
    count = len(sizes)
    parent, last = np.arange(count, dtype=np.int32), np.full(count, -1, np.int32)
    links = np.empty(labels.size, np.int32)
    _chain_pixels(labels.reshape(-1), sizes < min_size, last, links)
    steps = _STEPS[: 8 if diagonal else 4]
    scratch = last, links, np.empty(count, np.int32), np.zeros((count, 2))
    waiting = order[last[order] >= 0]
    while len(waiting):
        _merge_in_order(labels, waiting, sizes, float(min_size), sums, planes, steps, grow, parent, *scratch)
        before, waiting = len(waiting), waiting[parent[waiting] == waiting]
        if grow or len(waiting) == before:
            break
    return parent.take(labels)


def merge_by_mean(labels: np.ndarray, sums: np.ndarray, min_size: float, *, diagonal: bool) -> np.ndarray:
    """In label order, merge each region under `min_size` pixels into the neighbour with the nearest mean.

    `sums` is (n, F + 1): each region's feature sums, then the mass that divides them. Means and sizes
    follow the merges. `diagonal` makes regions that touch at a corner neighbours.
    """
    sizes = np.bincount(labels.reshape(-1), minlength=len(sums))
    sums = np.array(sums, np.float64, order="C")
    return _merge(labels, np.arange(len(sums)), sizes, min_size, sums=sums, diagonal=diagonal)


def merge_by_border(labels: np.ndarray, planes: np.ndarray, min_size: float, *, diagonal: bool) -> np.ndarray:
    """From the smallest up, merge each region under `min_size` pixels across its faintest border.

    That is the one with the least mean L1 difference of the (F, H, W) float32 planes over its pixel pairs.
    """
    sizes = np.bincount(labels.reshape(-1))
    order, sums = np.argsort(sizes, kind="stable"), np.empty((len(sizes), 0))
    return _merge(labels, order, sizes, min_size, sums=sums, planes=planes, diagonal=diagonal)


def dissolve(labels: np.ndarray, planes: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """Each region that is not `kept` joins a kept 4-neighbour across its faintest border."""
    order, sums = np.arange(len(kept)), np.empty((len(kept), 0))
    return _merge(
        labels, order, kept.astype(np.int64), 1, sums=sums, planes=planes, diagonal=False, grow=False
    )


def keep_largest(labels: np.ndarray, means: np.ndarray, keep: int) -> np.ndarray:
    """Dissolve all but the `keep` largest regions, each into the adjacent survivor with the nearest mean.

    The (n, F) means stay fixed. A region that touches no survivor waits until a neighbour has joined one.
    """
    order = np.argsort(np.bincount(labels.reshape(-1), minlength=len(means)), kind="stable")
    ranks = np.empty_like(order)
    ranks[order] = np.arange(1, len(order) + 1)  # They stand in for sizes, which may tie.
    sums = np.ascontiguousarray(np.column_stack([means, np.ones(len(means))]))
    return _merge(labels, order, ranks, len(order) - keep + 1, sums=sums, diagonal=False, grow=False)
