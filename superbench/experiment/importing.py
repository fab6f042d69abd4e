"""Plans the scoring of label maps that exist already: a user's folder, or those that a run saved."""

from dataclasses import replace
from functools import cache
from pathlib import Path

from superbench.datasets import open_dataset
from superbench.errors import InputError
from superbench.execution.degradations import Degradation
from superbench.execution.segmenters.base import Segmenter, Variant
from superbench.execution.tasks import Case, Existing, ImageReference, Step
from superbench.experiment.failing import Unusable
from superbench.experiment.metrics import load_metrics
from superbench.experiment.naming import Names
from superbench.experiment.planning import Plan, as_tasks, open_named
from superbench.experiment.resuming import Stored, latest_labels
from superbench.experiment.rows import case_of, stored_rows
from superbench.experiment.specification import Sweep
from superbench.files.matching import find_label_maps, k_of
from superbench.methods import METHODS
from superbench.methods.base import Setting
from superbench.methods.external.watching import content_digest
from superbench.store.current import with_failed_starts
from superbench.store.reading import read_folder
from superbench.store.schema import IMPORTED


def plan_import(folder: Path, sweep: Sweep, name: str | None, names: Names) -> Plan:
    """A task per image of the sweep's data set. The maps' K and M are the sweep's, if it states them."""
    if sweep.m and len(sweep.m) > 1:
        raise InputError("a folder of label maps has one M; evaluate each folder with its own")
    dataset_name, dataset, ids = open_named(sweep.dataset[0], sweep, names)
    images = [ImageReference.of(dataset, dataset_name, one) for one in ids]
    shapes = {image.id: dataset.shape(image.id) for image in images}
    place = folder.resolve().parent if k_of(folder.resolve()) else folder.resolve()
    chosen = name or place.name
    # A built-in method's name would hide that method's rows.
    name = names.claim("method", chosen + "-imported" * (chosen in METHODS), None if name else place)
    try:
        ks = sweep.k if "k" in sweep.model_fields_set else None
        files = find_label_maps(folder, shapes, dataset.ids("all"), ks, lambda one: dataset.load(one).mask)
    except InputError as error:
        raise Unusable(str(error), "method", {name: None}) from None
    variant = Variant(Segmenter(name, name), Setting({}, {}), IMPORTED, m=sweep.m[0] if sweep.m else None)
    variant = variant.connected() if sweep.connect else variant
    metrics = load_metrics(sweep.metrics, [variant])
    steps = (
        Step(
            Case(image, variant, k, Degradation()),
            tuple(dict.fromkeys(sweep.protocol)),
            Existing(own[image.id].absolute(), digest=content_digest(own[image.id])),
            metrics,
        )
        for image in images
        for k, own in files.items()
    )
    stated = ks or any(map(k_of, [folder.resolve(), *folder.iterdir()]))
    counted = "" if stated else names.claim("maps", place.name, place)
    return Plan(as_tasks(steps), {dataset_name: dataset}, counted)


def plan_rescoring(results: Path, sweep: Sweep, _: Names) -> Plan:
    """Tasks that score the label maps of a run with `--save-labels`. Their rows keep that run's times."""
    frame, runs, _notes = read_folder(results)
    # A metric that could not be loaded has left the label maps as they were.
    frame = with_failed_starts(frame, [run for run in runs if not run.get("failure", {}).get("by_metric")])
    sources = {name: source for run in runs for name, source in run.get("sources", {}).items()}
    segmenter, protocols = cache(Segmenter), tuple(dict.fromkeys(sweep.protocol))
    steps = [
        Step(case_of(row, segmenter(row["method"], row["title"]), sources[row["dataset"]]), protocols, saved)
        for rows in Stored(stored_rows(frame))
        if (saved := latest_labels(rows, results.absolute())) and (row := rows[0])["status"] == "ok"
    ]
    used = {step.case.image for step in steps}
    datasets = {name: open_dataset(sources[name], check=False) for name in {one.dataset for one in used}}
    held = set()  # A map of an image that has since changed or gone is outdated.
    for name, dataset in datasets.items():
        ids = {one.id for one in used if one.dataset == name}.intersection(dataset.ids("all"))
        dataset.check(ids)
        held |= {(name, one, dataset.digest(one)) for one in ids}
    steps = [step for step in steps if ((image := step.case.image).dataset, image.id, image.digest) in held]
    if not steps:
        raise InputError(
            f"{results} holds no label maps of today's images; repeat its run with --save-labels"
        )
    metrics = load_metrics(sweep.metrics, [step.case.variant for step in steps])
    return Plan(as_tasks(replace(step, metrics=metrics) for step in steps), datasets)
