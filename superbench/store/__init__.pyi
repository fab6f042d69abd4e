from .snapshot import save_snapshot
from .sources import load_results, load_runs, load_sources

__all__ = ["load_results", "load_runs", "load_sources", "save_snapshot"]
