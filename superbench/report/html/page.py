"""The report: one HTML file with everything in it."""

import json
import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import jinja2
import pandas as pd
from markupsafe import Markup, escape

from superbench import __version__
from superbench.analysis.blocks import Equal
from superbench.analysis.papers import published_for
from superbench.analysis.presentation import Contender
from superbench.analysis.scores import Scores, by_contender, by_k, heading
from superbench.analysis.selection import Run, group_numbers, listed
from superbench.citations import bibtex
from superbench.datasets.catalogue import catalogue
from superbench.methods import METHODS, get_method
from superbench.report.escaping import latex
from superbench.report.figures.curves import Drafts
from superbench.report.figures.exhibit import Exhibit, Originals
from superbench.report.figures.figure import Figure
from superbench.report.figures.svg import panel_svgs, swatch_svg
from superbench.report.html.gallery import Gallery
from superbench.report.tables.building import Table, TableOptions, build_summary_table, build_table
from superbench.report.tables.layout import Line, Panel, panels
from superbench.report.tables.notes import TIE_SYMBOL
from superbench.store.snapshot import anonymous

_RUN_FIELDS = ("id", "started", "command", "commit", "versions", "hardware", "jobs", "wall_seconds")
_OUR_METHODS = ("leaf", "leaf-large")


@dataclass(frozen=True)
class Chapter:
    """One condition. `other_tables` are folded away under their headings."""

    table: Table
    other_tables: dict[str, Table]
    figures: list[Figure]
    gallery: Gallery | None


def render_report(drafts: Drafts, runs: list[Run], originals: Originals | None) -> str:
    """The page. Without `originals` it holds no picture of any image."""
    frame, scored = drafts.frame, drafts.scored
    variants = frame.iloc[group_numbers(frame, ["method", "params", "identity"])[1]]
    contenders = list(dict.fromkeys(point.contender for scores in scored.values() for point in scores.points))
    metrics = {name: metric for scores in scored.values() for name, metric in scores.metrics.items()}
    protocols = [condition.protocol for condition in scored]
    return (
        _environment()
        .get_template("report.html")
        .render(
            chapters=list(_chapters(drafts, originals)),
            disclosure=_disclosure(contenders),
            with_pictures=originals is not None,
            protocols=dict.fromkeys(condition.conventions for condition in scored),
            metrics={heading(name, metric): metric for name, metric in metrics.items()},
            methods=_methods(variants, contenders, frame.attrs.get("provenance", {})),
            runs=[
                {name: _as_text(anonymous(value)) for name, value in run.items() if name in _RUN_FIELDS}
                for run in runs
            ],
            bibtex=references(
                [condition.dataset for condition in scored],
                [
                    *(name.partition("@")[0] for name in variants["method"]),
                    *_detectors(variants),
                    *protocols,
                    *metrics,
                ],
            ),
        )
    )


def _chapters(drafts: Drafts, originals: Originals | None) -> Iterator[Chapter]:
    # A figure over the levels of a degradation goes with the first of them.
    first_levels = {one._replace(level=0.0): one for one in reversed(drafts.scored)}
    figures = drafts.standard(for_paper=False)
    pictured: set[tuple[str, Contender]] = set()
    for condition, scores in drafts.scored.items():
        own = [f for f in figures if first_levels.get(f.condition, f.condition) == condition]
        # Another protocol scores the same label maps, so it gets pictures only if it has other methods.
        shown = {(condition.data, point.contender) for point in scores.points if point.images}
        gallery = Gallery(Exhibit(scores, drafts.frame), originals) if shown - pictured else None
        pictured |= shown
        yield Chapter(build_table(scores, TableOptions()), _other_tables(scores), own, gallery)


def _other_tables(scores: Scores) -> dict[str, Table]:
    points = [point for point in scores.points if point.images]
    views = {"With 95 % intervals": TableOptions(intervals=True)}
    if len(by_k(points)) > 1:
        views["At equal obtained count"] = TableOptions(Equal("n"))
    if any(len(own) > len(by_k(own)) for own in by_contender(points).values()):
        views |= {
            f"At equal {name}": TableOptions(Equal(name)) for name in ("BR", "CO") if name in scores.metrics
        }
    if published_for(scores.condition):
        views["Beside the published figures"] = TableOptions(published=True)
    tables = {name: build_table(scores, options) for name, options in views.items()}
    if summary := build_summary_table(scores, TableOptions()):
        tables["Summary scores"] = summary
    # A block in which fewer than two rows reach the value compares nothing.
    for name, table in tables.items():
        sections = [
            one for one in table.sections if not one.unreached or sum(r.has_values for r in one.results) > 1
        ]
        tables[name] = replace(table, sections=sections)
    return {name: table for name, table in tables.items() if table.sections}


