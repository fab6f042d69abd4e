"""`superbench compare`."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from superbench.cli.options import with_options
from superbench.cli.plot import Notes, Width
from superbench.cli.sources import Sources, folders, load, output_file, read_filters, read_presentation
from superbench.errors import InputError

if TYPE_CHECKING:
    from superbench.analysis.presentation import Presentation
    from superbench.analysis.selection import Filters

_EXAMPLES = 2


class Inset(StrEnum):
    BELOW = "below"
    CORNER = "corner"


@with_options(filters=read_filters, presentation=read_presentation)
def compare(
    sources: Sources,
    filters: Filters,
    presentation: Presentation,
    image: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", help="An image to show; repeat it. Default: a hard one and an easy one."),
    ] = None,
    zoom: Annotated[
        list[str] | None,
        typer.Option(
            metavar="X,Y,SIZE",
            help="The square to enlarge: left edge, top edge and side, in pixels. Once, or once for each "
            "image. Default: where the true boundary is densest.",
        ),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(help="A .pdf or .png file. Default: compare.pdf in the results folder.")
    ] = None,
    annotation: Annotated[int, typer.Option(min=1, help="Whose ground truth to show, counted from 1.")] = 1,
    inset: Annotated[Inset, typer.Option(help="Where the enlarged square goes.")] = Inset.BELOW,
    across: Annotated[
        int | None, typer.Option(min=1, help="Pictures side by side. Default: up to 7.")
    ] = None,
    width: Width = None,
    truth: Annotated[bool, typer.Option(help="Draw the true boundaries.")] = True,
    tint: Annotated[bool, typer.Option(help="Tint the wrongly assigned pixels.")] = True,
    scores: Annotated[bool, typer.Option(help="Give the count and ASA, or --columns, under each.")] = True,
    notes: Notes = True,
) -> None:
    """Draw methods side by side on chosen images, with a zoom, the true boundaries and their errors.

    Label maps that were not saved are made again, which runs your own methods too.
    """
    from superbench.experiment.replay import StoredOriginals
    from superbench.report.figures.drawing import FULL_WIDTH, SUFFIXES, house_style, save_drawing
    from superbench.report.figures.exhibit import Specimen, exhibit_with
    from superbench.report.figures.painting import Window
    from superbench.report.figures.plate import DPI, PlateOptions, build_plate, draw_plate

    path = output_file(out, sources, "compare.pdf")
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"--out {out} must end in {' or '.join(SUFFIXES)}")
    zooms = [Window.parse(text) for text in zoom or ()]
    frame, runs = load(sources, filters)
    exhibit, images = exhibit_with(frame, presentation, image or [])
    originals = StoredOriginals(folders(sources), runs, run_user_code=True)
    subjects = [
        Specimen(exhibit, one, originals, annotation) for one in images or exhibit.examples(_EXAMPLES)
    ]
    options = PlateOptions(
        scores=(
            [name for name in exhibit.scores.chosen if name in exhibit.scores.metrics] or [exhibit.metric]
        )
        if scores
        else None,
        across=across,
        width=width or FULL_WIDTH,
        in_corner=inset == Inset.CORNER,
        true_lines=truth,
        tint=tint,
        notes=notes,
    )
    plate = build_plate(exhibit, subjects, zooms, options)
    condition = exhibit.scores.condition
    title = f"{condition.data}, K = {exhibit.k}, {condition.scoring}"
    with house_style():
        save_drawing(draw_plate(plate, options), path, title, DPI)
    typer.echo(f"Wrote {path}: {title}")
    for subject, window in zip(subjects, plate.windows, strict=True):
        whose = f" (annotation {annotation} of {subject.annotations})" * (subject.annotations > 1)
        typer.echo(f"  --image {subject.image} --zoom {window}{whose}")
    for line in (*plate.notes, *(f"Left out: {reason}" for reason in plate.left_out)):
        typer.echo(line)
