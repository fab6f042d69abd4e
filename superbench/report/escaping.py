"""Keeps users' text as text in each output format."""

import re

import pandas as pd

_MARKDOWN = re.compile(r"[\\`*_\[\]|~$#]|(?<=\w)[.:](?=[^\d\s])|@")
_HTML = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
_LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    # Braces stop a bracket or star from being read as an option of the line break before it.
    **{character: f"{{{character}}}" for character in "[]*`"},
    **{character: f"${character}$" for character in "<>|"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    '"': "''",
    "“": "``",
    "”": "''",
    "–": "--",
    "−": "$-$",
    "±": r"$\pm$",
    "×": r"$\times$",
    "≈": r"$\approx$",
    "Δ": r"$\Delta$",
    "↑": r"$\uparrow$",
    "↓": r"$\downarrow$",
    "†": r"$\dagger$",
    "‡": r"$\ddagger$",
    "§": r"\S{}",
    "°": r"$^\circ$",
}
# What pdfLaTeX sets with no further package.
_LATEX_LETTERS = frozenset("ÀÁÂÃÄÅÆÇÈÉÊËÌÍÎÏÑÒÓÔÕÖØÙÚÛÜÝßàáâãäåæçèéêëìíîïñòóôõöøùúûüýÿČčŁłŒœŘřŠšŽž")


def printable(text: str) -> str:
    """The text on one line, without control characters."""
    return "".join(character if character.isprintable() else " " for character in text)


def markdown(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", printable(text)).translate(_HTML)


def latex(text: str) -> str:
    """Characters that pdfLaTeX cannot set are written as their code points."""
    # Two hyphens would join into a dash.
    return "-{}-".join("".join(map(_latex_character, part)) for part in printable(text).split("--"))


def spreadsheet_csv(frame: pd.DataFrame) -> str:
    """CSV in which no text starts a formula: such cells get a leading apostrophe."""
    texts = frame.select_dtypes(exclude=["number", "bool"])
    safe = {str(name): cells.map(_not_a_formula, na_action="ignore") for name, cells in texts.items()}
    headers = [_not_a_formula(str(name)) for name in frame.columns]  # A user's metric names its column.
    return frame.assign(**safe).to_csv(index=False, header=headers, lineterminator="\n", float_format="%.6g")


def _not_a_formula(text: str) -> str:
    return f"'{text}" if text.lstrip().startswith(tuple("=+-@")) else text


def _latex_character(character: str) -> str:
    if character in _LATEX:
        return _LATEX[character]
    return character if character.isascii() or character in _LATEX_LETTERS else f"(U+{ord(character):04X})"
