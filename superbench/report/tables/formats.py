"""Tables as Markdown, LaTeX and CSV."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

import pandas as pd

from superbench.analysis.marks import IMPORTED, INCOMPLETE, INVALID, ORACLE, SEEN, in_order
from superbench.analysis.papers import Published
from superbench.report.escaping import latex, markdown, spreadsheet_csv
from superbench.report.tables.building import Result, Section, Table
from superbench.report.tables.layout import PLUS_MINUS, Cell, Line, Panel, panels
from superbench.report.tables.notes import TIE_SYMBOL

# A float cannot break across pages, so a longer table continues in another.
_LINES_PER_FLOAT = 38


def to_markdown(tables: list[Table]) -> str:
    parts = []
    for table in tables:
        parts.append(f"### {markdown(table.title)}")
        parts += ["\n".join(_markdown_panel(panel)) for panel in panels(table)]
        parts.append("\n".join(f"- {markdown(note)}" for note in (*table.key, *table.notes)))
    return "\n\n".join(parts) + "\n"


def _markdown_panel(panel: Panel) -> Iterator[str]:
    yield f"| {' | '.join(map(markdown, panel.headers))} |"
    yield "|:--|" + "--:|" * (len(panel.headers) - 1)
    for line in panel.lines:
        label = markdown(line.label)
        label = f"&emsp;*{label}*" if line.detail else f"<ins>{label}</ins>" if line.highlighted else label
        cells = (
            (f"**{cell.text}**" if cell.bold else cell.text) + TIE_SYMBOL * cell.tied for cell in line.cells
        )
        yield f"| {label} | {' | '.join(cells)} |"
    if panel.note:
        yield f"\n{markdown(panel.note)}"


def to_latex(tables: list[Table]) -> str:
    """Floats for a document that loads booktabs."""
    floats = []
    for table in tables:
        pages = _pages(panels(table))
        for number, page in enumerate(pages, 1):
            caption = table.title + " (continued)" * (number > 1)
            notes = [*table.key, *table.notes] if number == len(pages) else []
            floats.append("\n".join(_latex_float(caption, page, notes)))
    # LaTeX holds only so many floats that wait for a place.
    between = "\n\\clearpage\n\n" if len(floats) > 8 else "\n\n"
    return "% Needs \\usepackage{booktabs}.\n" + between.join(floats) + "\n"


def _pages(sections: list[Panel]) -> list[list[Panel]]:
    pages: list[list[Panel]] = [[]]
    for panel in sections:
        for start in range(0, len(panel.lines), _LINES_PER_FLOAT):
            part = replace(panel, lines=panel.lines[start : start + _LINES_PER_FLOAT])
            if pages[-1] and sum(len(p.lines) + 2 for p in pages[-1]) + len(part.lines) > _LINES_PER_FLOAT:
                pages.append([])
            pages[-1].append(part)
    return pages


def _latex_float(caption: str, sections: list[Panel], notes: list[str]) -> Iterator[str]:
    yield "\\begin{table}[htbp]\n\\centering\\footnotesize\\setlength{\\tabcolsep}{4pt}"
    yield f"\\caption{{{latex(caption)}}}\\smallskip"
    if sections:
        yield from _latex_tabular(sections)
    if notes:
        yield "\\par\\smallskip\\parbox{\\linewidth}{\\scriptsize"
        yield "\n".join(map(latex, notes)) + "}"
    yield "\\end{table}"


def _latex_tabular(sections: list[Panel]) -> Iterator[str]:
    columns = len(sections[0].headers)
    yield "\\makebox[\\linewidth]{%"
    yield f"\\begin{{tabular}}{{l{'r' * (columns - 1)}}}"
    for index, panel in enumerate(sections):
        yield "\\midrule" if index else "\\toprule"
        yield " & ".join(map(latex, panel.headers)) + " \\\\\n\\midrule"
        yield from map(_latex_line, panel.lines)
        if panel.note:
            # A box of no width, so that the note widens no column.
            text = f"\\raggedright\\scriptsize {latex(panel.note)}\\strut"
            yield f"\\rlap{{\\parbox[t]{{0.6\\linewidth}}{{{text}}}}} \\\\"
    yield "\\bottomrule\n\\end{tabular}}"


def _latex_line(line: Line) -> str:
    label = latex(line.label)
    first = (
        f"\\quad\\textit{{{label}}}"
        if line.detail
        else f"\\underline{{{label}}}"
        if line.highlighted
        else label
    )
    return " & ".join([first, *map(_latex_cell, line.cells)]) + " \\\\"


def _latex_cell(cell: Cell) -> str:
    mean, _, deviation = map(latex, cell.text.partition(PLUS_MINUS))
    text = f"\\textbf{{{mean}}}" if cell.bold else mean
    text += f"{{\\tiny$\\pm${deviation.removeprefix('0')}}}" * bool(deviation)
    return text + "\\rlap{\\tiny$^\\approx$}" * cell.tied


def to_csv(tables: list[Table]) -> str:
    """One line per row, or per published figure beside it, with the marks as columns."""
    records = [
        _record(table, section, result) | beside
        for table in tables
        for section in table.sections
        for result in section.results
        for beside in [_published(table, result, figure) for figure in result.published] or [{}]
    ]
    return spreadsheet_csv(pd.DataFrame(records).astype({"k": "Int64"})) if records else ""


def _record(table: Table, section: Section, result: Result) -> dict[str, object]:
    row = result.point
    return {
        **table.condition._asdict(),
        "block": section.heading,
        "method": row.contender.method,
        "params": row.contender.params,
        "title": row.contender.title,
        "k": section.k,
        "m": row.m,
        **({name: result.means[name] for name in table.columns} if table.chosen else result.means),
        "images": row.images,
        "errors": row.errors,
        "complete": INCOMPLETE not in row.marks and not row.partial,
        "oracle": ORACLE in row.marks,
        "seen_in_training": SEEN in row.marks,
        "imported": IMPORTED in row.marks,
        "valid": not row.marks & INVALID,
        "invalid_because": "; ".join(mark.name for mark in in_order(row.marks & INVALID)),
        "seeds": row.seeds,
        **({"unreached_rivals": "; ".join(section.unreached)} if section.unreached else {}),
        **_per_metric(table, "sd", result.deviations if row.seeds > 1 else {}),
        **_per_metric(table, "best", result.ranks),
        **_per_metric(table, "margin", result.margins),
        **({"against": table.reference.spec} if table.reference else {}),
        **_per_metric(table, "delta", result.gaps),
        **_per_metric(table, "delta_margin", result.gap_margins),
    }


def _published(table: Table, result: Result, figure: Published) -> dict[str, object]:
    return {
        "published_in": figure.source,
        **_per_metric(table, "published", figure.values),
        "seconds_published": figure.values.get("seconds"),
        **_per_metric(table, "minus_published", figure.difference(result.means)),
    }


def _per_metric(table: Table, suffix: str, values: Mapping[str, object]) -> dict[str, object]:
    names = [name for name in (table.columns if table.chosen else table.metrics) if name in table.metrics]
    return {f"{name}_{suffix}": values.get(name) for name in names if values}


# By file suffix.
WRITERS: dict[str, Callable[[list[Table]], str]] = {".md": to_markdown, ".tex": to_latex, ".csv": to_csv}
