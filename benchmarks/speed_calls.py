"""The speed of methods and metrics through the Python API, beside their peers."""

from collections.abc import Callable
from functools import partial
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from benchmarks.timing import Bench, Case, K, Sample, judged, method_case, section
from superbench.api.segmenting import segment
from superbench.edges import contour_map
from superbench.methods.shared.seeds import grid_step
from superbench.metrics import METRICS
from superbench.metrics.scoring import GroundTruth, evaluate


class Goal(NamedTuple):
    """A target in Y, and the reference figure behind it, for a method as `variant` describes it."""

    target: float | None = None
    reference: str = ""
    variant: str = ""
    parameters: dict[str, Any] | None = None
    edges_given: bool = False


_GOALS = {
    "leaf": [Goal(0.5, variant="network included")],
    "avfs": [
        Goal(0.4, "0.88 (paper)", "edge map given", edges_given=True),
        Goal(0.9, "", "with SE", {"edges": "se"}),
    ],
    "pfs": [Goal(1.3, "2.8 (paper)")],
    "slic": [Goal(0.15, "0.38")],
    "etps": [Goal(0.12, "0.25")],
    "fuzzy-slic": [Goal(1.0, "2.52", "one pass", {"nc": False}), Goal(variant="NC")],
    "scalp": [Goal(0.75, "1.53", "no contours", {"edges": "none"})],
    "scac": [Goal(0.38, "0.77")],
    "gmmsp": [Goal(0.8, "2.74")],
    "sh": [Goal(0.15, "0.31")],
    "disf": [Goal(2.0, "5.94")],
    "lsc": [Goal(0.5, "1.44")],
    "snic": [Goal(0.3, "0.62")],
    "turbopixels": [Goal(4, "7.9 (paper)")],
    "ncut": [Goal(25, "52 (paper)")],
    "rps": [Goal(0.5, "16 (paper)", "edge map given", edges_given=True)],
}
_PEER_REFERENCES = {"OpenCV SLIC": "0.63", "OpenCV LSC": "3.5", "fast-slic": "0.06"}


def _goal_case(name: str, goal: Goal) -> Case:
    if goal.edges_given:
        return lambda sample: method_case(name, edges=contour_map(sample.image, "se"))(sample)
    return method_case(name, **goal.parameters or {})


def _opencv(algorithm: str) -> Case:
    import cv2
    from cv2 import ximgproc

    cv2.setNumThreads(1)

    def run(image: np.ndarray) -> np.ndarray:
        lab, step = cv2.cvtColor(image, cv2.COLOR_RGB2Lab), grid_step(image.shape[:2], K)
        slic = partial(ximgproc.createSuperpixelSLIC, algorithm=ximgproc.SLIC)
        model = (slic if algorithm == "SLIC" else ximgproc.createSuperpixelLSC)(lab, region_size=step)
        model.iterate(10)
        model.enforceLabelConnectivity()
        return model.getLabels()

    return lambda sample: partial(run, sample.image)


def _fast_slic(k: int = K) -> Case:
    from cfast_slic import is_supported_arch
    from fast_slic import Slic
    from fast_slic.avx2 import SlicAvx2

    fastest = SlicAvx2 if is_supported_arch(SlicAvx2.arch_name) else Slic
    return lambda sample: lambda: fastest(num_components=k, num_threads=1).iterate(sample.image)


def _installed(peers: dict[str, Callable[[], Case]]) -> tuple[dict[str, Case], str]:
    """The cases of the peers that import, and a sentence that names the others."""
    cases, missing = {}, []
    for name, load in peers.items():
        try:
            cases[name] = load()
        except ImportError:
            missing.append(name)
    return cases, f" Skipped, as not installed: {', '.join(missing)}." if missing else ""


