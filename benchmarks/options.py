"""The sizes of the speed benchmark's work. This loads no library, so that their threads can still be set."""

from dataclasses import dataclass
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]


@dataclass(frozen=True)
class Options:
    """The defaults are those behind docs/speed.md."""

    dataset: str = "bsds500"
    methods: tuple[str, ...] = ()  # None stands for all.
    earlier: Path | None = None  # A checkout, for the time of its first run.
    images: int = 20
    rounds: int = 2
    megapixels: float = 12
    files: int = 10_000
    rows: int = 1_000_000
    sweep_seconds: float = 10


QUICK = Options(images=2, rounds=1, megapixels=0.6, files=200, rows=20_000, sweep_seconds=1)
