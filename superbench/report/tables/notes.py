"""What a reader must know about a table: the key to its marks, and the notes under it."""

from collections.abc import Iterator, Sequence

from superbench.analysis.blocks import SUMMARY_COUNTS, Equal
from superbench.analysis.estimates import FEWEST_IMAGES
from superbench.analysis.marks import Mark, explain_marks
from superbench.analysis.presentation import Contender
from superbench.analysis.scores import Point, Scores, by_contender
from superbench.analysis.selection import listed

TIE_SYMBOL = "≈"
_COUNTS = "from {} to {}".format(*SUMMARY_COUNTS)
SUMMARY_MEANING = (
    f"AMR, AUE and AUV are the means of 1 − BR, UE and 1 − EV over obtained counts {_COUNTS}, in per cent."
)
SUMMARY_NEEDS = (
    f"AMR, AUE and AUV need the protocol stutz, and a sweep whose obtained counts reach {_COUNTS}."
)


def key(images: int, tied: bool, marks: frozenset[Mark]) -> list[str]:
    if images < FEWEST_IMAGES:
        bold = (
            f"Fewer than {FEWEST_IMAGES} images cannot tell a lead from noise: there are no intervals, "
            f"and {TIE_SYMBOL} marks the best mean, not a win."
        )
    else:
        bold = "Bold: best in its block, by a lead over other methods outside the noise (95 %, paired)."
        bold += f" Bold with {TIE_SYMBOL}: a tie between the best mean and the rows within its noise." * tied
    return [bold, *explain_marks(marks)]


def on_interpolation(equal: Equal) -> str:
    sweep = "K, linearly in log n" if equal.column == "n" else "M"
    return f"Rows are interpolated along {sweep}, to equal {equal.column}. Nothing is extrapolated."


def on_dashes(unreached: Sequence[str]) -> str:
    return f"Not compared, for want of a sweep that reaches this: {listed(unreached)}."


def on_details(intervals: bool, reference: Contender | None) -> Iterator[str]:
    if intervals or reference:
        yield "A line “95 %” holds half the width of the 95 % interval of the line above."
    if reference:
        yield (
            f"Δ is the row minus {reference.label} at the nearest M, paired by image; "
            f"{TIE_SYMBOL} marks a difference inside the noise."
        )


def on_columns(scores: Scores) -> Iterator[str]:
    """What the counts are, and each metric that is undefined, whether or not it has a column."""
    shown, total = scores.shown, len(scores.images)
    meanings = {
        "n": "n is the mean count obtained",
        "pieces": "pieces is the mean number of connected pieces beyond n",
        "seconds": "ms is the mean time per image",
    }
    yield "; ".join(text for column, text in meanings.items() if column in shown) + "."
    if not scores.images_with("n"):
        return
    for name in scores.metrics:
        if name in shown and (defined := scores.images_with(name)) < scores.images_with("n"):
            yield f"{name} is defined on {defined} of the {total} images."
    undefined = [name for name in scores.undefined if name in shown or not scores.chosen]
    if not scores.annotated and (wanting := [n for n in undefined if scores.undefined[n].needs_truth]):
        yield f"There is no ground truth, so {_are(wanting)} undefined."
        undefined = [name for name in undefined if name not in wanting]
    if undefined:
        yield f"{_are(undefined)} undefined on every image, or was not measured."
    if not scores.grid.knows("ASA" if scores.annotated else "EV"):
        yield "These rows hold no scores of a plain grid, so # marks only a row that is far behind the best."


def on_rows(scores: Scores, shown: Sequence[Point]) -> Iterator[str]:
    total, contenders = len(scores.images), by_contender(shown)
    for contender, points in by_contender(point for point in scores.points if not point.background).items():
        if (fewest := min(point.images for point in points)) < total:
            errors = sum(point.errors for point in points)
            failed = f" ({errors} error row{'s' * (errors > 1)})" if errors else ""
            yield f"{contender.label} has a row over {fewest} of the {total} images{failed}."
        if partial := sorted({name for point in points for name in point.partial}):
            yield f"{contender.label} lacks {listed(partial)} on some images."
    if counts := sorted({point.seeds for point in shown} - {1}):
        yield f"Means are over {listed(counts, 'or')} seeds, ± any standard deviation among the seeds."
    if random := [
        c.label for c, points in contenders.items() if any(p.random and p.seeds == 1 for p in points)
    ]:
        yield f"{_are(random)} random and ran once. `run --seeds 0:4` measures the spread."
    for method, title in {contender.method: contender.title for contender in contenders}.items():
        if method in scores.provenance:
            yield f"§ {title}: {scores.provenance[method]}"


def _are(names: Sequence[str]) -> str:
    return f"{listed(names)} {'are' if len(names) > 1 else 'is'}"