def _blocks(table: Table) -> Iterator[tuple[Panel, str, list[str]]]:
    """Each block with the sentence on who wins it, and the key to the marks that it has."""
    bold, *marks = table.key
    for section in table.sections:
        part = replace(table, sections=[section])
        symbols = {mark.symbol for result in section.results for mark in result.point.marks}
        for panel in panels(part):
            sentence = " ".join(part.summary) or panel.note
            yield panel, sentence, [bold, *(text for text in marks if text.split()[0] in symbols)]


def _cells(line: Line) -> Markup:
    """Not in the template, which is slow over the cells of a large sweep."""
    cells = []
    for text, bold, tied, value in line.cells:
        shown = f"<b>{escape(text)}</b>" if bold else str(escape(text))
        exact = "" if math.isnan(value) else f' data-value="{value:.12g}"'
        cells.append(f"<td{exact}>{shown}{f'<i>{TIE_SYMBOL}</i>' * tied}</td>")
    return Markup("".join(cells))


def _disclosure(contenders: list[Contender]) -> str:
    """Who judges, and who has seen annotations."""
    methods = dict.fromkeys(one.method for one in contenders if one.method in _OUR_METHODS)
    if not methods:
        return ""
    titles = {one.method: one.title for one in contenders}
    names = [
        title if titles[name] == title else f"{title} (here “{titles[name]}”)"
        for name in methods
        for title in [get_method(name).title]
    ]
    subject = (
        "are superbench's own methods, and they are"
        if len(names) > 1
        else "is superbench's own method, and it is"
    )
    return (
        f"{listed(names)} {subject} learned: trained on the human annotations of BSDS500's training split, "
        "which is an advantage over methods that learn nothing, most of all on BSDS500."
    )


def references(datasets: list[str], names: list[str]) -> str:
    """BibTeX for the benchmark and for these. A data set that brings its own citation is cited by that."""
    own = {name: one.citation for name, one in catalogue().items() if name in datasets and one.citation}
    entries = [
        f"@misc{{data{number}-{re.sub(r'[^A-Za-z0-9-]', '', name)},\n"
        f"  key = {{{_field(name)}}},\n  note = {{{_field(text)}}},\n}}"
        for number, (name, text) in enumerate(own.items(), 1)
    ]
    known = bibtex(["superbench", *names, *(name for name in datasets if name not in own)])
    return "\n\n".join([known, *entries]) + "\n"


def _field(text: str) -> str:
    """BibTeX counts braces even after a backslash."""
    return latex(text).replace(r"\{", r"\textbraceleft{}").replace(r"\}", r"\textbraceright{}")


def _detectors(variants: pd.DataFrame) -> list[str]:
    settings = variants.loc[variants["method"].isin(list(METHODS)), "settings"]
    return [str(json.loads(text or "{}").get("edges")) for text in settings]


def _methods(
    variants: pd.DataFrame, contenders: list[Contender], provenance: Mapping[str, str]
) -> list[dict[str, str]]:
    methods = []
    for name, title in {one.method: one.title for one in contenders}.items():
        identities = variants.loc[variants["method"] == name, "identity"].unique()
        built_in = name in METHODS and list(identities) != ["imported"]
        remark = get_method(name).differences if built_in else provenance.get(name, "")
        methods.append({"name": name, "title": title, "identities": ", ".join(identities), "remark": remark})
    return methods


def _as_text(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name} {_as_text(item)}" for name, item in value.items())
    if isinstance(value, list):
        return " ".join(map(_as_text, value))
    return value if isinstance(value, str) else "unknown" if value is None else json.dumps(value)


def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        blocks_of=_blocks, cells_of=_cells, panel_svgs=panel_svgs, swatch_svg=swatch_svg, version=__version__
    )
    return environment
