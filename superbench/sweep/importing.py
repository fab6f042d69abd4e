"""Plans the scoring of label maps that exist already: a user's folder, or those that a run saved."""

import re
from collections import defaultdict
from pathlib import Path
from statistics import fmean

import numpy as np

from superbench.datasets import Dataset, open_dataset
from superbench.errors import InputError
from superbench.files.labels import LABEL_SUFFIXES, misfit, read_labels
from superbench.files.listing import bullets, visible_files
from superbench.files.matching import find_id, match_label_files
from superbench.methods import METHODS
from superbench.methods.base import Setting
from superbench.methods.parameters import check_k
from superbench.store import load_results, load_runs
from superbench.store.layout import SCORES
from superbench.sweep.digests import content_digest
from superbench.sweep.experiment import Sweep
from superbench.sweep.fields import concerning
from superbench.sweep.resuming import label_file, stored_values
from superbench.sweep.rows import image_columns, method_columns, scoring_columns
from superbench.sweep.segmenters.base import Variant
from superbench.sweep.tasks import Row, Task, Trial

_K_FOLDER = re.compile(
    r"(?:(?:k|n|nc|sp|superpixels?)[\s_=-]*)?(\d+)(?:[\s_-]*(?:sp|superpixels?))?", re.IGNORECASE
)


def plan_import(
    folder: Path, sweep: Sweep, name: str | None, ks: list[int] | None, m: list[float] | None
) -> list[Task]:
    """A task per image of the sweep's data set."""
    if m and len(m) > 1:
        raise InputError("a folder of label maps has one M; evaluate each folder with its own")
    folders = _folders_by_k(folder, ks)
    dataset = open_dataset(sweep.dataset[0])
    ids = dataset.ids(sweep.split)[: sweep.limit]
    files = _checked_files(folders, dataset, ids)
    name = name or _default_name(folder.resolve())
    variant = Variant(Setting({}, {}), "imported", {}, m[0] if m else None)
    method = method_columns(name, name, variant) | {"seen_in_training": False}
    tasks = []
    for image_id in ids:
        row = image_columns(dataset, image_id) | method
        trials = (_trial(row | {"k": k}, own[image_id], sweep.protocol) for k, own in files.items())
        tasks.append(Task(dataset.source, image_id, None, tuple(trials)))
    return tasks


def _default_name(folder: Path) -> str:
    """It must not be that of a built-in method, whose rows it would hide."""
    name = folder.parent.name if _k_of(folder) else folder.name
    return f"{name}-imported" if name in METHODS else name


def _trial(row: Row, file: Path, protocols: list[str]) -> Trial:
    """The map's content joins the scoring digest, so that replacing a file outdates only its own rows."""
    content = content_digest(file)
    rows = [row | scoring_columns(protocol) for protocol in dict.fromkeys(protocols)]
    marked = tuple(row | {"scoring_digest": f"{row['scoring_digest']}+{content}"} for row in rows)
    return Trial(marked, None, file.absolute())


def _checked_files(
    folders: dict[int | None, Path], dataset: Dataset, ids: list[str]
) -> dict[int, dict[str, Path]]:
    """The files by K and image. Every one is read first, and all faults are listed together."""
    faults: list[str] = []
    files: dict[int, dict[str, Path]] = {}
    for k, folder in folders.items():
        try:
            matched = match_label_files(folder, ids, others=dataset.ids("all"))
        except InputError as error:
            faults.append(str(error).replace("\n", "\n  "))
            matched = _matched_one_by_one(folder, ids)
        faults += filter(
            None, (misfit(file, dataset.shape(key), single=True) for key, file in matched.items())
        )
        if not faults:
            files[k or _mean_count(matched)] = matched
    if faults:
        raise InputError(f"these label maps cannot be scored:{bullets(faults)}")
    return files


def _folders_by_k(folder: Path, wanted: list[int] | None) -> dict[int | None, Path]:
    """The sub-folders named by a count, or else the folder itself, whose K may be unknown."""
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder")
    found: dict[int | None, Path] = {}
    for child in sorted(folder.iterdir()):
        if child.is_dir() and (count := _k_of(child)) and found.setdefault(count, child) != child:
            raise InputError(f"{found[count]} and {child} are both for K = {count}")
    if not found:
        if wanted and len(wanted) > 1:
            raise InputError(f"several values of K need a sub-folder each, such as {folder / str(wanted[0])}")
        return {wanted[0] if wanted else _k_of(folder.resolve()): folder}
    if missing := [count for count in wanted or () if count not in found]:
        raise InputError(f"{folder} has no sub-folder for K = {missing[0]}")
    return {count: found[count] for count in wanted or found}


def _k_of(folder: Path) -> int | None:
    match = _K_FOLDER.fullmatch(folder.name)
    with concerning(folder):
        return check_k(int(match[1])) if match else None


def _matched_one_by_one(folder: Path, ids: list[str]) -> dict[str, Path]:
    """The label files that can be matched although others cannot."""
    known = set(ids)
    named = ((find_id(file.stem, known), file) for file in visible_files(folder))
    return {found[0]: file for found, file in named if found and file.suffix.lower() in LABEL_SUFFIXES}


def _mean_count(files: dict[str, Path]) -> int:
    return round(fmean(np.unique(read_labels(file)).size for file in files.values()))


def plan_rescoring(results: Path, protocols: list[str]) -> list[Task]:
    """Tasks that score the label maps of a run with `--save-labels`. Their rows keep that run's times."""
    stored = load_results(results).drop(columns=[*SCORES, "run"])
    stored = stored[stored["status"] == "ok"]
    sources = {name: source for run in load_runs(results) for name, source in run["sources"].items()}
    trials: dict[tuple[str, str], dict[Path, Trial]] = defaultdict(dict)
    for values in stored_values(stored, stored.columns):
        row = dict(zip(stored.columns, values, strict=True))
        if (file := label_file(results, row)).exists():
            rows = (row | scoring_columns(name, row["degradation"], row["level"]) for name in protocols)
            trials[sources[row["dataset"]], row["image"]][file] = Trial(tuple(rows), None, file)
    if not trials:
        raise InputError(f"{results} holds no label maps; repeat its run with --save-labels")
    return [Task(source, image_id, None, tuple(own.values())) for (source, image_id), own in trials.items()]
