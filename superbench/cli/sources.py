"""What the commands that read results share: their sources, their filters and where they write."""

from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from superbench.cli.options import with_options
from superbench.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from superbench.analysis.presentation import Presentation
    from superbench.analysis.selection import Filters, Run

Texts = list[str] | None
Sources = Annotated[
    list[str],
    typer.Argument(
        metavar="RESULTS...", help="Results folders, saved baselines or names of published results."
    ),
]


def read_filters(
    *,
    dataset: Annotated[Texts, typer.Option(metavar="NAME", help="Only this data set.")] = None,
    split: Annotated[Texts, typer.Option(metavar="NAME", help="Only images of this split.")] = None,
    protocol: Annotated[Texts, typer.Option(metavar="NAME", help="Only this protocol.")] = None,
    degradation: Annotated[
        Texts,
        typer.Option(metavar="NAME", help="Only none, gaussian, salt-pepper or blur."),
    ] = None,
    method: Annotated[
        Texts,
        typer.Option(
            metavar="NAME",
            help="Only this method: avfs (all variants), avfs:edges=ucm, or avfs: (defaults).",
        ),
    ] = None,
    k: Annotated[Texts, typer.Option(metavar="LIST", help="Only these K, such as 400,1200.")] = None,
    m: Annotated[Texts, typer.Option(metavar="LIST", help="Only these M, and methods without M.")] = None,
    rivals: Annotated[
        Texts,
        typer.Option(metavar="LIST", help="The methods to take from `reference`, or all. Default: eight."),
    ] = None,
    common_images: Annotated[
        bool, typer.Option("--common-images", help="Only the images that every method and setting has.")
    ] = False,
) -> Filters:
    from superbench.analysis.selection import Filters

    return Filters(
        dataset=dataset or (),
        split=[name for name in split or () if name != "all"],
        protocol=protocol or (),
        degradation=degradation or (),
        method=[variant for text in method or () for variant in variants(text)],
        k=_numbers(k, "--k"),
        m=_numbers(m, "--m"),
        common_images=common_images,
        rivals=_names(rivals),
    )


def read_presentation(
    *,
    columns: Annotated[
        Texts, typer.Option(metavar="LIST", help="The scores to show, such as ASA,BR,ms.")
    ] = None,
    order: Annotated[
        Texts, typer.Option(metavar="LIST", help="The methods to put first, or one metric to sort by.")
    ] = None,
    label: Annotated[
        Texts, typer.Option(metavar="NAME=LABEL", help="What to call a method, such as mine=Ours.")
    ] = None,
    highlight: Annotated[Texts, typer.Option(metavar="LIST", help="The methods to draw the eye to.")] = None,
) -> Presentation:
    from superbench.analysis.presentation import Presentation

    return Presentation(_names(columns), _names(order), label or (), _names(highlight))


def _names(texts: Texts) -> list[str]:
    return [name.strip() for text in texts or () for name in text.split(",") if name.strip()]


def variants(text: str) -> list[str]:
    """What a method with parameters, typed as for `run`, is called in results."""
    from superbench.experiment.shorthand import parse_method
    from superbench.methods.notation import format_parameters

    name, choices = parse_method(text)
    if not choices:
        return [name]
    combinations = (dict(zip(choices, values, strict=True)) for values in product(*choices.values()))
    return [f"{name}:{format_parameters(parameters)}" for parameters in combinations]


def _numbers(texts: Texts, option: str) -> list[Any]:
    from superbench.experiment.shorthand import parse_values

    values = [value for text in texts or () for value in parse_values(text, option)]
    if words := [value for value in values if isinstance(value, str | bool)]:
        raise InputError(f"{option} takes numbers, not {words[0]!r}")
    return values


with_filters = with_options(filters=read_filters)


def load(sources: list[str], filters: Filters, whole: bool = False) -> tuple[pd.DataFrame, list[Run]]:
    """The rows that pass the filters, and the records of their runs.

    Of `reference`, that is what belongs beside the other rows, unless it is wanted `whole`.
    """
    from superbench.analysis.reference import beside_reference
    from superbench.analysis.selection import on_common_images, runs_behind, select, with_run_notes
    from superbench.store import load_sources

    # The first source keeps its names, and the rows that two have in common.
    everything, runs = load_sources(*sorted(sources, key=is_reference))
    frame = select(everything, filters)
    if any(map(is_reference, sources)) and (filters.rivals or not whole):
        frame = beside_reference(frame, filters)
    elif filters.rivals:
        raise InputError(
            "--rivals picks methods of `reference`, so name it too: superbench table RESULTS reference"
        )
    if filters.common_images:
        frame = on_common_images(frame)
    runs = runs_behind(frame, everything, runs)
    return with_run_notes(frame, runs), runs


def is_reference(source: str) -> bool:
    """Whether this stands for the shipped rows, and not for results of the user's own by that name."""
    from superbench.analysis.reference import REFERENCE
    from superbench.store.sources import locate

    return source == REFERENCE and locate(source) != Path(source)


def folders(sources: list[str]) -> list[Path]:
    """The sources that are results folders."""
    from superbench.store.sources import locate

    return [path for path in map(locate, sources) if path.is_dir()]


def home(sources: list[str]) -> Path:
    """Where output goes by default: the first results folder, or else the working directory."""
    return next(iter(folders(sources)), Path())


def output_file(out: Path | None, sources: list[str], name: str) -> Path:
    """The file that `--out` stands for, which may be a folder, or left out."""
    from superbench.store.sources import locate

    path = out or home(sources)
    if path.is_dir() or not (path.suffix or path.exists()):
        path /= name
    if path.exists() and any(path.samefile(locate(source)) for source in sources):
        raise InputError(f"--out {out} would overwrite the results that it is made from")
    return path


def save_text(path: Path, text: str) -> None:
    from superbench.files.atomic import writing

    with writing(path) as temporary:
        temporary.write_text(text, encoding="utf-8")
    typer.echo(f"Wrote {path}", err=True)
