"""Finds the users' own metrics that a sweep scores."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from pydantic import ValidationInfo

from superbench.errors import InputError
from superbench.execution.own_metrics import OwnMetric
from superbench.execution.segmenters.base import Segmenter, Variant
from superbench.execution.segmenters.function import Function
from superbench.experiment.failing import Unusable, codes_of
from superbench.methods.external.handover import hand_over
from superbench.methods.external.loading import Address, find_address, installed
from superbench.store.schema import FACTS, score_columns

type Located = tuple[Address, str]  # A function, and the text that identifies it beside its files.

# One word, so that it can stand in `--columns`, `--tolerance` and a row's `scoring_digest`.
_NAME = re.compile(r"[^\W\d][\w.%-]*")
_TAKEN = {name.lower() for name in (*FACTS, *score_columns(), "map", "ms", "time")}


def locate_metric(value: str | Callable[..., Any], info: ValidationInfo) -> Located:
    """From a function, from FILE.py:FUNCTION or MODULE:FUNCTION, or from an entry point's name."""
    if callable(value):
        return hand_over(value)
    address = find_address(str(value).strip(), Path(info.context or ""), "metrics")
    return address, address.function


def load_metrics(given: Iterable[Located], variants: list[Variant]) -> tuple[OwnMetric, ...]:
    """Those that were given, and those of installed packages, for scoring these variants."""
    try:
        metrics = _loaded(given)
        _check_modules({variant.segmenter for variant in variants}, metrics)
    except InputError as error:
        raise Unusable(str(error), "method", codes_of(variants), by_metric=True) from None
    return metrics


def _loaded(given: Iterable[Located]) -> tuple[OwnMetric, ...]:
    located = dict([*((address, address.function) for address in installed("metrics").values()), *given])
    metrics: dict[str, OwnMetric] = {}
    for own in (OwnMetric.load(*one) for one in located.items()):
        if not _NAME.fullmatch(own.name) or own.name.lower() in _TAKEN:
            raise InputError(
                f"{own.address} cannot be called {own.name!r}; a metric's name is one word that no other "
                f'column has, as in {own.address.function}.name = "Leak"'
            )
        if metrics.setdefault(own.name.lower(), own).metric != own.metric:
            raise InputError(f"two different metrics are called {own.name}; give one a name of its own")
    return tuple(metrics.values())


def _check_modules(methods: Iterable[Segmenter], metrics: tuple[OwnMetric, ...]) -> None:
    """Metrics run in each method's process, where one module's name can stand for only one file."""
    for beside in [[], *([method] for method in methods if isinstance(method, Function))]:
        found: dict[Path, Path] = {}
        functions: list[OwnMetric | Function] = [*metrics, *beside]
        for function in functions:
            folder = function.address.folder
            for file, _ in function.files:
                imported = (
                    file.suffix == ".py" and file.is_relative_to(folder) and file != function.address.file
                )
                if imported and found.setdefault(file.relative_to(folder), file) != file:
                    other = found[file.relative_to(folder)]
                    raise InputError(f"{other} and {file} would be imported under one name; rename one")
