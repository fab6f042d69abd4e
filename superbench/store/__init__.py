"""Results on disk. docs/results-format.md describes the files."""

from superbench.store.reading import load_results, load_runs
from superbench.store.snapshot import save_snapshot

__all__ = ["load_results", "load_runs", "save_snapshot"]
