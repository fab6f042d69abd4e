"""How each method is drawn, the same in every figure."""

import zlib
from collections.abc import Iterable
from typing import NamedTuple

from superbench.report.scores import Variant

# Okabe and Ito's palette without its yellow, then three of Paul Tol's muted colours. All are made for
# colour-blind readers, and methods that share a colour differ in marker and dashes.
VERMILION, BLUE, GREEN, ORANGE, PINK, SKY, BLACK, WINE, INDIGO, OLIVE = COLOURS = (
    *("#D55E00", "#0072B2", "#009E73", "#E69F00", "#CC79A7", "#56B4E9", "#000000"),
    *("#882255", "#332288", "#999933"),
)
GREY = "#888888"
SOLID, DASHED, DOTTED, DASH_DOT = (), (4.0, 1.6), (1.0, 1.5), (5.0, 1.4, 1.0, 1.4)
_MARKERS = "osD^v<>pPXhd*"


class Style(NamedTuple):
    """`marker` is matplotlib's name for it, and `dashes` are in line widths."""

    colour: str
    marker: str
    dashes: tuple[float, ...] = SOLID
    hollow: bool = False


# The methods that one paper compares have different colours.
_BUILT_IN = {
    "leaf": Style(BLACK, "*"),
    "avfs": Style(VERMILION, "o"),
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


def assign_styles(variants: Iterable[Variant]) -> dict[Variant, Style]:
    """A style for each variant, no two alike.

    A built-in method always has its own. Parameter variants and users' methods have hollow markers (a
    variant keeps its method's). The rest comes from their names, unless another colour is less used.
    """
    ordered = sorted(set(variants))
    styles = {v: _BUILT_IN[v.method] for v in ordered if v.method in _BUILT_IN and not v.params}
    for variant in ordered:
        if variant not in styles:
            styles[variant] = _derived(variant, list(styles.values()))
    return styles


def _derived(variant: Variant, taken: list[Style]) -> Style:
    own = _BUILT_IN.get(variant.method)
    marker = own.marker if own else _MARKERS[zlib.crc32(variant.method.encode()) % len(_MARKERS)]
    code = zlib.crc32(variant.spec.encode())
    choices = [
        Style(colour, marker, dashes, hollow=True)
        for dashes in _rotated((DASHED, DASH_DOT, DOTTED), code // len(COLOURS))
        for colour in _rotated(COLOURS, code)
    ]
    looks, colours = [style[:2] for style in taken], [style.colour for style in taken]
    return min(
        choices, key=lambda style: (taken.count(style), looks.count(style[:2]), colours.count(style.colour))
    )


def _rotated(items: tuple, by: int) -> tuple:
    return items[by % len(items) :] + items[: by % len(items)]
