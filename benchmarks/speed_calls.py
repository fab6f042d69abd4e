"""The speed of methods and metrics through the Python API, beside their peers."""

import sys
from collections.abc import Callable
from functools import partial
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from benchmarks.timing import Bench, Case, K, Sample, method_case, table
from superbench.api.segmenting import segment
from superbench.edges import contour_map
from superbench.methods.shared.seeds import grid_step
from superbench.metrics.scoring import GroundTruth, evaluate
from superbench.store.provenance import run_record


class Goal(NamedTuple):
    """A method's target and the time of its original program, both in Y. The latter was taken elsewhere."""

    target: float | None = None
    original: float | None = None
    variant: str = ""
    parameters: dict[str, Any] | None = None
    edges_given: bool = False
    estimated: bool = False  # Whether `original` comes from a paper's times.


_GOALS = {
    "leaf": [Goal(0.22)],
    "leaf-large": [Goal(10)],
    "avfs": [
        Goal(0.4, None, "with `se`", {"edges": "se"}),
        Goal(0.2, 0.88, "edge map given", edges_given=True, estimated=True),
    ],
    "pfs": [Goal(1.3, 2.8, estimated=True)],
    "slic": [Goal(0.059, 0.25)],
    "etps": [Goal(0.045, 0.15)],
    "fuzzy-slic": [Goal(), Goal(1.0, 2.52, "without NC", {"nc": False})],
    "scalp": [Goal(0.75, 1.53, "no contours", {"edges": "none"})],
    "scac": [Goal(0.18, 0.54)],
    "gmmsp": [Goal(0.15, 3.0)],
    "sh": [Goal(0.044, 0.26)],
    "disf": [Goal(1.03, 4.2)],
    "lsc": [Goal(0.21, 1.1)],
    "snic": [Goal(0.15, 0.63)],
    "turbopixels": [Goal(4, 7.9, estimated=True)],
    "ncut": [Goal(25, 52, estimated=True)],
    "rps": [Goal(0.5, 16, "edge map given", edges_given=True, estimated=True)],
} | {
    name: [Goal(original / 2, original)]
    for name, original in {"ers": 9.05, "seeds": 0.46, "crs": 1.73, "ergc": 0.75, "sicle": 2.56}.items()
}
_AGAINST_FAST_SLIC = ("slic", "etps-fast")
_SCORES = ("ASA", "BR", "CO", "SRC")


def machine(bench: Bench) -> str:
    """The hardware, the software and the yardstick."""
    record = run_record({})
    hardware = "{cores} cores ({cpu}), {system}".format(**record["hardware"])
    versions = ", ".join(f"{name} {version}" for name, version in record["versions"].items())
    images = f"{len(bench.samples)} images of `{bench.dataset.name}`"
    return f"Y was {1000 * bench.y:.0f} ms on {hardware}. The run used {images}, and\n{versions}."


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


def _available(makers: dict[str, Callable[[], Case]]) -> dict[str, Case]:
    """The cases of the peers that are installed."""
    cases = {}
    for name, make in makers.items():
        try:
            cases[name] = make()
        except ImportError:
            print(f"Skipped, as not installed: {name}", file=sys.stderr)
    return cases


def methods(bench: Bench) -> str:
    """Every method, and OpenCV's, at K = 400."""
    goals, cases = {}, {}
    for name in bench.methods():
        for goal in _GOALS.get(name, [Goal()]):
            title = f"`{name}`" + f", {goal.variant}" * bool(goal.variant)
            goals[title], cases[title] = goal, _goal_case(name, goal)
    if not bench.options.methods:
        cases |= _available({f"OpenCV's {name}": partial(_opencv, name) for name in ("SLIC", "LSC")})
    rows = []
    for title, (seconds, ratio) in bench.measure(cases).items():
        goal = goals.get(title, Goal())
        bench.judge(title, ratio, goal.target, " Y")
        original = f"{goal.original:g}" + "†" * goal.estimated if goal.original else ""
        rows.append([title, f"{1000 * seconds:.1f}", f"{ratio:.3f}", original])
    return table(["Method", "ms", "Y", "Original, Y (measured elsewhere)"], rows)


def against_fast_slic(bench: Bench) -> str:
    """Our fastest methods and fast-slic, in time and in quality."""
    # A difference in ASA takes more images to show than one in time.
    rows, scored = [], bench.spread(10 * len(bench.samples))
    for k in (K, 1200):
        ours = {f"`{name}`": method_case(name, k) for name in bench.methods(_AGAINST_FAST_SLIC)}
        cases = _available({"fast-slic": partial(_fast_slic, k)}) | ours
        timings, means = bench.measure(cases), {}
        for title, (seconds, ratio) in timings.items():
            scores = [evaluate(cases[title](sample)(), sample.truths) for sample in scored]
            mean = means[title] = {name: fmean(each[name] for each in scores) for name in ("n", *_SCORES)}
            times = [f"{1000 * seconds:.1f}", f"{ratio:.3f}"]
            rows.append([title, k, *times, f"{mean['n']:.0f}", *(f"{mean[name]:.4f}" for name in _SCORES)])
        if k == K and (peer := means.get("fast-slic")):
            as_good = [one for one in ours if all(means[one][name] >= peer[name] for name in ("ASA", "CO"))]
            lead = max((timings["fast-slic"].ratio / timings[one].ratio for one in as_good), default=0)
            bench.judge("fast-slic over ours with no lower ASA or CO", lead, 2, " ×", at_least=True)
    return table(["Method", "K", "ms", "Y", "n", *(f"{name} ↑" for name in _SCORES)], rows)


def metrics_case(method: str, k: int = K, *, prepared: bool = True) -> Case:
    """Scoring one of a method's label maps with every metric, against all annotators."""

    def set_up(sample: Sample) -> Callable[[], dict[str, float]]:
        truths = GroundTruth(sample.truths) if prepared else sample.truths
        call = partial(evaluate, segment(sample.image, method, k), truths, image=sample.image)
        if prepared:  # Parts of it are prepared on first use.
            call()
        return call

    return set_up


def metrics(bench: Bench) -> str:
    """The metrics, on regular and on ragged superpixels."""
    shapes, ways = {"slic": "Regular", "sh": "Ragged"}, (True, False)
    timings = bench.measure(
        {(name, way): metrics_case(name, prepared=way) for name in shapes for way in ways}
    )
    for name in shapes:
        bench.judge(f"all metrics on `{name}`, prepared", timings[name, True].ratio, 0.03, " Y")
    rows = [
        [f"{shape} (`{name}`)", *(f"{timings[name, way].ratio:.3f}" for way in ways)]
        for name, shape in shapes.items()
    ]
    return table(["Superpixels", "`GroundTruth` prepared, Y", "From plain arrays, Y"], rows)
