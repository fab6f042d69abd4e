"""`superbench methods`."""

import textwrap
from typing import TYPE_CHECKING, Annotated

import typer

from superbench.cli.columns import print_columns
from superbench.methods import METHODS, get_method

if TYPE_CHECKING:
    from superbench.methods.base import Method

_OVERVIEW = ("Name", "Method", "M scales")
_PARAMETERS = ("Parameter", "Default", "Values", "Meaning")
_PAGE_START = """# Methods

`superbench methods --markdown` writes this page from the methods' own records.

Set a parameter with `--method NAME:PARAMETER=VALUE`, or as a keyword of `superbench.segment`. M multiplies
the weight that a method gives to squared spatial distance. It scales the native parameter, whether that is
the default or was given. A method with no such control runs once in a sweep over M.

[Counts, sizes and bands](scaling.md) explains what is done around every method: how the count is held to K,
and what the parameter `reduce` does.

Citations have not been checked against the publishers' records; do so before you print one."""


def methods(
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="Describe this method.")] = None,
    markdown: Annotated[bool, typer.Option("--markdown", help="Print the reference page.")] = False,
) -> None:
    """List the methods, or show one's citation, parameters and differences from its paper."""
    if markdown:
        typer.echo(_markdown_section(name) if name else _markdown_page())
    elif name:
        _print_method(name)
    else:
        from superbench.methods.external.loading import installed

        added = [(name, f"from the installed {at.module}", "") for name, at in installed("methods").items()]
        print_columns(_OVERVIEW, [*map(_overview_row, METHODS), *added])
        typer.echo("\n`superbench methods NAME` shows a method's citation and parameters.")


def _overview_row(name: str) -> tuple[str, str, str]:
    method = get_method(name)
    return name, method.title, _scaling(method) or "–"


def _scaling(method: Method) -> str:
    if not method.regularity:
        return ""
    power = method.regularity.power
    factor = {1: "× M", 0.5: "× √M", -1: "/ M", -0.5: "/ √M"}.get(power, f"× M^{power:g}")
    return f"{method.regularity.parameter} {factor}"


def _facts(name: str) -> dict[str, str]:
    from superbench.citations import citation

    method = get_method(name)
    facts = {
        "Citation": citation(name),
        "M": _scaling(method) or "has no effect",
        "Trained on": ", ".join(method.trained_on or ()),
        "Differences": method.differences,
    }
    return {heading: text for heading, text in facts.items() if text}


def _parameter_rows(method: Method) -> list[tuple[str, str, str, str]]:
    from superbench.methods.notation import format_value

    return [
        (name, format_value(parameter.default), parameter.values, parameter.doc)
        for name, parameter in method.parameters.items()
    ]


def _print_method(name: str) -> None:
    method = get_method(name)
    typer.echo(f"{method.title} (--method {name})\n")
    for heading, text in _facts(name).items():
        typer.echo(textwrap.fill(f"{heading}: {text}", 100, subsequent_indent="  "))
    if method.parameters:
        typer.echo()
        print_columns(_PARAMETERS, _parameter_rows(method))


def _markdown_page() -> str:
    overview = [(f"[`{name}`](#{name})", *rest) for name, *rest in map(_overview_row, METHODS)]
    return "\n\n".join([_PAGE_START, _markdown_table(_OVERVIEW, overview), *map(_markdown_section, METHODS)])


def _markdown_section(name: str) -> str:
    method = get_method(name)
    facts = "\n".join(f"- **{heading}:** {text}" for heading, text in _facts(name).items())
    rows = [(f"`{parameter}`", *rest) for parameter, *rest in _parameter_rows(method)]
    table = [_markdown_table(_PARAMETERS, rows)] if rows else []
    return "\n\n".join([f"## {name}", f"**{method.title}**", facts, *table])


def _markdown_table(headings: tuple[str, ...], rows: list[tuple[str, ...]]) -> str:
    lines = [headings, ("---",) * len(headings), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |" for line in lines)
