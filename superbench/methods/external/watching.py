"""Sees which of the user's files a function loads: modules, shared libraries, weights and configuration."""

import ast
import hashlib
import os
import site
import sys
import sysconfig
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import superbench
from superbench.files.downloads import file_digest
from superbench.files.listing import visible_files

_CACHES = {".pyc", ".nbi", ".nbc"}  # Python's and numba's.


class Watcher:
    """Collects files while it is `watching`. What native code or another process opens is not seen."""

    def __init__(self) -> None:
        self.modules: set[Path] = set()
        self._read: set[str] = set()
        self._ignored: set[str] = set()  # Written by the function itself, or accounted for elsewhere.
        self._reported: dict[str, set[str]] = defaultdict(set)
        self._active = False
        sys.addaudithook(self._hear)

    @contextmanager
    def watching(self, own_package: str = "") -> Iterator[None]:
        """The modules of `own_package` count as the user's even if it is installed."""
        known = set(sys.modules)
        self._active = True
        try:
            yield
        finally:
            self._active = False
            for name in sys.modules.keys() - known:
                file = getattr(sys.modules[name], "__dict__", {}).get("__file__")
                if isinstance(file, str) and (name.partition(".")[0] == own_package or is_users(Path(file))):
                    self.modules.add(Path(file).resolve())
                    self._read.add(str(Path(file).absolute()))

    def ignore(self, files: Iterable[Path]) -> None:
        """Never report these."""
        self._ignored.update(str(file.absolute()) for file in files)

    def new_files(self, name: str) -> set[Path]:
        """The user's files that are news to the function `name`. Those of one module share what it loads."""
        fresh = self._read - self._ignored - self._reported[name]
        self._reported[name] |= fresh
        return {path.resolve() for path in map(Path, fresh) if is_users(path)}

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if self._active and event in ("open", "ctypes.dlopen"):
            with suppress(TypeError):  # A descriptor, or no name.
                writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
                (self._ignored if writes else self._read).add(str(Path(os.fsdecode(arguments[0])).absolute()))


watcher = cache(Watcher)


@cache
def _foreign_folders() -> list[Path]:
    libraries = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    passing = ["/proc", "/sys", "/dev", os.environ.get("SUPERBENCH_SCRATCH", "/dev")]
    return [Path(folder).resolve() for folder in (*libraries, *superbench.__path__, *passing)]


def is_users(path: Path) -> bool:
    """Whether it is a file outside the installed libraries, the system and the caches."""
    return (
        path.suffix not in _CACHES
        and path.is_file()
        and not any(map(path.resolve().is_relative_to, _foreign_folders()))
    )


def content_digest(path: Path) -> str:
    """Covers a file, or a folder's files apart from hidden ones and caches. Python's comments aside."""
    if path.is_dir():
        files = (file for file in visible_files(path) if file.suffix not in _CACHES)
        return short_digest(*((file.relative_to(path).as_posix(), content_digest(file)) for file in files))
    if not path.is_file():
        return "absent"
    if path.suffix == ".py":
        with suppress(SyntaxError, ValueError):
            return short_digest(ast.unparse(ast.parse(path.read_bytes())))
    return file_digest(path)[:16]


def short_digest(*parts: object) -> str:
    """Sixteen hexadecimal digits that stand for the parts' text."""
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]
