"""An external program, run from a command template without a shell."""

import os
import re
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from superbench.errors import InputError, describe_exit
from superbench.files.labels import LABEL_SUFFIXES, read_labels
from superbench.methods.notation import format_value

_PLACEHOLDER = re.compile(r"\{(\{[A-Za-z_]\w*\}|[A-Za-z_]\w*)\}")
_FORMATS = {"input": ("png", "ppm", "bmp", "tif"), "output": tuple(suffix[1:] for suffix in LABEL_SUFFIXES)}
_FILLED_BY_US = {"input", "input_folder", "output", "output_folder", "k"}


def split_command(text: str) -> list[str]:
    """By a shell's quoting rules. Backslashes stay, for Windows, unless one escapes a space or quote."""
    lexer = shlex.shlex(text, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    if os.name == "nt" or not re.search(r"""\\[\s"']""", text):
        lexer.escape = ""
    try:
        return list(lexer)
    except ValueError as error:
        raise InputError(f"cannot split the command {text!r}: {error}") from None


@dataclass(frozen=True)
class Command:
    """A template, which runs in `folder`."""

    words: tuple[str, ...]
    folder: Path
    input_format: str
    output_format: str

    def __post_init__(self) -> None:
        for kind, chosen in (("input", self.input_format), ("output", self.output_format)):
            if chosen not in _FORMATS[kind]:
                raise InputError(f"{kind}_format must be one of {', '.join(_FORMATS[kind])}")
            if not self._placeholders & {kind, f"{kind}_folder"}:
                raise InputError(f"the command needs {{{kind}}} or {{{kind}_folder}}")

    @property
    def _placeholders(self) -> set[str]:
        return {name for word in self.words for name in _PLACEHOLDER.findall(word) if name.isidentifier()}

    @property
    def parameters(self) -> set[str]:
        """The placeholders that need a value."""
        return self._placeholders - _FILLED_BY_US

    @property
    def executable(self) -> Path:
        """The program itself."""
        word = self.words[0]
        found = shutil.which(word if Path(word).name == word else self.folder / Path(word).expanduser())
        if not found:
            raise InputError(f"cannot find an executable {word!r}; for one beside the file, write ./NAME")
        return Path(found).absolute()

    @contextmanager
    def staged(
        self, rgb: np.ndarray, values: Mapping[str, object]
    ) -> Iterator[tuple[Callable[[], None], Callable[[], np.ndarray]]]:
        """Write the image to a scratch folder, and yield calls that run the program and read its map."""
        with tempfile.TemporaryDirectory() as scratch:
            source = Path(scratch, "in", f"image.{self.input_format}")
            target = Path(scratch, "out", f"image.{self.output_format}")
            source.parent.mkdir()
            target.parent.mkdir()
            Image.fromarray(rgb).save(source, compress_level=1)
            files = {
                "input": source,
                "input_folder": source.parent,
                "output": target,
                "output_folder": target.parent,
            }

            def fill(match: re.Match[str]) -> str:
                return format_value({**values, **files}[match[1]]) if match[1].isidentifier() else match[1]

            words = [str(self.executable), *(_PLACEHOLDER.sub(fill, word) for word in self.words[1:])]
            yield partial(self._execute, words), lambda: read_labels(_written_file(target), rgb.shape[:2])

    def _execute(self, words: list[str]) -> None:
        # A file, as a pipe would keep us waiting for whatever the program leaves running.
        with tempfile.TemporaryFile() as log:
            if status := subprocess.call(words, cwd=self.folder, stdout=log, stderr=log):
                log.seek(max(0, log.tell() - 400))
                raise InputError(
                    f"the program {describe_exit(status)}: {log.read().decode(errors='replace')}"
                )


def _written_file(target: Path) -> Path:
    """The expected file, or else the only one of its format, since many programs choose the name."""
    files = [target] if target.exists() else list(target.parent.rglob(f"*{target.suffix}"))
    if len(files) != 1:
        raise InputError(f"the program must write one {target.suffix} file, and wrote {len(files)}")
    return files[0]