def methods(bench: Bench) -> str:
    """Every method and peer at K = 400."""
    goals, cases = {}, {}
    for name in bench.methods:
        for goal in _GOALS.get(name, [Goal()]):
            title = f"`{name}`" + f", {goal.variant}" * bool(goal.variant)
            goals[title], cases[title] = goal, _goal_case(name, goal)
    peers, skipped = _installed(
        {
            "OpenCV SLIC": partial(_opencv, "SLIC"),
            "OpenCV LSC": partial(_opencv, "LSC"),
            "fast-slic": _fast_slic,
        }
    )
    goals |= {name: Goal(reference=_PEER_REFERENCES[name]) for name in peers}
    rows = []
    for title, (seconds, ratio, labels) in bench.measure(cases | peers).items():
        goal, count = goals[title], fmean(np.unique(each).size for each in labels)
        target = judged(ratio, goal.target, "Y")
        rows.append(
            [
                title,
                f"{1000 * seconds:.1f}",
                f"{ratio:.3f}",
                target,
                goal.reference,
                f"{count:.0f}",
                len(labels),
            ]
        )
    note = (
        f"From an RGB array to labels, at K = {K}. The reference figures are not from this run: they are the "
        "original program's ratios on an AMD EPYC, built with `-O3 -march=native`, or, where marked, the "
        "paper's time over that of its own SLIC, times 0.38 Y. A method with no count parameter is "
        f"calibrated on the first image, outside the time. Slow methods run on fewer images.{skipped}"
    )
    return section("Methods", note, ["Method", "ms", "Y", "Target", "Reference, Y", "Mean n", "Images"], rows)


def metrics_case(method: str, k: int = K, *, prepared: bool, with_image: bool = False) -> Case:
    """Scoring one of a method's label maps against all annotators."""

    def set_up(sample: Sample) -> Callable[[], dict[str, float]]:
        truths = GroundTruth(sample.truths) if prepared else sample.truths
        labels = segment(sample.image, method, k)
        return partial(evaluate, labels, truths, image=sample.image if with_image else None)

    return set_up


def metrics(bench: Bench) -> str:
    """The metrics, on regular and on ragged superpixels."""
    ways = [
        ("Six metrics, ground truth prepared", True, False, 0.025),
        ("Six metrics, from plain arrays", False, False, 0.05),
        ("With EV, ground truth prepared", True, True, None),
    ]
    cases, targets = {}, {}
    for way, prepared, with_image, target in ways:
        for method in ("slic", "sh"):
            title = f"{way}; `{method}` labels"
            cases[title], targets[title] = (
                metrics_case(method, prepared=prepared, with_image=with_image),
                target,
            )
    rows = [
        [title, f"{1000 * seconds:.2f}", f"{ratio:.4f}", judged(ratio, targets[title], "Y")]
        for title, (seconds, ratio, _) in bench.measure(cases).items()
    ]
    note = "One label map against all annotators. The reference figure for Stutz's C++ is about 0.10 Y."
    return section("Metrics", note, ["Work", "ms", "Y", "Target"], rows)


def against_fast_slic(bench: Bench) -> str:
    """Our SLIC and fast-slic, in time and in quality."""
    names, rows, skipped = ["n", *METRICS], [], ""
    for k in (K, 1200):
        peer, skipped = _installed({"fast-slic": partial(_fast_slic, k)})
        for title, timing in bench.measure(
            {"`slic`": method_case("slic", k)} | peer, every_image=True
        ).items():
            scores = [
                evaluate(labels, sample.truths, image=sample.image)
                for labels, sample in zip(timing.results, bench.samples, strict=True)
            ]
            count, *means = (fmean(each.get(name, np.nan) for each in scores) for name in names)
            rows.append([title, k, f"{timing.ratio:.3f}", f"{count:.0f}", *(f"{mean:.4f}" for mean in means)])
    note = f"Both with their defaults, under the `avfs` protocol. Scores are means over the images.{skipped}"
    return section("Our SLIC against fast-slic", note, ["Method", "K", "Y", *names], rows)
