"""An external program, run from a command template without a shell."""

import re
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from superbench.errors import InputError
from superbench.experiment.shorthand import format_value
from superbench.files.labels import LABEL_SUFFIXES, read_labels
from superbench.methods.base import Setting
from superbench.sweep.digests import content_digest, short_digest
from superbench.sweep.sandbox import describe_exit
from superbench.sweep.segmenters.base import Scene, Segment, Variant
from superbench.sweep.stopwatch import Cost, Stopwatch

_PLACEHOLDER = re.compile(r"\{(\{[A-Za-z_]\w*\}|[A-Za-z_]\w*)\}")
_INPUTS, _OUTPUTS = {"input", "input_folder"}, {"output", "output_folder"}
_INPUT_FORMATS = ("png", "ppm", "bmp", "tif")
_OUTPUT_FORMATS = tuple(suffix[1:] for suffix in LABEL_SUFFIXES)


@dataclass(frozen=True)
class Program:
    """A `Segmenter`. The command runs in `folder`."""

    name: str
    command: tuple[str, ...]
    folder: Path
    depends: tuple[Path, ...]
    input_format: str = "png"
    output_format: str = "png"
    imports_from = None

    def __post_init__(self) -> None:
        for kind, chosen, formats in (
            ("input", self.input_format, _INPUT_FORMATS),
            ("output", self.output_format, _OUTPUT_FORMATS),
        ):
            if chosen not in formats:
                raise InputError(f"{self.name}: {kind}_format must be one of {', '.join(formats)}")
            if not self._placeholders & {kind, f"{kind}_folder"}:
                raise InputError(f"{self.name}: the command needs {{{kind}}} or {{{kind}_folder}}")

    @property
    def title(self) -> str:
        return self.name

    @property
    def _placeholders(self) -> set[str]:
        return {name for word in self.command for name in _PLACEHOLDER.findall(word) if name.isidentifier()}

    @cached_property
    def _planned_identity(self) -> str:
        return _identity(self)

    def variant(self, m: float | None, given: dict[str, Any]) -> Variant:
        wanted = self._placeholders - _INPUTS - _OUTPUTS - {"k", "m"}
        if missing := wanted - given.keys():
            raise InputError(f"the command has {{{min(missing)}}}, but no parameter gives its value")
        if unused := given.keys() - wanted:
            raise InputError(f"the command has no {{{min(unused)}}} to take that parameter")
        if "m" not in self._placeholders:
            return Variant(Setting({}, given), self._planned_identity, given)
        return Variant(Setting({}, given | {"m": m or 1.0}), self._planned_identity, given, m or 1.0, "m")

    def identity_here(self, setting: Setting) -> str:
        return _first_identity(self)

    def start(self, scene: Scene, shared: dict[str, Any], stopwatch: Stopwatch) -> Segment:
        def segment(k: int, setting: Setting) -> tuple[np.ndarray, Cost]:
            with tempfile.TemporaryDirectory() as scratch:
                source = Path(scratch, "in", f"image.{self.input_format}")
                target = Path(scratch, "out", f"image.{self.output_format}")
                source.parent.mkdir()
                target.parent.mkdir()
                Image.fromarray(scene.pixels).save(source, compress_level=1)
                values = {"input": source, "input_folder": source.parent, "k": k, **setting.own}
                command = self._filled(values | {"output": target, "output_folder": target.parent})
                _, cost = stopwatch.once(lambda: self._execute(command))
                return read_labels(_written_file(target)), cost

        return segment

    def _filled(self, values: dict[str, Any]) -> list[str]:
        def fill(match: re.Match[str]) -> str:
            return format_value(values[match[1]]) if match[1].isidentifier() else match[1]

        return [str(_executable(self)), *(_PLACEHOLDER.sub(fill, word) for word in self.command[1:])]

    def _execute(self, command: list[str]) -> None:
        # A file, as a pipe would keep us waiting for whatever the program leaves running.
        with tempfile.TemporaryFile() as log:
            if status := subprocess.call(command, cwd=self.folder, stdout=log, stderr=log):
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


def _executable(program: Program) -> Path:
    word = program.command[0]
    found = shutil.which(word if Path(word).name == word else program.folder / Path(word).expanduser())
    if not found:
        raise InputError(f"cannot find an executable {word!r}; for one beside the file, write ./NAME")
    return Path(found).absolute()


def _identity(program: Program) -> str:
    """Covers the template, the executable, and any file that is an argument, such as a script."""
    arguments = [program.folder / word for word in program.command[1:] if len(word.encode()) < 250]
    files = [_executable(program), *filter(Path.is_file, arguments), *program.depends]
    formats = (program.input_format, program.output_format)
    return short_digest(*program.command, *formats, *map(content_digest, files))


# A worker reads the files once.
_first_identity = cache(_identity)
