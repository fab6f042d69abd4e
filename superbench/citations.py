"""The works to cite for a method, data set, metric or protocol, from references.bib."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path

import bibtexparser
from bibtexparser.middlewares import LatexDecodingMiddleware, SeparateCoAuthors
from bibtexparser.model import Entry as Work


def citation(name: str) -> str:
    """The works to cite for a name, in prose. It is empty if there are none."""
    return "; ".join(_prose(work) for work in _works() if name in _names(work))


def bibtex(names: Iterable[str]) -> str:
    """The entries to cite for these names, each once."""
    wanted = set(names)
    return "\n\n".join(work.raw or "" for work in _works() if wanted & _names(work))


@cache
def _works() -> list[Work]:
    path = Path(__file__).with_name("references.bib")
    middleware = [LatexDecodingMiddleware(), SeparateCoAuthors()]
    return bibtexparser.parse_file(str(path), append_middleware=middleware).entries


def _names(work: Work) -> set[str]:
    return {work.key, *dict(work.items()).get("keywords", "").replace(",", " ").split()}


def _prose(work: Work) -> str:
    fields = dict(work.items())
    surnames = ", ".join(author.partition(",")[0] for author in fields.get("author", ()))
    venue = fields.get("journal") or fields.get("booktitle") or fields.get("howpublished")
    if "volume" in fields:
        venue = f"{venue} {fields['volume']}" + (f"({fields['number']})" if "number" in fields else "")
        venue += f":{fields['pages']}" if "pages" in fields else ""
    doi = f"doi:{fields['doi']}" if "doi" in fields else ""
    parts = surnames.replace(", others", " et al."), f"“{fields['title']}”", venue, fields.get("year"), doi
    return ", ".join(filter(None, parts))
