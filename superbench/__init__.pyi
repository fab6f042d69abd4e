from .api.running import run
from .api.segmenting import memberships, segment
from .metrics.annotations import GroundTruth
from .metrics.scoring import evaluate
from .store import load_results

__version__: str
__all__ = ["GroundTruth", "evaluate", "load_results", "memberships", "run", "segment"]
