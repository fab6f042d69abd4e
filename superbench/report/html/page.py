"""The report: one HTML file with everything in it."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from superbench import __version__
from superbench.analysis.blocks import Equal
from superbench.analysis.papers import published_for
from superbench.analysis.scores import heading
from superbench.analysis.selection import Condition, Run, conditions
from superbench.citations import bibtex
from superbench.datasets.catalogue import catalogue
from superbench.methods import METHODS, get_method
from superbench.metrics import METRICS
from superbench.report.escaping import latex
from superbench.report.figures.curves import Figure, build_figures
from superbench.report.figures.svg import panel_svg, swatch_svg
from superbench.report.html.gallery import Gallery, Originals, build_gallery
from superbench.report.tables.building import Table, TableOptions, build_tables
from superbench.report.tables.layout import panels
from superbench.report.tables.notes import TIE_SYMBOL
from superbench.store.snapshot import anonymous

_RUN_FIELDS = ("id", "started", "command", "versions", "hardware", "jobs", "wall_seconds")


@dataclass(frozen=True)
class Chapter:
    """One condition. `other_tables` are folded away under their headings."""

    table: Table
    other_tables: dict[str, Table]
    figures: list[Figure]
    gallery: Gallery | None


def render_report(frame: pd.DataFrame, runs: list[Run], originals: Originals | None) -> str:
    """The page. Without `originals` it holds no picture of any image."""
    figures = build_figures(frame)
    groups = dict(conditions(frame))
    chapters = []
    for condition, rows in groups.items():
        # A figure over the levels of a degradation goes with the first of them.
        own = [f for f in figures if condition in (f.condition, _first_level(f.condition, groups))]
        gallery = build_gallery(rows, originals)
        chapters.append(Chapter(*_tables(condition, rows), own, gallery))
    return (
        _environment()
        .get_template("report.html")
        .render(
            chapters=chapters,
            with_pictures=originals is not None,
            protocols=dict.fromkeys(condition.conventions for condition in groups),
            metrics={heading(name, metric): metric for name, metric in METRICS.items()},
            methods=_methods(frame),
            runs=[
                {name: _as_text(anonymous(value)) for name, value in run.items() if name in _RUN_FIELDS}
                for run in runs
            ],
            bibtex=references(frame),
        )
    )


def references(frame: pd.DataFrame) -> str:
    """BibTeX for the benchmark, and for the data sets and methods in the rows."""
    datasets = list(frame["dataset"].unique())
    own = [
        f"@misc{{{re.sub(r'[^A-Za-z0-9-]', '', name)},\n  note = {{{latex(definition.citation)}}},\n}}"
        for name, definition in catalogue().items()
        if name in datasets and definition.citation
    ]
    return "\n\n".join([bibtex(["superbench", *datasets, *frame["method"].unique()]), *own])


def _first_level(condition: Condition, present: dict[Condition, Any]) -> Condition | None:
    return next((other for other in present if other._replace(level=0.0) == condition), None)


def _tables(condition: Condition, rows: pd.DataFrame) -> tuple[Table, dict[str, Table]]:
    succeeded = rows[rows["status"] == "ok"]
    views = {"With 95 % intervals": TableOptions(intervals=True)}
    if succeeded["k"].nunique() > 1:
        views["At equal obtained count"] = TableOptions(Equal("n"))
    if succeeded["m"].nunique() > 1:
        views |= {
            f"At equal {name}": TableOptions(Equal(name)) for name in ("BR", "CO") if rows[name].notna().any()
        }
    if published_for(condition):
        views["Beside the published figures"] = TableOptions(published=True)
    others = {name: build_tables(rows, options)[0] for name, options in views.items()}
    return build_tables(rows, TableOptions())[0], others


def _methods(frame: pd.DataFrame) -> list[dict[str, str]]:
    return [
        {
            "name": str(name),
            "title": rows["title"].iloc[0],
            "identities": ", ".join(rows["identity"].unique()),
            "differences": get_method(str(name)).differences if name in METHODS else "",
        }
        for name, rows in frame.groupby("method")
    ]


def _as_text(value: Any) -> str:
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
        panels=panels,
        panel_svg=panel_svg,
        swatch_svg=swatch_svg,
        tie_symbol=TIE_SYMBOL,
        version=__version__,
    )
    return environment
