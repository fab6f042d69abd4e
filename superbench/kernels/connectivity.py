"""Connected components of label maps, found on horizontal runs of equal labels."""

import numpy as np

from superbench.kernels.jit import kernel
from superbench.kernels.unionfind import union

u32 = np.uint32


@kernel
def _find_runs(labels: np.ndarray, run_of: np.ndarray, starts: np.ndarray) -> int:
    """Fill in each pixel's run and each run's first pixel, and return the number of runs."""
    height, width = labels.shape
    count = 0
    for y in range(height):
        row, runs = labels[y], run_of[y]
        previous = ~row[0]
        for x in range(width):
            # Writing at every pixel costs less than a branch that cannot be predicted.
            starts[u32(count)] = y * width + x
            label = row[x]
            count += label != previous
            previous = label
            runs[x] = count - 1
    starts[count] = labels.size
    return count


@kernel
def _link_runs(
    labels: np.ndarray, run_of: np.ndarray, starts: np.ndarray, parent: np.ndarray, width: int, diagonal: bool
) -> None:
    """Join runs that touch. Two such runs always touch at the first pixel of one of them."""
    row_start = 0
    for run in range(parent.size):
        pixel = starts[run]
        row_start += width * (pixel >= row_start + width)
        label = labels[u32(pixel)]
        for other in (pixel - width, pixel + width):
            if 0 <= other < labels.size:
                if labels[u32(other)] == label:
                    union(parent, run, run_of[u32(other)])
                elif diagonal and pixel > row_start and labels[u32(other - 1)] == label:
                    union(parent, run, run_of[u32(other - 1)])


@kernel
def _number_components(parent: np.ndarray, starts: np.ndarray, sizes: np.ndarray, firsts: np.ndarray) -> int:
    """Replace each run's parent, which is never a later run, by the number of its component."""
    count = 0
    for run in range(parent.size):
        if parent[run] == run:
            component = count
            firsts[count] = starts[run]
            count += 1
        else:
            component = parent[u32(parent[run])]
        parent[run] = component
        sizes[u32(component)] += starts[run + 1] - starts[run]
    return count


@kernel
def _absorb(
    run_of: np.ndarray, component_of: np.ndarray, sizes: np.ndarray, firsts: np.ndarray, max_size: int
) -> np.ndarray:
    """Each component's label after the clean-up."""
    height, width = run_of.shape
    final = np.empty(sizes.size, np.int32)
    count = 0
    for component in range(sizes.size):
        if sizes[component] > max_size:
            final[component] = count
            count += 1
            continue
        # A small component in the first corner has no earlier neighbour, and joins the first large one.
        final[component] = 0
        y, x = firsts[component] // width, firsts[component] % width
        for near_y, near_x in ((y, x - 1), (y - 1, x), (y, x + 1), (y + 1, x)):
            if 0 <= near_y < height and 0 <= near_x < width:
                neighbour = component_of[run_of[near_y, near_x]]
                if neighbour < component:
                    final[component] = final[neighbour]
    return final


@kernel
def _look_up(indices: np.ndarray, table: np.ndarray) -> None:
    for position in range(indices.size):
        indices[position] = table[u32(indices[position])]


def _label_runs(labels: np.ndarray, diagonal: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Each pixel's run, each run's component, and each component's size and first pixel."""
    labels = np.require(labels, np.int32, ["C", "W"])
    run_of, starts = np.empty_like(labels), np.empty(labels.size + 1, np.int32)
    runs = _find_runs(labels, run_of, starts)
    parent = np.arange(runs, dtype=np.int32)
    _link_runs(labels.reshape(-1), run_of.reshape(-1), starts, parent, labels.shape[1], diagonal)
    sizes, firsts = np.zeros(runs, np.int32), np.empty(runs, np.int32)
    count = _number_components(parent, starts, sizes, firsts)
    return run_of, parent, sizes[:count], firsts[:count]


def components(labels: np.ndarray, *, diagonal: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """The int32 map of 4-connected components (8-connected if `diagonal`), and their int32 sizes.

    Components are numbered from 0, in raster order of their first pixels. Labels must fit in int32.
    """
    pieces, component_of, sizes, _ = _label_runs(labels, diagonal)
    _look_up(pieces.reshape(-1), component_of)
    return pieces, sizes


def absorb_small(labels: np.ndarray, max_size: int) -> np.ndarray:
    """SLIC's clean-up: a new int32 map of 4-connected superpixels, numbered 0..n-1.

    In raster order, each component of at most `max_size` pixels joins an earlier one that touches its first
    pixel: the one below, else to the right, above or to the left. Colour plays no part.
    """
    cleaned, component_of, sizes, firsts = _label_runs(labels, diagonal=False)
    _look_up(component_of, _absorb(cleaned, component_of, sizes, firsts, int(max_size)))
    _look_up(cleaned.reshape(-1), component_of)
    return cleaned
