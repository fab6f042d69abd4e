"""The key of a row. Workers import it, so it needs neither pandas nor Arrow."""

from typing import NamedTuple


class Key(NamedTuple):
    """What a row is a measurement of. A reader shows one row for each, in this order."""

    dataset: str
    method: str
    params: str
    protocol: str
    degradation: str
    level: float
    k: int
    m: float | None
    seed: float | None
    image: str
