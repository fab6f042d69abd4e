"""A user's metric: `score(labels, truths, image)`, with its name, direction and tolerance as attributes."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from superbench.errors import InputError
from superbench.execution.segmenters.function import inspected
from superbench.execution.segmenters.own import Files, digested, unchanged
from superbench.methods.external.inspection import watched_import
from superbench.methods.external.loading import Address, load_function
from superbench.methods.external.watching import short_digest, watcher
from superbench.methods.parameters import Parameter
from superbench.metrics import Metric


@dataclass(frozen=True)
class OwnMetric:
    """Its version is the digest of its files, unless it declares one."""

    name: str
    metric: Metric
    address: Address
    files: Files

    @classmethod
    def load(cls, address: Address, text: str) -> OwnMetric:
        """Import it in a sandbox. `text` is what else identifies it."""
        own = inspected(_inspect, address)
        version = own.metric.version or short_digest(text, sorted(digest for _, digest in own.files))
        return replace(own, metric=replace(own.metric, version=version))

    def score(self, labels: np.ndarray, truths: list[np.ndarray], image: np.ndarray) -> float:
        """The function gets copies, which it is free to change."""
        if not unchanged(self.files):
            raise InputError(f"the files behind {self.name} differ from those the run was planned with")
        result = load_function(self.address)(labels.copy(), [truth.copy() for truth in truths], image.copy())
        value = np.asarray(result)
        if value.shape != () or value.dtype.kind not in "biuf" or math.isinf(value):
            raise InputError(f"the metric {self.name} must return a finite number or NaN, not {result!r:.60}")
        return float(value)


def _inspect(address: Address) -> Iterator[OwnMetric]:
    function = watched_import(address)
    if not hasattr(function, "higher_is_better"):
        raise InputError(
            f"declare its direction beside it: {address.function}.higher_is_better = True, or False"
        )
    name = str(getattr(function, "name", address.function))
    metric = Metric(
        title=str(getattr(function, "title", name)),
        higher_is_better=Parameter(True, "").checked("higher_is_better", function.higher_is_better),
        tolerance=Parameter(0.0, "").checked("tolerance", getattr(function, "tolerance", 0.0)),
        version="_".join(str(getattr(function, "version", "")).split()),
    )
    # The system's files would give it another version on each machine.
    data = {file for file in watcher().new_files(name) if file.is_relative_to(address.folder)}
    yield OwnMetric(name, metric, address, digested(watcher().modules | data))
