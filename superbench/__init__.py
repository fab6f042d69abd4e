"""A benchmark for superpixel algorithms, with fast implementations of the methods it compares."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from superbench.api import memberships, segment
    from superbench.metrics.scoring import GroundTruth, evaluate
    from superbench.store import load_results

__version__ = "0.1.0"
__all__ = ["GroundTruth", "evaluate", "load_results", "memberships", "segment"]

# Loaded on first use, so that `superbench --help` imports neither numba nor pandas.
_HOMES = {
    "GroundTruth": "superbench.metrics.scoring",
    "evaluate": "superbench.metrics.scoring",
    "load_results": "superbench.store",
    "memberships": "superbench.api",
    "segment": "superbench.api",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'superbench' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
