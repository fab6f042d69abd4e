"""Builds tables as plain numbers. `layout` turns them into text, and `formats` into files."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd
from numpy.typing import NDArray

from superbench.analysis.blocks import Block, Equal, blocks_at, blocks_by_k, summary_block, summary_curves
from superbench.analysis.marks import UNOPPOSED
from superbench.analysis.papers import Published, caveats, place, published_for
from superbench.analysis.presentation import Contender, Presentation
from superbench.analysis.scores import SUMMARIES, Point, Scores, grouped, marks_of, score_conditions
from superbench.analysis.selection import Condition, listed
from superbench.analysis.verdicts import TIE, WIN, differences, rank
from superbench.errors import InputError
from superbench.metrics import Metric
from superbench.report.tables import notes

_SUMMARY_PROTOCOL = "stutz"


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
    deviations: dict[str, float]  # Over seeds.
    ranks: dict[str, str]
    margins: dict[str, float] = field(default_factory=dict)
    gaps: dict[str, float] = field(default_factory=dict)
    gap_margins: dict[str, float] = field(default_factory=dict)
    published: list[Published] = field(default_factory=list)

    @property
    def has_values(self) -> bool:
        return not all(map(math.isnan, self.means.values()))


@dataclass
class Section:
    """A block's results, and the published figures of methods that were not run.

    `unreached` names the rows that have only dashes, because their sweep does not reach the block's value.
    """

    heading: str
    k: int | None
    results: list[Result]
    unreached: list[str] = field(default_factory=list)
    only_published: list[Published] = field(default_factory=list)

    @property
    def is_blank(self) -> bool:
        return bool(self.unreached) and not any(result.has_values for result in self.results)


@dataclass(frozen=True)
class Table:
    """Everything measured under one condition. `key` explains its marks, and `notes` the rest."""

    condition: Condition
    title: str
    images: int
    columns: list[str]
    chosen: bool  # Whether the user named the columns.
    metrics: Mapping[str, Metric]
    sections: list[Section]
    key: list[str]
    notes: list[str]
    reference: Contender | None
    digits: int
    interpolated_m: bool

    @property
    def summary(self) -> list[str]:
        """Who wins, in a sentence for each block that has a best row."""
        return [text for section in self.sections if (text := _who_wins(section, self.columns))]


def build_tables(
    frame: pd.DataFrame, options: TableOptions, presentation: Presentation | None = None
) -> list[Table]:
    """A table for each data set, protocol and degradation in the rows, and one of any summary scores."""
    if options.equal and options.published:
        raise InputError(
            "--published cannot be combined with --equal: the papers' figures are at requested K"
        )
    tables = []
    for scores in score_conditions(frame, presentation).values():
        if not scores.chosen or set(scores.chosen) - set(SUMMARIES):
            tables.append(build_table(scores, options))
        if summary := build_summary_table(scores, options):
            tables.append(summary)
    if not tables:
        raise InputError(notes.SUMMARY_NEEDS)
    return tables


def build_table(scores: Scores, options: TableOptions) -> Table:
    """One condition's table."""
    blocks = blocks_at(scores, options.equal) if options.equal else blocks_by_k(scores)
    table = _table(scores, options, blocks, scores.shown, scores.metrics | scores.undefined)
    points = [result.point for section in table.sections for result in section.results]
    table.notes.extend([*notes.on_columns(scores), *notes.on_rows(scores, points), *scores.notes])
    if options.equal:
        table.notes.insert(1, notes.on_interpolation(options.equal))
    if blank := [section.heading for section in table.sections if section.is_blank]:
        table.notes.insert(2, f"No row reaches {'; '.join(blank)}.")
    if not _has_summary(scores) and (
        scores.condition.protocol == _SUMMARY_PROTOCOL or set(scores.chosen) & {*SUMMARIES}
    ):
        table.notes.append(notes.SUMMARY_NEEDS)
    if options.published:
        beside = [
            figure for section in table.sections for result in section.results for figure in result.published
        ]
        table.notes.extend(caveats(beside, len(scores.images)))
    return table


