"""A run that cannot start is a failed attempt at the stored rows that it would have vouched for."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from superbench.errors import InputError
from superbench.execution.segmenters.base import Variant
from superbench.metrics import METRICS
from superbench.store.current import Failure, identity_parts, metric_versions
from superbench.store.reading import Results
from superbench.store.schema import Record
from superbench.store.writing import RunWriter

if TYPE_CHECKING:
    import pandas as pd


class Unusable(InputError):
    """The methods or data sets in `codes` cannot be used, or if `by_metric`, cannot be scored.

    `codes` has each one's code, if that could be loaded. Rows by the same code point to a typing error.
    """

    def __init__(
        self, message: str, column: str, codes: Mapping[str, str | None], by_metric: bool = False
    ) -> None:
        super().__init__(message)
        self.column, self.codes, self.by_metric = column, codes, by_metric

    def doubts(self, name: str, stored: pd.DataFrame) -> bool:
        """Whether it casts doubt on the stored rows of that method or data set."""
        rows = stored[stored[self.column] == name]
        scored = {metric for digest in rows["scoring_digest"].unique() for metric in metric_versions(digest)}
        edited = (identity_parts(rows["identity"])["code"] != self.codes[name]).any()
        return bool(edited or (self.by_metric and scored - {*METRICS, "map"}))


def codes_of(variants: Iterable[Variant]) -> dict[str, str]:
    """Each method's code."""
    return {variant.segmenter.name: variant.code for variant in variants}


@contextmanager
def failures_recorded(
    out: Path, stored: Results | None, describe_run: Callable[[int], Record]
) -> Iterator[None]:
    """Leave a run's record in the folder if what is raised inside casts doubt on its rows."""
    try:
        yield
    except Unusable as error:
        if names := [name for name in error.codes if stored and error.doubts(name, stored.rows)]:
            failure = Failure(column=error.column, names=names, error=str(error), by_metric=error.by_metric)
            with RunWriter(out, describe_run(0) | {"planned": {}, "failure": failure}):
                pass
        raise
