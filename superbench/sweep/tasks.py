"""Tasks: plain descriptions of work, which any worker on any machine can carry out."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from superbench.methods.base import Setting
from superbench.sweep.segmenters.base import Segmenter

Row = dict[str, Any]


@dataclass(frozen=True)
class Trial:
    """One label map, and the rows that it is scored into: one per protocol, complete but for the outcome.

    With a `setting` the map is computed, and saved to `file` if there is one. Without, it is read from there.
    """

    rows: tuple[Row, ...]
    setting: Setting | None
    file: Path | None = None

    @property
    def stage(self) -> str:
        """Equal for the trials of a task that can share the method's first stage."""
        return repr(
            (self.rows[0]["degradation"], self.rows[0]["level"], self.setting and self.setting.shared)
        )

    def failed(self, error: str) -> list[Row]:
        """Its error rows."""
        return [row | {"status": "error", "error": error} for row in self.rows]


@dataclass(frozen=True)
class Task:
    """The trials of one method on one image. A task that only reads label maps needs no segmenter."""

    source: str
    image_id: str
    segmenter: Segmenter | None
    trials: tuple[Trial, ...]
    compile_only: bool = False  # Only fill the compile cache: for the method, or without one for the metrics.

    @property
    def imports_from(self) -> Path | None:
        """The folder of a user's code. Two never share a process, as their modules' names may clash."""
        return self.segmenter.imports_from if self.segmenter else None
