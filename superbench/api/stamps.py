"""Marks each output of `superbench segment` with a digest of all that went into it."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from PIL.PngImagePlugin import PngImageFile

from superbench.files.atomic import writing
from superbench.files.downloads import file_digest
from superbench.files.label_writing import sidecar_of

STAMP_KEY = "Superbench stamp"  # Of a PNG's text. Other formats have a hidden file beside them.


def make_stamp(settings: object, *inputs: Path | None) -> str:
    """A digest of the settings' text and the files' content."""
    digest = hashlib.sha256(ascii(settings).encode())
    for path in filter(None, inputs):
        digest.update(bytes.fromhex(file_digest(path)))
    return digest.hexdigest()[:32]


def read_stamp(output: Path) -> str | None:
    """An existing output's stamp, if it has one. A damaged file's matches no other."""
    try:
        if output.suffix != ".png":
            return _stamp_file(output).read_text(encoding="ascii")
        with output.open("rb") as file:
            return PngImageFile(file).info.get(STAMP_KEY)
    except FileNotFoundError:
        return None
    except OSError, SyntaxError, ValueError:
        return "damaged"


@contextmanager
def stamping(output: Path, stamp: str) -> Iterator[dict[str, str]]:
    """Write an output inside, with the text that this yields. If that fails, no stamp vouches for it."""
    if output.suffix != ".png":
        _write_stamp(output, "unfinished")
    yield {STAMP_KEY: stamp}
    if output.suffix != ".png":
        _write_stamp(output, stamp)


def remove_output(output: Path) -> None:
    """Delete an output, and the files that describe it."""
    for path in (output, sidecar_of(output), _stamp_file(output)):
        path.unlink(missing_ok=True)


def _stamp_file(output: Path) -> Path:
    return output.with_name(f".{output.name}.stamp")


def _write_stamp(output: Path, stamp: str) -> None:
    with writing(_stamp_file(output)) as temporary:
        temporary.write_text(stamp, encoding="ascii")
