"""`superbench data`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from superbench.errors import InputError

if TYPE_CHECKING:
    from superbench.datasets.catalogue import Definition

data = typer.Typer(help="List, fetch and add data sets.", no_args_is_help=True, rich_markup_mode=None)

Name = Annotated[str, typer.Argument(metavar="NAME", help="A name from `superbench data list`.")]


@data.command("list")
def list_sets() -> None:
    """Show the data sets, and which are ready."""
    from superbench.cli.columns import print_columns
    from superbench.datasets.cache import cache_folder
    from superbench.datasets.catalogue import catalogue

    rows = [(definition.name, _state(definition), definition.title) for definition in catalogue().values()]
    print_columns(("Name", "State", "Title"), rows)
    typer.echo(f"\nCache: {cache_folder()} (SUPERBENCH_DATA moves it)")


@data.command()
def fetch(name: Name) -> None:
    """Download a data set, verify it and convert it. Repairs a damaged copy."""
    from superbench.datasets import cache
    from superbench.datasets.catalogue import find_definition

    definition = find_definition(name)
    if not definition.path:
        cache.fetch(definition)
    _describe(definition)


@data.command()
def add(
    name: Name,
    path: Annotated[Path, typer.Argument(metavar="PATH", help="A tar or zip archive, or a folder.")],
) -> None:
    """Verify and convert a copy that you already have."""
    from superbench.datasets import cache
    from superbench.datasets.catalogue import find_definition

    definition = find_definition(name)
    if definition.path:
        raise InputError(f"{name} is read in place, from {definition.path}; there is nothing to add")
    cache.add(definition, path)
    _describe(definition)


def _state(definition: Definition) -> str:
    from superbench.datasets import open_dataset
    from superbench.datasets.cache import cached

    if not (Path(definition.path).is_dir() if definition.path else cached(definition).exists()):
        return "folder missing" if definition.path else "not fetched"
    try:
        ids = (
            open_dataset(definition.name, fetch=False).ids("all")
            if definition.path
            else cached(definition).records
        )
    except InputError:
        return "unreadable"
    return f"ready, {len(ids)} {'maps' if definition.ucms else 'images'}"


def _describe(definition: Definition) -> None:
    from superbench.citations import citation

    typer.echo(f"{definition.name}: {_state(definition)}")
    for heading, text in (
        ("Terms", definition.terms),
        ("Cite", definition.citation or citation(definition.name)),
    ):
        if text:
            typer.echo(f"{heading}: {text}")