def build_summary_table(scores: Scores, options: TableOptions) -> Table | None:
    """Stutz's AMR, AUE and AUV, if protocol, sweep and chosen columns allow them."""
    columns = [name for name in scores.chosen or SUMMARIES if name in SUMMARIES]
    if not columns or not _has_summary(scores):
        return None
    block = summary_block(scores)
    table = _table(scores, replace(options, equal=None, published=False), [block], columns, block.metrics)
    table.notes.extend([notes.SUMMARY_MEANING, *notes.on_rows(scores, block.points)])
    return replace(table, title=f"{table.title}, summary scores")


def _has_summary(scores: Scores) -> bool:
    return scores.condition.protocol == _SUMMARY_PROTOCOL and bool(summary_curves(scores))


def _table(
    scores: Scores,
    options: TableOptions,
    blocks: list[Block],
    columns: list[str],
    metrics: Mapping[str, Metric],
) -> Table:
    condition = scores.condition
    reference = scores.lineup.one(options.against, "--against") if options.against else None
    figures = published_for(condition) if options.published else []
    sections = [_section(block, columns, options.intervals, reference, figures) for block in blocks]
    if (name := scores.lineup.sorted_by) in metrics:
        sign = -1 if metrics[name].higher_is_better else 1
        for section in sections:
            section.results.sort(
                key=lambda one: math.inf if math.isnan(mean := one.means[name]) else sign * mean
            )
    results = [result for section in sections if not section.is_blank for result in section.results]
    tied = any(result.ranks[column] == TIE for result in results for column in columns)
    return Table(
        condition=condition,
        title=f"{condition.data}: {scores.extent}, {condition.scoring}",
        images=len(scores.images),
        columns=columns,
        chosen=bool(scores.chosen),
        metrics=metrics,
        sections=sections,
        key=notes.key(len(scores.images), tied, marks_of(result.point for result in results)),
        notes=[condition.conventions, *notes.on_details(options.intervals, reference)],
        reference=reference,
        digits=options.digits,
        interpolated_m=options.equal is not None and options.equal.column != "n",
    )


def _section(
    block: Block, shown: list[str], intervals: bool, reference: Contender | None, figures: list[Published]
) -> Section:
    def named(rows: NDArray[Any]) -> Iterator[dict[str, Any]]:
        return (dict(zip(block.columns, row, strict=True)) for row in rows.tolist())

    parts = map(named, (block.estimate.values, block.deviations, rank(block)))
    results = list(map(Result, block.points, *parts, strict=True))
    if intervals:
        for result, margins in zip(results, named(block.estimate.margins()), strict=True):
            result.margins = margins
    if reference:
        gaps = differences(block, reference)
        for result, values, margins in zip(results, named(gaps.values), named(gaps.margins()), strict=True):
            result.gaps, result.gap_margins = values, margins
    section = Section(block.heading, block.k, results)
    if block.held or block.k is None:
        section.unreached = list(dict.fromkeys(r.point.contender.label for r in results if not r.has_values))
    for result in results:
        if section.unreached and any(result.ranks[column] for column in shown):
            result.point = replace(result.point, marks=result.point.marks | {UNOPPOSED})
    for figure, index in place(
        block, [result.means.get("BR", math.nan) for result in results], figures
    ).items():
        (section.only_published if index is None else results[index].published).append(figure)
    return section


def _who_wins(section: Section, columns: list[str]) -> str:
    """Such as "At K = 400, LEAF leads in UE and ASA; SH and DISF tie in BR"."""
    verdicts: dict[tuple[str, str], list[str]] = {}
    for column in columns:
        if best := [result for result in section.results if result.ranks[column]]:
            methods = grouped(
                (result.point for result in best), lambda point: point.contender.method
            ).values()
            # Several settings of one method go by its title.
            names = [own[0].contender.title if len(own) > 1 else own[0].contender.label for own in methods]
            won = best[0].ranks[column] == WIN
            verb = "leads" if won else "tie" if len(names) > 1 else "has the best mean"
            verdicts.setdefault((listed(names), verb), []).append(column)
    if not verdicts:
        return ""
    clauses = "; ".join(f"{names} {verb} in {listed(own)}" for (names, verb), own in verdicts.items())
    return f"At {section.heading}, {clauses}." + (
        f" {notes.on_dashes(section.unreached)}" if section.unreached else ""
    )
