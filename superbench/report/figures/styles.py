"""How each method is drawn, the same in every figure."""

from collections.abc import Iterable
from hashlib import blake2s
from itertools import product
from typing import NamedTuple

from superbench.analysis.scores import Contender

# Okabe and Ito's palette without its yellow, then three of Paul Tol's muted colours. All are made for
# colour-blind readers, and methods that share a colour differ in marker and dashes.
VERMILION, BLUE, GREEN, ORANGE, PINK, SKY, BLACK, WINE, INDIGO, OLIVE = COLOURS = (
    *("#D55E00", "#0072B2", "#009E73", "#E69F00", "#CC79A7", "#56B4E9", "#000000"),
    *("#882255", "#332288", "#999933"),
)
GREY = "#888888"
SOLID, DASHED, DOTTED, DASH_DOT = (), (4.0, 1.6), (1.0, 1.5), (5.0, 1.4, 1.0, 1.4)
_MARKERS = "osD^v<>pd"


class Style(NamedTuple):
    """`marker` is matplotlib's name for it, and `dashes` are in line widths."""

    colour: str
    marker: str
    dashes: tuple[float, ...] = SOLID
    hollow: bool = False


# The methods that one paper compares have different colours.
_FIXED = {
    "leaf": Style(BLACK, "*"),
    "avfs": Style(VERMILION, "o"),
    "avfs:edges=none": Style(GREY, "s", DOTTED, hollow=True),
    "avfs:edges=prewitt": Style(SKY, "v", DASHED, hollow=True),
    "avfs:edges=canny": Style(GREEN, "D", DASH_DOT, hollow=True),
    "avfs:edges=ucm": Style(PINK, "^", DASHED, hollow=True),
    "avfs:edges=gt": Style(INDIGO, "o", DOTTED, hollow=True),
    "pfs": Style(BLUE, "s"),
    "slic": Style(GREEN, "^"),
    "etps": Style(ORANGE, "D"),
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
    "skimage-slic": Style(GREY, "D", DOTTED),
    "skimage-slico": Style(GREEN, "p", DOTTED),
    "skimage-watershed": Style(SKY, "<", DOTTED),
    "skimage-quickshift": Style(PINK, ">", DOTTED),
    "grid": Style(GREY, "s", DASH_DOT),
}


def assign_styles(variants: Iterable[Contender]) -> dict[Contender, Style]:
    """A style for each variant, no two alike.

    Those listed above always have their own. Other parameter variants and users' methods have hollow markers,
    and a style that comes from their name, unless another colour or marker is less used.
    """
    ordered = sorted(set(variants))
    styles = {variant: _FIXED[variant.spec] for variant in ordered if variant.spec in _FIXED}
    for variant in ordered:
        if variant not in styles:
            styles[variant] = _derived(variant, list(styles.values()))
    return styles


def _derived(variant: Contender, taken: list[Style]) -> Style:
    colours, markers = [style.colour for style in taken], [style.marker for style in taken]
    choices = [Style(*parts, hollow=True) for parts in product(COLOURS, _MARKERS, (DASHED, DASH_DOT, DOTTED))]
    return min(
        choices,
        key=lambda style: (
            style in taken,
            colours.count(style.colour),
            markers.count(style.marker),
            blake2s(f"{variant.spec} {style}".encode()).digest(),
        ),
    )
