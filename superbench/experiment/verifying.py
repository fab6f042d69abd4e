"""Decides which stored rows are outdated: first by what is declared, then by making some of them again."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import pandas as pd

from superbench.execution.segmenters.base import Variant
from superbench.execution.segmenters.builtin import BuiltIn
from superbench.execution.segmenters.own import Own
from superbench.execution.tasks import Outcome, Purpose, Step, Task
from superbench.experiment.planning import Plan
from superbench.experiment.rows import case_of, key_of, stored_rows
from superbench.methods.external.watching import content_digest
from superbench.metrics import PROTOCOLS
from superbench.store.current import Outdating, identity_parts, metric_versions
from superbench.store.migration import UNRECORDED
from superbench.store.reading import Results
from superbench.store.schema import Row

# No change of a label map is likely to leave all of these as they were.
_COMPARED = ("n", "pieces", "ASA", "CD", "CO", "SRC", "EV")
_REPEATS = 3  # Of a label map that came out differently, to tell a random method from a changed one.

type Perform = Callable[[list[Task]], list[tuple[Step, Outcome]]]


@dataclass
class Check:
    """What making rows again showed."""

    outdates: list[Outdating] = field(default_factory=list)
    confirms: dict[str, str] = field(default_factory=dict)  # Unrecorded identities, with today's.
    random: set[str] = field(default_factory=set)
    failed: list[tuple[Step, Outcome]] = field(default_factory=list)


def declared_changes(plan: Plan, stored: Results) -> list[Outdating]:
    """The changes that identities and digests show, to the planned methods and data sets."""
    return [*_changed_images(plan, stored.rows), *_changed_methods(plan, stored)]


def _changed_images(plan: Plan, rows: pd.DataFrame) -> Iterator[Outdating]:
    planned = {
        (image.dataset, image.id): image.digest for image in (task.steps[0].case.image for task in plan.tasks)
    }
    for name, dataset in plan.datasets.items():
        images = rows.loc[rows["dataset"] == name, ["image", "image_digest"]].drop_duplicates().to_numpy()
        present = set(dataset.ids("all"))
        if removed := [image for image, _ in images if image not in present]:
            why = f"Images were removed from {name}, such as {removed[0]}"
            yield Outdating(why=why, rows={"dataset": [name], "image": removed})
        digests = {
            image: planned.get((name, image)) or dataset.digest(image)
            for image in present & set(images[:, 0])
        }
        if changed := [digest for image, digest in images if digests.get(image, digest) != digest]:
            why = f"Images or annotations of {name} changed"
            yield Outdating(why=why, rows={"dataset": [name], "image_digest": changed})


def _changed_methods(plan: Plan, stored: Results) -> Iterator[Outdating]:
    for name, variants in _variants(plan).items():
        rows = stored.rows[stored.rows["method"] == name]
        known = pd.Series(
            [old for old in rows["identity"].unique() if not old.startswith(UNRECORDED)], dtype=str
        )
        current = pd.Series([variant.identity for variant in variants])
        old, new = identity_parts(known), identity_parts(current)
        changed = ~known.isin(current) & (~old["code"].isin(new["code"]) | old["input"].isin(new["input"]))
        if changed.any():
            yield Outdating(why=f"{name} changed", rows={"method": [name], "identity": list(known[changed])})
        if isinstance(method := variants[0].segmenter, Own):
            runs = set(rows["run"][~rows["identity"].isin(known[changed])])
            loaded = {
                one
                for run in stored.runs
                if run["id"] in runs
                for one in run.get("loaded", {}).get(name, {}).items()
            }
            if edited := [file for file, digest in loaded if content_digest(method.folder / file) != digest]:
                yield Outdating(why=f"{name} loads {min(edited)}, which changed", rows={"method": [name]})


def _variants(plan: Plan) -> dict[str, list[Variant]]:
    found: dict[str, list[Variant]] = defaultdict(list)
    for variant in dict.fromkeys(step.case.variant for step in plan.steps):
        found[variant.segmenter.name].append(variant)
    return found


def spot_check(plan: Plan, rows: pd.DataFrame, turn: int, perform: Perform) -> Check:
    """Make some rows of each planned method again, since no digest sees everything that it depends on."""
    check = Check()
    probes = {id(step.case): (step, row) for step, row in _probes(plan, rows, turn)}
    first = perform([Task((step,), Purpose.VERIFY) for step, _ in probes.values()])
    check.failed = [(step, outcome) for step, outcome in first if outcome.error]
    differing = {
        step.case.variant.segmenter.name: step
        for step, outcome in first
        if not outcome.error
        and not _agrees(step, outcome.measured[step.protocols[0]], probes[id(step.case)][1])
    }
    repeats = perform([Task((step,) * _REPEATS, Purpose.VERIFY) for step in differing.values()])
    for name, step in differing.items():
        scores = [outcome.measured.get(step.protocols[0], {}) for one, outcome in repeats if one is step]
        if all(scores) and not all(_agrees(step, one, scores[0]) for one in scores):
            check.random.add(name)
        elif not all(scores) or not _agrees(step, scores[0], probes[id(step.case)][1]):
            why = f"{name} now gives another result on {step.case.image.id} at K = {step.case.k}"
            check.outdates.append(Outdating(why=why, rows={"method": [name]}))
    doubted = {*differing, *(step.case.variant.segmenter.name for step, _ in check.failed)}
    for step, row in probes.values():
        if row["identity"].startswith(UNRECORDED) and row["method"] not in doubted:
            check.confirms[row["identity"]] = step.case.variant.identity.partition("+")[0]
    return check


def _agrees(step: Step, scores: dict[str, float], stored: Row) -> bool:
    versions = metric_versions(stored.get("scoring_digest", ""))
    own = [
        one.name for one in step.metrics if versions.get(one.name, one.metric.version) == one.metric.version
    ]
    known = (
        name for name in (*_COMPARED, *own) if stored.get(name) is not None and not math.isnan(stored[name])
    )
    return all(math.isclose(scores.get(name, math.nan), stored[name], abs_tol=1e-9) for name in known)


def _probes(plan: Plan, frame: pd.DataFrame, turn: int) -> Iterator[tuple[Step, Row]]:
    """One row per variant, and for a user's method one at each end of its K. Each turn takes other images."""
    methods = {name: variants[0].segmenter for name, variants in _variants(plan).items()}
    runnable = [name for name, method in methods.items() if isinstance(method, Own | BuiltIn)]
    usable = frame["method"].isin(runnable) & frame["dataset"].isin(plan.datasets) & (frame["status"] == "ok")
    usable &= frame["protocol_version"] == frame["protocol"].map(
        {name: one.version for name, one in PROTOCOLS.items()}
    )
    cases = {step.case.key(): step.case for step in plan.steps}
    metrics = plan.tasks[0].steps[0].metrics
    planned = {(key.method, key.params, key.m) for key in cases}
    for _, own in frame[usable].groupby("method"):
        pools: dict[tuple[str, str, float | None], list[Row]] = defaultdict(list)
        for row in stored_rows(own):
            pools[row["method"], row["params"], row["m"]].append(row)
        # A run that only adds variants still vouches for the others, which will stand beside its rows.
        for pool in [pool for variant, pool in pools.items() if variant in planned] or [*pools.values()][:1]:
            pool = [row for row in pool if key_of(row)._replace(protocol="") in cases] or pool
            method, ks = methods[pool[0]["method"]], [row["k"] for row in pool]
            for k in {min(ks), max(ks)} if isinstance(method, Own) else {ks[turn % len(ks)]}:
                at_k = [row for row in pool if row["k"] == k]
                row = at_k[(turn := turn + 1) % len(at_k)]
                case = cases.get(key_of(row)._replace(protocol=""))
                case = case or case_of(row, method, plan.datasets[row["dataset"]].source)
                yield Step(case, (row["protocol"],), metrics=metrics), row
