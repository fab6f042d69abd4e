"""`superbench data`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from superbench.errors import InputError

if TYPE_CHECKING:
    from superbench.datasets.catalogue import Entry

data = typer.Typer(help="List, fetch and add data sets.", no_args_is_help=True, rich_markup_mode=None)

Name = Annotated[str, typer.Argument(metavar="NAME", help="A name from `superbench data list`.")]


@data.command("list")
def list_sets() -> None:
    """Show the data sets, and which are ready."""
    from superbench.cli.columns import print_columns
    from superbench.datasets.cache import cache_folder
    from superbench.datasets.catalogue import catalogue

    rows = [(entry.name, _state(entry), entry.title) for entry in catalogue().values()]
    print_columns(("Name", "State", "Title"), rows)
    typer.echo(f"\nCache: {cache_folder()} (SUPERBENCH_DATA moves it)")


@data.command()
def fetch(name: Name) -> None:
    """Download a data set, verify it and convert it. Repairs a damaged copy."""
    from superbench.datasets import cache
    from superbench.datasets.catalogue import find_entry

    entry = find_entry(name)
    if not entry.path:
        cache.fetch(entry)
    _describe(entry)


@data.command()
def add(
    name: Name,
    path: Annotated[Path, typer.Argument(metavar="PATH", help="A tar or zip archive, or a folder.")],
) -> None:
    """Verify and convert a copy that you already have."""
    from superbench.datasets import cache
    from superbench.datasets.catalogue import find_entry

    entry = find_entry(name)
    if entry.path:
        raise InputError(f"{name} is read in place, from {entry.path}; there is nothing to add")
    cache.add(entry, path)
    _describe(entry)


def _state(entry: Entry) -> str:
    from superbench.datasets import open_dataset
    from superbench.datasets.cache import cached

    if not (Path(entry.path).is_dir() if entry.path else cached(entry).exists()):
        return "folder missing" if entry.path else "not fetched"
    try:
        ids = open_dataset(entry.name, fetch=False).ids("all") if entry.path else cached(entry).records
    except InputError:
        return "unreadable"
    return f"ready, {len(ids)} {'maps' if entry.ucms else 'images'}"


def _describe(entry: Entry) -> None:
    from superbench.citations import citation

    typer.echo(f"{entry.name}: {_state(entry)}")
    for heading, text in (("Terms", entry.terms), ("Cite", entry.citation or citation(entry.name))):
        if text:
            typer.echo(f"{heading}: {text}")
