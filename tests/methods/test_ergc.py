import heapq
import itertools
import math

import numpy as np
import pytest
from skimage.measure import label

from superbench.methods import ergc

STEPS = ((0, -1), (-1, 0), (0, 1), (1, 0))


def slow_ergc(lab, seeds, m, priority):
    colours, (height, width) = np.moveaxis(lab, 0, -1).astype(float), lab.shape[1:]
    padded = np.pad(colours, ((1, 1), (1, 1), (0, 0)), "edge")
    gradients = (
        (padded[2:, 1:-1] - padded[:-2, 1:-1]) ** 2 + (padded[1:-1, 2:] - padded[1:-1, :-2]) ** 2
    ).sum(2)

    def around(pixel, steps):
        moved = [(pixel[0] + dy, pixel[1] + dx) for dy, dx in steps]
        return [(y, x) for y, x in moved if 0 <= y < height and 0 <= x < width]

    window = ((0, 0), *STEPS, (-1, -1), (1, -1), (1, 1), (-1, 1))
    seeds = [min(around(seed, window), key=gradients.__getitem__) for seed in seeds]
    members = [[colours[pixel] for pixel in around(seed, window[:5])] for seed in seeds]
    times, labels, final = np.full((height, width), 1e30), np.full((height, width), -1), set()
    order, queue = itertools.count(), []
    for region, seed in enumerate(seeds):
        times[seed], labels[seed] = 0, region
        queue.append((0, next(order), seed))
    while queue:
        current, _, pixel = heapq.heappop(queue)
        if pixel in final:
            continue
        final.add(pixel)
        region = labels[pixel]
        members[region].append(colours[pixel])
        mean = np.mean(members[region], axis=0)
        for near in around(pixel, STEPS):
            space = m * math.dist(near, seeds[region]) ** 2 / (labels.size / len(seeds))
            f = math.hypot(((colours[near] - mean) ** 2).sum(), space)
            a, b = (min(times[each] for each in around(near, STEPS[axis::2])) for axis in (0, 1))
            time = (a + b + math.sqrt(2 * f * f - (a - b) ** 2)) / 2 if f > abs(a - b) else min(a, b) + f
            if near not in final and time < times[near]:
                times[near], labels[near] = time, region
                heapq.heappush(queue, (priority(time, current), next(order), near))
    return labels


def bucket(time, current):
    return max(int(np.float32(time).view(np.int32)) >> 16, current)


@pytest.mark.parametrize("m", [0, 50])
@pytest.mark.parametrize(
    ("priority", "agreement"), [(bucket, 0.999), (lambda time, current: time, 0.99)], ids=["buckets", "exact"]
)
def test_it_marches_as_the_formulas_say(photo, m, priority, agreement):
    lab = ergc.prepare(photo[30:75, 20:80].copy())
    expected = slow_ergc(lab, ergc.place_seeds(lab.shape[1:], 16).tolist(), m, priority)
    assert (ergc.segment(lab, 16, m) == expected).mean() >= agreement


@pytest.mark.parametrize("shape", [(60, 90), (90, 60), (7, 700)])
@pytest.mark.parametrize("k", [100, 700, 2500])
def test_every_seed_keeps_one_connected_region_even_on_noise(shape, k):
    lab = ergc.prepare(np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8))
    count = len(ergc.place_seeds(shape, k))
    labels = ergc.segment(lab, k, 50)
    assert (
        len(np.unique(labels))
        == label(labels + 1, connectivity=1).max()
        == count
        == pytest.approx(k, rel=0.05)
    )


def test_cells_have_the_proportions_of_the_image_up_to_two_to_one():
    for shape, expected in (((321, 481), [20, 20]), ((481, 321), [20, 20]), ((100, 800), [10, 40])):
        assert [len(set(axis)) for axis in ergc.place_seeds(shape, 400).T] == expected
