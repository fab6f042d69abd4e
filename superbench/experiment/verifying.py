"""Decides which stored rows are outdated: first by what is declared, then by making some of them again."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from superbench.execution.segmenters.base import Variant
from superbench.execution.segmenters.builtin import BuiltIn
from superbench.execution.segmenters.own import Own
from superbench.execution.tasks import Existing, Outcome, Purpose, Step, Task
from superbench.experiment.planning import Plan
from superbench.experiment.rows import case_of, key_of, stored_rows
from superbench.methods.external.watching import content_digest
from superbench.metrics import PROTOCOLS
from superbench.store.current import Outdating, identity_parts, metric_versions, selected
from superbench.store.migration import UNRECORDED
from superbench.store.reading import Results
from superbench.store.schema import Record, Row

if TYPE_CHECKING:
    import pandas as pd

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
    return [
        *_changed_images(plan, stored.rows),
        *_changed_methods(plan, stored),
        *_changed_maps(plan, stored),
    ]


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
    import pandas as pd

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
            loaded = _loaded_files(name, runs, stored.runs)
            if edited := [file for file, digest in loaded if content_digest(method.folder / file) != digest]:
                yield Outdating(why=f"{name} loads {min(edited)}, which changed", rows={"method": [name]})


def _loaded_files(method: str, shown: set[str], runs: list[Record]) -> set[tuple[str, str]]:
    """Those of the runs whose rows are shown, and of any whose saved label maps they may have scored."""
    changes = (
        run["id"]
        for run in runs
        for one in run.get("outdates", ())
        if method in one["rows"].get("method", ())
    )
    since = max(changes, default="")
    return {
        one
        for run in runs
        if shown and (run["id"] in shown or run["id"] >= since)
        for one in run.get("loaded", {}).get(method, {}).items()
    }


def _changed_maps(plan: Plan, stored: Results) -> Iterator[Outdating]:
    """Where an imported map was replaced, rows stay only if this run sees that their maps are the same."""
    digests = {
        (step.case.k, step.case.image.id): step.labels.digest
        for step in plan.steps
        if isinstance(step.labels, Existing) and step.labels.digest
    }
    if not digests:
        return
    key = next(plan.steps).case.key()
    # A K that is the maps' mean count moves when they change.
    counted = {run["id"] for run in stored.runs if plan.counted in run.get("places", {}).get("maps", ())}
    replaced: set[int] = set()
    unproven: dict[int, list[Row]] = defaultdict(list)
    for row in stored_rows(
        stored.rows[selected(stored.rows, {"method": [key.method], "dataset": [key.dataset]})]
    ):
        k = key.k if row["run"] in counted else row["k"]
        now, then = digests.get((k, row["image"])), metric_versions(row["scoring_digest"]).get("map", "")
        if row["m"] == key.m and (now != then or k != row["k"]):
            unproven[row["k"]].append(row)
            if now not in (None, then) and not then.startswith(UNRECORDED):
                replaced.add(row["k"])
    for k in replaced:
        columns = ("method", "run", "k", "scoring_digest")
        rows = {name: sorted({row[name] for row in unproven[k]}) for name in columns}
        yield Outdating(why=f"Label maps of {key.method} changed", rows=rows)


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
    doubted: set[str] = set()
    for step, outcome in first:
        row = probes[id(step.case)][1]
        name, protocol = row["method"], row["protocol"]
        if not outcome.error and _agrees(step, outcome.measured[protocol], row):
            continue
        doubted.add(name)
        if outcome.error:
            # A row that was not asked for stays, since repeating the run would never replace its error.
            if key_of(row) in plan.keys:
                check.failed.append((step, outcome))
        elif not any(one["rows"]["method"] == [name] for one in check.outdates):
            repeats = perform([Task((step,) * _REPEATS, Purpose.VERIFY)])
            scores = [again.measured.get(protocol, {}) for _, again in repeats]
            if all(scores) and not all(_agrees(step, one, scores[0]) for one in scores):
                check.random.add(name)
            elif not all(scores) or not _agrees(step, scores[0], row):
                why = f"{name} now gives another result on {step.case.image.id} at K = {step.case.k}"
                check.outdates.append(Outdating(why=why, rows={"method": [name]}))
    for step, row in probes.values():
        if row["identity"].startswith(UNRECORDED) and row["method"] not in doubted:
            check.confirms[row["identity"]] = step.case.variant.code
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
            pool = [row for row in pool if key_of(row) in plan.keys] or pool
            method, ks = methods[pool[0]["method"]], [row["k"] for row in pool]
            for k in {min(ks), max(ks)} if isinstance(method, Own) else {ks[turn % len(ks)]}:
                at_k = [row for row in pool if row["k"] == k]
                row = at_k[(turn := turn + 1) % len(at_k)]
                case = cases.get(key_of(row)._replace(protocol=""))
                case = case or case_of(row, method, plan.datasets[row["dataset"]].source)
                # Other weights, or another version of a detector, say nothing about the method's other rows.
                if row["identity"] == case.variant.identity or row["identity"].startswith(UNRECORDED):
                    yield Step(case, (row["protocol"],), metrics=metrics), row
