"""The row that a step's outcome becomes, and the case that a stored row stands for."""

import json
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from superbench.execution.degradations import Degradation
from superbench.execution.segmenters.base import Segmenter, Variant
from superbench.execution.stopwatch import Cost
from superbench.execution.tasks import Case, Existing, ImageReference, Outcome, Step
from superbench.methods.base import Setting
from superbench.metrics import METRICS, PROTOCOLS
from superbench.store.key import Key
from superbench.store.schema import KEY, LABELS, Row

if TYPE_CHECKING:
    import pandas as pd

_BUILT_IN_SCORING = frozenset(f"{name}:{metric.version}" for name, metric in METRICS.items())


def scoring(step: Step) -> frozenset[str]:
    """The words of a row's `scoring_digest`. An imported map's content is one, to outdate only its rows."""
    imported = isinstance(step.labels, Existing) and step.labels.digest
    own = [f"{one.name}:{one.metric.version}" for one in step.metrics]
    return _BUILT_IN_SCORING.union(own, [f"map:{imported}"] if imported else [])


def rows_of(step: Step, outcome: Outcome, folder: Path) -> list[Row]:
    """One for each protocol, to be stored in `folder`."""
    image, variant, file = step.case.image, step.case.variant, step.labels.file
    kept = file and not outcome.error and file.is_relative_to(folder / LABELS)
    common = {
        **_variant_columns(variant),
        **{"split": image.split, "image_digest": image.digest},
        **{name: round(value, 6) for name, value in (outcome.cost._asdict() if outcome.cost else {}).items()},
        "scoring_digest": " ".join(sorted(scoring(step))),
        "status": "error" if outcome.error else "ok",
        "error": outcome.error,
        "label_file": file.relative_to(folder).as_posix() if file and kept else "",
        "seen_in_training": image.origin in variant.trained_on,
        "random": outcome.random,
    }
    return [
        step.case.key(protocol)._asdict()
        | common
        | {"protocol_version": PROTOCOLS[protocol].version}
        | outcome.measured.get(protocol, {})
        for protocol in step.protocols
    ]


@cache
def _variant_columns(variant: Variant) -> Row:
    values = variant.setting.shared | variant.setting.own
    return {
        "title": variant.segmenter.title,
        "identity": variant.identity,
        "settings": json.dumps(values, sort_keys=True),
        "native": variant.native,
        "native_value": values.get(variant.native),
        "oracle": variant.setting.edges == "gt",
        "connected": variant.connect,
    }


def stored_rows(frame: pd.DataFrame) -> Iterator[Row]:
    """Each row with its values as a plan has them: None for NaN, which would not equal itself."""
    series = (frame[name].astype(object) for name in frame.columns)
    columns = (values.where(values.notna(), None).tolist() for values in series)
    names = list(frame.columns)
    return (dict(zip(names, values, strict=True)) for values in zip(*columns, strict=True))


def key_of(row: Row) -> Key:
    """A stored row's."""
    return Key._make(map(row.__getitem__, KEY))


def saved_labels(row: Row, folder: Path) -> Existing | None:
    """The label map that `--save-labels` kept of a row, if it is still there."""
    file = folder / (row["label_file"] or "")
    cost = None if row["seconds"] is None else Cost(row["seconds"], row["cpu_seconds"])
    return Existing(file, cost, row["random"]) if row["label_file"] and file.is_file() else None


def case_of(row: Row, segmenter: Segmenter, source: str) -> Case:
    """The case behind a stored row. Its parameters are those that the method received, M applied."""
    values = json.loads(row["settings"])
    edges = {"edges": values.pop("edges")} if row["oracle"] else {}
    setting, identity = segmenter.restored(Setting(edges, values), row["identity"])
    origin = row["dataset"], row["split"]
    trained_on = (origin,) if row["seen_in_training"] else ()
    seed = None if row["seed"] is None else int(row["seed"])
    variant = Variant(
        segmenter,
        setting,
        identity,
        row["params"],
        row["m"],
        row["native"],
        trained_on,
        seed,
        bool(row["connected"]),
    )
    image = ImageReference(row["dataset"], source, row["split"], row["image"], row["image_digest"], origin)
    return Case(image, variant, row["k"], Degradation(row["degradation"], row["level"]))
