"""What the tables of a datasets.toml share, whether they describe a data set or a model file."""

import re
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator

from superbench.files.documents import Written

_PACKAGE = Path(__file__).parent.parent


def built_in_file() -> Path:
    """Our own datasets.toml. The wheel carries it inside the package; a checkout has it at the top."""
    inside = _PACKAGE / "datasets.toml"
    return inside if inside.is_file() else _PACKAGE.parent / "datasets.toml"


def _checksum(text: str) -> str:
    if not re.fullmatch(r"([0-9a-fA-F]{64})?", text):
        raise ValueError(f"{text!r} is not a SHA-256 checksum of 64 hexadecimal digits")
    return text.lower()


def _address(source: object) -> object:
    if not isinstance(source, dict) or not any(re.match("https?://", str(text)) for text in source.values()):
        raise ValueError(f'it must look like {{ url = "https://...", sha256 = "..." }}, not {source!r}')
    return source


type Checksum = Annotated[str, AfterValidator(_checksum)]


class Source(Written):
    """A file's address, and its checksum where it has a stable one."""

    url: str
    sha256: Checksum = ""


class Downloadable(Written):
    """The keys that say what something is, where it comes from, and what its content must be."""

    title: str = ""
    citation: str = ""
    terms: str = ""
    digest: Checksum = ""
    sources: tuple[Annotated[Source, BeforeValidator(_address)], ...] = ()
