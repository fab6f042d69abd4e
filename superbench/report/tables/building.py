"""Builds tables as plain numbers. `layout` turns them into text, and `formats` into files."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
from numpy.typing import NDArray

from superbench.analysis.blocks import Block, Equal, blocks_at, blocks_by_k
from superbench.analysis.bootstrap import FEWEST_IMAGES, RESAMPLES
from superbench.analysis.papers import Published, caveats, place, published_for
from superbench.analysis.scores import (
    Contender,
    Point,
    Scores,
    by_contender,
    explain_marks,
    marks_of,
    score_conditions,
)
from superbench.analysis.selection import Condition
from superbench.analysis.verdicts import TIE, differences, find_reference, rank
from superbench.errors import InputError
from superbench.metrics import Metric

TIE_SYMBOL = "≈"


@dataclass(frozen=True)
class TableOptions:
    equal: Equal | None = None
    intervals: bool = False
    against: str | None = None
    published: bool = False
    digits: int = 3


@dataclass
class Result:
    """One row's numbers, by column. Margins and gaps are empty unless they were asked for."""

    point: Point
    means: dict[str, float]
    ranks: dict[str, str]
    margins: dict[str, float] = field(default_factory=dict)
    gaps: dict[str, float] = field(default_factory=dict)
    gap_margins: dict[str, float] = field(default_factory=dict)
    published: list[Published] = field(default_factory=list)


@dataclass
class Section:
    """A block's results, and the published figures of methods that were not run."""

    heading: str
    k: int | None
    results: list[Result]
    only_published: list[Published] = field(default_factory=list)


@dataclass(frozen=True)
class Table:
    """Everything measured under one condition."""

    condition: Condition
    title: str
    images: int
    columns: list[str]
    metrics: dict[str, Metric]
    sections: list[Section]
    notes: list[str]
    reference: Contender | None
    digits: int
    interpolated_m: bool


def build_tables(frame: pd.DataFrame, options: TableOptions) -> list[Table]:
    """A table for each data set, protocol and degradation in the rows."""
    if options.equal and options.published:
        raise InputError(
            "--published cannot be combined with --equal: the papers' figures are at requested K"
        )
    scored = score_conditions(frame).values()
    contenders = [contender for scores in scored for contender in by_contender(scores.points)]
    reference = find_reference(list(dict.fromkeys(contenders)), options.against) if options.against else None
    return [build_table(scores, options, reference) for scores in scored]


def build_table(scores: Scores, options: TableOptions, reference: Contender | None = None) -> Table:
    """One condition's table, with differences from `reference` if there is one."""
    condition = scores.condition
    blocks = blocks_at(scores, options.equal) if options.equal else blocks_by_k(scores)
    figures = published_for(condition) if options.published else []
    sections = [_section(scores, block, options.intervals, reference, figures) for block in blocks]
    timed = scores.images_with("seconds") > 0
    notes = [
        f"{condition.conventions} n is the mean count obtained{', ms the mean time per image' * timed}.",
        *_notes_on_statistics(sections, len(scores.images), options, reference),
        *_notes_on_rows(scores),
        *scores.notes,
    ]
    if options.published:
        beside = [figure for section in sections for result in section.results for figure in result.published]
        notes += caveats(beside, len(scores.images))
    return Table(
        condition=condition,
        title=f"{condition.data}: {scores.extent}, {condition.scoring}",
        images=len(scores.images),
        columns=["n", *scores.metrics, *["seconds"] * timed],
        metrics=scores.metrics,
        sections=sections,
        notes=notes,
        reference=reference,
        digits=options.digits,
        interpolated_m=options.equal is not None and options.equal.column != "n",
    )


def _section(
    scores: Scores, block: Block, intervals: bool, reference: Contender | None, figures: list[Published]
) -> Section:
    def named(rows: NDArray[Any]) -> Iterator[dict[str, Any]]:
        return (dict(zip(scores.columns, row, strict=True)) for row in rows.tolist())

    results = list(
        map(Result, block.points, named(block.estimate.values), named(rank(scores, block)), strict=True)
    )
    if intervals:
        for result, margins in zip(results, named(block.estimate.margins()), strict=True):
            result.margins = margins
    if reference:
        gaps = differences(scores, block, reference)
        for result, values, margins in zip(results, named(gaps.values), named(gaps.margins()), strict=True):
            result.gaps, result.gap_margins = values, margins
    section = Section(block.heading, block.k, results)
    for figure, index in place(block, [result.means["BR"] for result in results], figures).items():
        (section.only_published if index is None else results[index].published).append(figure)
    return section


def _notes_on_statistics(
    sections: list[Section], images: int, options: TableOptions, reference: Contender | None
) -> Iterator[str]:
    if images < FEWEST_IMAGES:
        yield (
            f"Fewer than {FEWEST_IMAGES} images cannot tell a lead from noise: there are no intervals, "
            f"and {TIE_SYMBOL} marks the best mean, not a win."
        )
    else:
        tied = any(TIE in result.ranks.values() for section in sections for result in section.results)
        yield "Bold: best in its block, by a lead outside the noise (95 % paired bootstrap over images)." + (
            f" Bold with {TIE_SYMBOL}: a tie between the best mean and the rows within its noise." * tied
        )
    if options.equal:
        sweep = "K, linearly in log n" if options.equal.column == "n" else "M"
        yield (
            f"Rows are interpolated along {sweep}, to equal {options.equal.column}. "
            "Dashes: the row's sweep does not reach that value, and nothing is extrapolated."
        )
    if options.intervals or reference:
        yield f"± is half the 95 % interval of the line above, from {RESAMPLES} resamples of the images."
    if reference:
        yield (
            f"Δ is the row minus {reference.label} at the nearest M, paired by image; "
            f"{TIE_SYMBOL} marks a difference inside the noise."
        )


def _notes_on_rows(scores: Scores) -> Iterator[str]:
    yield from explain_marks(marks_of(scores.points))
    total = len(scores.images)
    for contender, points in by_contender(scores.points).items():
        if (fewest := min(point.images for point in points)) < total:
            errors = sum(point.errors for point in points)
            failed = f" ({errors} error row{'s' * (errors > 1)})" if errors else ""
            yield f"{contender.label} has a row over {fewest} of the {total} images{failed}."
    for metric in scores.metrics:
        if (defined := scores.images_with(metric)) < scores.images_with("n"):
            yield f"{metric} is defined on {defined} of the {total} images."
    if scores.images_with("n") and not scores.images_with("ASA"):
        yield "There is no ground truth, so only the metrics that need none are shown."
