"""A file of learned weights, pinned by its SHA-256 so that it cannot change while a version stays."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from superbench.errors import InputError


@dataclass(frozen=True)
class Weights:
    """Whoever replaces the file declares its new SHA-256, and raises the version of all that uses it."""

    path: Path
    sha256: str

    def read(self) -> bytes:
        """The file's content, if it is the declared one."""
        content = self.path.read_bytes()
        if (found := hashlib.sha256(content).hexdigest()) != self.sha256:
            raise InputError(
                f"{self.path} is damaged or was replaced: its SHA-256 is {found}, not {self.sha256}"
            )
        return content
