"""Scores edge detectors by the BSDS500 boundary benchmark: `python -m benchmarks.edges_ods se ucm`."""

import numba
import numpy as np
import typer
from scipy.ndimage import map_coordinates
from skimage.morphology import thin

from superbench.datasets import Dataset, open_dataset
from superbench.edges import contour_map
from superbench.edges.se_channels import smoothed

TOLERANCE = 0.0075  # Of the image's diagonal.
_FADE = 5


def thin_ridges(strength: np.ndarray) -> np.ndarray:
    """Dollár and Zitnick's non-maximum suppression, which also fades the image's border."""
    along_y, along_x = np.gradient(smoothed(strength[None], 4)[0])
    (yy, xy), xx = np.gradient(along_y), np.gradient(along_x, axis=1)
    normal = np.arctan(yy * np.sign(-xy) / (xx + 1e-5))
    places, step = np.indices(strength.shape), np.array([np.sin(normal), np.cos(normal)])
    beside = [map_coordinates(strength, places + sense * step, order=1, mode="nearest") for sense in (1, -1)]
    inset = np.minimum(places, places[:, ::-1, ::-1]).min(axis=0)
    return strength * (1.01 * strength >= np.maximum(*beside)) * np.minimum(inset / _FADE, 1)


def truth_boundary(truth: np.ndarray) -> np.ndarray:
    """A segmentation's boundary, one pixel thick, drawn as in the data set's own boundary maps."""
    padded = np.pad(truth, ((0, 1), (0, 1)), mode="edge")
    return thin((truth != padded[1:, :-1]) | (truth != padded[:-1, 1:]) | (truth != padded[1:, 1:]))


@numba.njit
def _augment(
    first: int, starts: np.ndarray, targets: np.ndarray, mates: np.ndarray, seen: np.ndarray
) -> bool:
    """Match one more source along a shortest alternating path. `mates` holds each target's source, or −1."""
    queue = [(first, -1, -1)]  # A source, the target that it would give up, and the entry that wants it.
    entry = 0
    while entry < len(queue):
        source = queue[entry][0]
        for target in targets[starts[source] : starts[source + 1]]:
            if mates[target] < 0:
                while entry >= 0:
                    mates[target], target, entry = queue[entry]
                for _, given_up, _ in queue[1:]:
                    seen[given_up] = False
                return True
            if not seen[target]:
                seen[target] = True
                queue.append((mates[target], target, entry))
        entry += 1
    # What a failed search saw can never lead to a free target, so it stays marked.
    return False


@numba.njit
def _match(sources: np.ndarray, numbers: np.ndarray, steps: np.ndarray) -> np.ndarray:
    starts, targets = np.zeros(len(sources) + 1, np.int64), np.empty(len(sources) * len(steps), np.int64)
    count = 0
    for source, place in enumerate(sources):
        for step in steps:
            targets[count] = numbers[place + step]
            count += targets[count] >= 0
        starts[source + 1] = count
    mates, seen = np.full(numbers.max() + 1, -1), np.zeros(numbers.max() + 1, np.bool_)
    # Nearest pairs first, so that the matching is short as well as maximal.
    matched = np.zeros(len(sources), np.bool_)
    for step in steps:
        for source, place in enumerate(sources):
            target = numbers[place + step]
            if target >= 0 and mates[target] < 0 and not matched[source]:
                mates[target], matched[source] = source, True
    for source in range(len(sources)):
        if not matched[source]:
            _augment(source, starts, targets, mates, seen)
    return mates >= 0


def matched_pixels(found: np.ndarray, boundary: np.ndarray, radius: float) -> np.ndarray:
    """For each true pixel of `found`, whether a largest one-to-one matching with `boundary` includes it."""
    margin = int(radius)
    padded = np.pad(found, margin)
    numbers = np.full(padded.size, -1, np.int32)
    numbers[padded.ravel()] = np.arange(np.count_nonzero(found))
    dy, dx = np.mgrid[-margin : margin + 1, -margin : margin + 1].reshape(2, -1)
    lengths = np.hypot(dy, dx)
    nearest = np.argsort(lengths, kind="stable")[: np.count_nonzero(lengths <= radius)]
    return _match(np.flatnonzero(np.pad(boundary, margin)), numbers, (dy * padded.shape[1] + dx)[nearest])


def match_counts(ridges: np.ndarray, boundaries: list[np.ndarray], thresholds: np.ndarray) -> np.ndarray:
    """By threshold: pixels found that match any annotator, pixels found, true pixels matched, true pixels."""
    radius = TOLERANCE * np.hypot(*ridges.shape)
    counts = []
    for threshold in thresholds:
        found = thin(ridges >= threshold)
        matches = np.array([matched_pixels(found, boundary, radius) for boundary in boundaries])
        counts.append([matches.any(axis=0).sum(), found.sum(), matches.sum(), np.count_nonzero(boundaries)])
    return np.array(counts)


def f_measure(counts: np.ndarray) -> np.ndarray:
    """The harmonic mean of precision and recall, for `match_counts` or their sums."""
    precision, recall = (counts[..., i] / np.maximum(counts[..., i + 1], 1) for i in (0, 2))
    return 2 * precision * recall / np.maximum(precision + recall, 1e-12)


def _ridges(dataset: Dataset, name: str, detector: str) -> np.ndarray:
    if detector == "ucm":
        return dataset.ucm(name)[2::2, 2::2]
    strength = contour_map(dataset.image(name), detector)
    return strength if detector == "canny" else thin_ridges(strength)


def main(detectors: list[str], split: str = "test", limit: int | None = None, steps: int = 25) -> None:
    """Print the ODS and OIS of each of DETECTORS, which may include `ucm`, with thresholds 1/STEPS apart."""
    dataset = open_dataset("bsds500")
    names, thresholds = dataset.ids(split)[:limit], np.arange(1, steps) / steps
    if "ucm" in detectors:
        dataset.require_ucm(names)
    counts = np.zeros((len(detectors), len(names), len(thresholds), 4))
    for i, name in enumerate(names):
        boundaries = [truth_boundary(truth) for truth in dataset.truths(name)]
        counts[:, i] = [
            match_counts(_ridges(dataset, name, each), boundaries, thresholds) for each in detectors
        ]
    for detector, by_image in zip(detectors, counts, strict=True):
        overall = f_measure(by_image.sum(axis=0))
        ois = f_measure(by_image[np.arange(len(names)), f_measure(by_image).argmax(axis=1)].sum(axis=0))
        print(f"{detector}: ODS {overall.max():.3f} at {thresholds[overall.argmax()]:.2f}, OIS {ois:.3f}")


if __name__ == "__main__":
    typer.run(main)
