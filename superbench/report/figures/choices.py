"""Reads the axes and colours that a user typed, against the results that they are for."""

from matplotlib.colors import is_color_like, to_hex

from superbench.analysis.scores import Scores
from superbench.errors import InputError
from superbench.report.figures.figure import SETTING_AXES, AxisPair, Range

_OTHER_NAMES = {"ms": "seconds", "time": "seconds", "count": "n"}


def choose_panels(
    xs: list[str], ys: list[str], ranges: tuple[Range | None, Range | None], scored: list[Scores]
) -> list[AxisPair]:
    """A panel for each of `ys`, against the only one of `xs` or its own."""
    known = list(dict.fromkeys([*(column for scores in scored for column in scores.columns), *SETTING_AXES]))
    xs, ys = _columns(xs, "--x", known) or ["n"], _columns(ys, "--y", known)
    if not ys:
        shown = dict.fromkeys(column for scores in scored for column in scores.shown)
        ys = [column for column in shown if column not in ("n", *xs)]
    if len(xs) not in (1, len(ys)):
        raise InputError(f"--x takes one name, or one for each of --y: {len(xs)} for {len(ys)}")
    return list(dict.fromkeys(AxisPair(x, y, *ranges) for x, y in zip(xs * len(ys), ys, strict=False)))


def _columns(texts: list[str], option: str, known: list[str]) -> list[str]:
    names = _OTHER_NAMES | {name.lower(): name for name in known} | {name: name for name in known}
    words = [word.strip() for text in texts for word in text.split(",")]
    if unknown := [word for word in words if word.lower() not in names]:
        raise InputError(f"{option} has no {unknown[0]!r}; the results have: {', '.join(known)}")
    return [names.get(word) or names[word.lower()] for word in words]


def choose_colours(texts: list[str], scored: list[Scores]) -> dict[str, str]:
    """From METHOD=COLOUR, the colours by their contenders' `spec`."""
    colours = {}
    for text in texts:
        name, _, colour = text.rpartition("=")
        if not name or not is_color_like(colour):
            raise InputError(
                f"--colour takes METHOD=COLOUR, such as mine=crimson or mine=#0072b2, not {text!r}"
            )
        colours[scored[0].lineup.one(name, "--colour").spec] = to_hex(colour)
    return colours
