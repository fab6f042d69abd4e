"""How each method is drawn, the same in every figure."""

from collections.abc import Iterable, Mapping
from hashlib import blake2s
from itertools import product
from typing import NamedTuple

from superbench.analysis.presentation import Contender
from superbench.analysis.selection import spec
from superbench.methods import METHODS

# Okabe and Ito's palette without its yellow, then three of Paul Tol's muted colours. All are made for
# colour-blind readers, and methods that share a colour differ in marker and dashes.
VERMILION, BLUE, GREEN, ORANGE, PINK, SKY, BLACK, WINE, INDIGO, OLIVE = COLOURS = (
    *("#D55E00", "#0072B2", "#009E73", "#E69F00", "#CC79A7", "#56B4E9", "#000000"),
    *("#882255", "#332288", "#999933"),
)
GREY = "#888888"
# For users' methods: no built-in one has them.
_OWN_COLOURS = ("#E3002B", "#9B30E0", "#E5199B", "#8B4513", "#6FAE00", "#00606B", "#6B7BFF", "#FF6F61")
SOLID, DASHED, DOTTED, DASH_DOT = (), (4.0, 1.6), (1.0, 1.5), (5.0, 1.4, 1.0, 1.4)
_MARKERS = "osD^v<>pd"


class Style(NamedTuple):
    """`marker` is matplotlib's name for it, and `dashes` are in line widths."""

    colour: str
    marker: str
    dashes: tuple[float, ...] = SOLID
    hollow: bool = False
    highlighted: bool = False


# The methods that one paper compares have different colours.
_FIXED = {
    "leaf": Style(BLACK, "*"),
    "leaf-large": Style(INDIGO, "*"),
    "avfs": Style(VERMILION, "o"),
    "avfs:edges=none": Style(GREY, "s", DOTTED, hollow=True),
    "avfs:edges=prewitt": Style(SKY, "v", DASHED, hollow=True),
    "avfs:edges=canny": Style(GREEN, "D", DASH_DOT, hollow=True),
    "avfs:edges=ucm": Style(PINK, "^", DASHED, hollow=True),
    "avfs:edges=gt": Style(INDIGO, "o", DOTTED, hollow=True),
    "pfs": Style(BLUE, "s"),
    "slic": Style(GREEN, "^"),
    "etps": Style(ORANGE, "D"),
    "etps-fast": Style(ORANGE, "d", DOTTED),
    "fuzzy-slic": Style(PINK, "v"),
    "scalp": Style(SKY, "P"),
    "scac": Style(INDIGO, "X"),
    "gmmsp": Style(OLIVE, "p"),
    "sh": Style(WINE, "<", DASHED),
    "disf": Style(BLUE, ">", DASHED),
    "hers": Style(GREY, "h", DASHED),
    "lsc": Style(ORANGE, "X", DASHED),
    "snic": Style(PINK, "d", DASHED),
    "turbopixels": Style(SKY, "o", DASHED),
    "ncut": Style(INDIGO, "v", DASHED),
    "rps": Style(OLIVE, "s", DASHED),
    "fh": Style(WINE, "P", DASH_DOT),
    "ers": Style(WINE, "v"),
    "seeds": Style(SKY, "s"),
    "crs": Style(OLIVE, "^", DASH_DOT),
    "ergc": Style(GREEN, ">", DASH_DOT),
    "sicle": Style(VERMILION, "d", DASH_DOT),
    "dal-hers": Style(OLIVE, "h"),
    "ssn": Style(BLUE, "P"),
    "seal": Style(PINK, "X"),
    "skimage-slic": Style(GREY, "D", DOTTED),
    "skimage-slico": Style(GREEN, "p", DOTTED),
    "skimage-watershed": Style(SKY, "<", DOTTED),
    "skimage-quickshift": Style(PINK, ">", DOTTED),
    "grid": Style(GREY, "s", DASH_DOT),
}


def assign_styles(contenders: Iterable[Contender], colours: Mapping[str, str]) -> dict[str, Style]:
    """A style for each contender's `spec`, no two alike.

    A colour comes from the contender's name alone, unless `colours` gives one. Those that are not listed
    above have hollow markers, and change marker and dashes only to differ from another of their colour.
    """
    styles: dict[str, Style] = {}
    for contender in sorted(set(contenders), key=lambda one: (one.spec not in _FIXED, one.spec)):
        style = _FIXED.get(contender.spec) or _derived(contender, list(styles.values()))
        styles[contender.spec] = style._replace(
            colour=colours.get(contender.spec, style.colour), highlighted=contender.highlighted
        )
    return styles


def is_known(method: str) -> bool:
    """Whether superbench has the method, or ships its rows."""
    return method.partition("@")[0] in {*METHODS, *_FIXED}


def _derived(contender: Contender, taken: list[Style]) -> Style:
    # Where two sources use one name for different things, the second gets `@` and its source.
    name = spec(contender.method.partition("@")[0], contender.params)

    def lot(choice: object) -> bytes:
        return blake2s(f"{name} {choice}".encode()).digest()

    palette = COLOURS if is_known(contender.method) else _OWN_COLOURS + COLOURS * bool(contender.params)
    colour = _FIXED[name].colour if name in _FIXED else min(palette, key=lot)
    alike = [(style.marker, style.dashes) for style in taken if style.colour == colour and style.hollow]
    markers, lines = [marker for marker, _ in alike], [dashes for _, dashes in alike]
    # A solid line is for a method with its default parameters.
    marker, dashes = min(
        product(_MARKERS, (SOLID, DASHED, DASH_DOT, DOTTED)),
        key=lambda pair: (
            alike.count(pair),
            markers.count(pair[0]),
            lines.count(pair[1]),
            bool(pair[1]) != bool(contender.params),
            lot(pair),
        ),
    )
    return Style(colour, marker, dashes, hollow=True)
