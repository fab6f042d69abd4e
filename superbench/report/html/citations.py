"""BibTeX for the benchmark, and for the data sets and methods in some results."""

import re

import pandas as pd

from superbench import __version__
from superbench.datasets.catalogue import catalogue
from superbench.methods import METHODS, get_method
from superbench.report.escaping import latex

# The two forms that citations take: Authors, “Title”, venue, year; and Authors. Title. Venue, year.
_QUOTED = re.compile(r"(?P<author>[^“]*?)[, ]*“(?P<title>[^”]+)”[, ]*(?P<howpublished>.*?)\.?")
_SENTENCES = re.compile(r"(?P<author>.+?\w\w)\. (?P<title>.+?)\. (?P<howpublished>.+?)\.?")
_YEAR = re.compile(r",? ((?:19|20)\d\d)\b")


def bibtex(frame: pd.DataFrame) -> str:
    sets = catalogue()
    citations = {name: sets[name].citation for name in frame["dataset"].unique() if name in sets}
    citations |= {name: get_method(name).citation for name in frame["method"].unique() if name in METHODS}
    keys = {citation: name for name, citation in reversed(citations.items()) if _is_a_work(citation)}
    own = {"title": "{superbench: a benchmark for superpixel algorithms}", "note": f"Version {__version__}"}
    entries = [_entry(name, _fields(citation)) for citation, name in reversed(keys.items())]
    return "\n\n".join([_entry("superbench", own), *entries])


def _is_a_work(citation: str) -> bool:
    return "“" in citation or bool(_YEAR.search(citation))


def _fields(citation: str) -> dict[str, str]:
    parts = _QUOTED.fullmatch(citation) or _SENTENCES.fullmatch(citation)
    if not parts:
        return {"note": latex(citation)}
    fields = {name: latex(text) for name, text in parts.groupdict().items()}
    fields["author"] = fields["author"].replace(", ", " and ").replace(" et al.", " and others")
    fields["title"] = f"{{{fields['title']}}}"
    if year := _YEAR.search(fields["howpublished"]):
        fields |= {"howpublished": _YEAR.sub("", fields["howpublished"], count=1), "year": year[1]}
    return fields


def _entry(name: str, fields: dict[str, str]) -> str:
    lines = [f"  {field} = {{{text}}}," for field, text in fields.items() if text]
    return "\n".join([f"@misc{{{re.sub(r'[^A-Za-z0-9-]', '', name)},", *lines, "}"])
