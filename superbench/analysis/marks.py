"""The marks that qualify a row of a table or a curve of a figure."""

from typing import NamedTuple


class Mark(NamedTuple):
    """`name` stands for it in CSV, and `meaning` in the key under a table."""

    symbol: str
    name: str
    meaning: str


INCOMPLETE = Mark(
    "!", "incomplete", "Incomplete: over fewer images than the rest, so not comparable (see --common-images)."
)
PARTIAL = Mark(
    "?",
    "partly undefined",
    "It lacks a metric on images where a rival has it, and cannot win in that metric.",
)
TOO_MANY_PIECES = Mark(
    "+", "too many pieces", "Cannot win: its connected pieces exceed the block's count by over 10 %."
)
NO_BETTER_THAN_GRID = Mark(
    "#",
    "no better than a grid",
    "Cannot win: its ASA (without annotations, its EV) does not clearly beat a plain grid's at that count.",
)
MOSTLY_BOUNDARY = Mark(
    "×",
    "mostly boundary",
    "Cannot win: most pixels lie on its boundaries, over 2.5 times as many as a grid's.",
)
TOO_FEW = Mark(
    "−",
    "too few",
    "Cannot win CD or BP, which it flatters by giving under 80 % of the block's count, specks aside.",
)
ORACLE = Mark("†", "oracle", "Oracle: it was given the ground truth, so it is never counted as best.")
SEEN = Mark("‡", "seen in training", "A learned part was trained on some of these images.")
IMPORTED = Mark("§", "imported", "Imported: scored from label maps that were made outside superbench.")
UNOPPOSED = Mark("°", "unopposed", "Best only among the rows that have values: a rival has only dashes.")

INVALID = frozenset({TOO_MANY_PIECES, NO_BETTER_THAN_GRID, MOSTLY_BOUNDARY})
MARKS = (
    INCOMPLETE,
    PARTIAL,
    TOO_MANY_PIECES,
    NO_BETTER_THAN_GRID,
    MOSTLY_BOUNDARY,
    TOO_FEW,
    ORACLE,
    SEEN,
    IMPORTED,
    UNOPPOSED,
)


def in_order(marks: frozenset[Mark]) -> list[Mark]:
    return [mark for mark in MARKS if mark in marks]


def marked(label: str, marks: frozenset[Mark]) -> str:
    return f"{label} {''.join(mark.symbol for mark in in_order(marks))}".rstrip()


def explain_marks(marks: frozenset[Mark]) -> list[str]:
    return [f"{mark.symbol} {mark.meaning}" for mark in in_order(marks)]
