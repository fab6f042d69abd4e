"""Turns a decoder's failure into an error that names the file."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from superbench.errors import InputError


@contextmanager
def reading(path: str | Path) -> Iterator[None]:
    """Report whatever goes wrong inside as a fault of that file. Decoders raise errors of every type."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except Exception as error:
        cause = getattr(error, "strerror", None) or str(error) or type(error).__name__
        raise InputError(f"{path}: cannot be read: {cause}") from error
