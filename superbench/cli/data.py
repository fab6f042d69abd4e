"""`superbench data`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from superbench.errors import InputError

if TYPE_CHECKING:
    from superbench.datasets.catalogue import Definition
    from superbench.files.model_files import ModelFile

data = typer.Typer(
    help="List, show, fetch and add data sets and model files.", no_args_is_help=True, rich_markup_mode=None
)

_SHOWN_PAIRS = 10

Name = Annotated[str, typer.Argument(metavar="NAME", help="A name from `superbench data list`.")]


@data.command("list")
def list_sets() -> None:
    """Show the data sets and model files, and which are ready."""
    from superbench.cli.columns import print_columns
    from superbench.files.downloads import cache_folder

    print_columns(
        ("Name", "State", "Title"), [(one.name, _state(one), one.title) for one in _known().values()]
    )
    typer.echo(f"\nCache: {cache_folder()} (SUPERBENCH_DATA moves it)")


@data.command()
def show(
    dataset: Annotated[str, typer.Argument(metavar="DATASET", help="A folder, or a data set's name.")],
    ignore: Annotated[
        str | None, typer.Option(metavar="VALUES", help="Annotation values that mean unknown, or none.")
    ] = None,
    exif: Annotated[
        str | None,
        typer.Option(metavar="apply|ignore", help="Whether the annotation tool turned images by EXIF."),
    ] = None,
) -> None:
    """Check a data set, and print its pairing and the datasets.toml entry that states it."""
    from superbench.datasets import open_dataset

    opened = open_dataset(dataset, ignore=ignore, exif=exif)
    ids = opened.ids("all")
    lines = [opened.summary(), ""]
    for image_id in ids[:_SHOWN_PAIRS]:
        image, *truths = opened.file_names(image_id)
        lines.append(f"{image_id}: {image} -> {', '.join(truths) or 'no annotation'}")
    if len(ids) > _SHOWN_PAIRS:
        lines.append(f"and {len(ids) - _SHOWN_PAIRS} more")
    # As comments, so that the whole output can be appended to datasets.toml.
    typer.echo("".join(f"# {line}".rstrip() + "\n" for line in "\n".join(lines).splitlines()))
    typer.echo(opened.definition.as_toml(), nl=False)


@data.command()
def fetch(name: Name) -> None:
    """Download a data set or a model file, and verify it. Repairs a damaged copy."""
    from superbench.datasets import cache
    from superbench.files.model_files import ModelFile

    wanted = _find(name)
    if isinstance(wanted, ModelFile):
        wanted.fetch()
    elif not wanted.path:
        cache.fetch(wanted)
    _describe(wanted)


@data.command()
def add(
    name: Name,
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH...", help="The set's archives, a model file, or a folder.")
    ],
) -> None:
    """Verify and keep a copy that you already have."""
    from superbench.datasets import cache
    from superbench.files.model_files import ModelFile

    wanted = _find(name)
    if missing := [path for path in paths if not path.exists()]:
        raise InputError(f"{missing[0]}: no such file or folder")
    if isinstance(wanted, ModelFile):
        for path in paths:
            wanted.add(path)
    elif wanted.path:
        raise InputError(f"{name} is read in place, from {wanted.path}; there is nothing to add")
    else:
        cache.add(wanted, *paths)
    _describe(wanted)


def _known() -> dict[str, Definition | ModelFile]:
    from superbench.datasets.catalogue import catalogue
    from superbench.files.model_files import model_files

    return {**catalogue(), **model_files()}


def _find(name: str) -> Definition | ModelFile:
    known = _known()
    if name not in known:
        raise InputError(f"unknown data set {name!r}; choose from: {', '.join(known)}")
    return known[name]


def _state(one: Definition | ModelFile) -> str:
    from superbench.datasets import open_dataset
    from superbench.datasets.cache import cached
    from superbench.files.model_files import ModelFile

    if isinstance(one, ModelFile):
        return f"ready, {one.path.stat().st_size / 1e6:.0f} MB" if one.path.is_file() else "not fetched"
    if not (Path(one.path).is_dir() if one.path else cached(one).exists()):
        return "folder missing" if one.path else "not fetched"
    try:
        ids = open_dataset(one.name, fetch=False).ids("all") if one.path else cached(one).records
    except InputError:
        return "unreadable"
    return f"ready, {len(ids)} {'map' if one.ucms else 'image'}{'s' * (len(ids) != 1)}"


def _describe(one: Definition | ModelFile) -> None:
    from superbench.citations import citation

    typer.echo(f"{one.name}: {_state(one)}")
    for heading, text in (("Terms", one.terms), ("Cite", one.citation or citation(one.name))):
        if text:
            typer.echo(f"{heading}: {text}")
