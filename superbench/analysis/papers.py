"""The figures that the AVFS and PFS papers print, and the measured rows that they belong beside."""

import csv
import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from superbench.analysis.blocks import Block
from superbench.analysis.scores import Point
from superbench.analysis.selection import Condition, names_variant

_PRINTED = ("UE", "ASA", "BR", "CO", "CD", "SRC", "seconds")
_ONE_MINUS_ASA = "AVFS Table 3"
_CAVEATS = {
    "AVFS Table 2": (
        "In T2, AVFS ran at a smaller M than in T1, which the paper does not state; SH is the RGB variant; "
        "and DAL-HERS has its authors' weights, where our dal-hers is a retraining."
    ),
    "AVFS Table 3": (
        "In T3, UE equals 1 − ASA in every row, so its difference is taken from our 1 − ASA. Its CO and SRC "
        "for SLIC are far below what the original SLIC scores; the cause is unknown."
    ),
    "PFS Table 1": "The paper describes a 3 × 3 window for BR, but its figures fit the 5 × 5 one used here.",
}


@dataclass(frozen=True, eq=False)
class Published:
    """One printed row. `m` is "1" or "<1" where the paper tells that much."""

    source: str
    images: int
    k: int
    name: str
    method: str
    m: str
    values: dict[str, float]

    @property
    def table(self) -> str:
        """Such as T1. A protocol belongs to one paper, so this is unique within a table of ours."""
        return f"T{self.source.split()[-1]}"

    def could_be(self, row: Point) -> bool:
        method, params = row.contender.method, row.contender.params
        named = self.method == method.lower() or names_variant(self.method, method, params)
        return named and {"1": row.m == 1, "<1": row.m < 1, "": True}[self.m]

    def difference(self, measured: dict[str, float]) -> dict[str, float]:
        """Measured minus published. Times are from other hardware, and get none."""
        if self.source == _ONE_MINUS_ASA:
            measured = measured | {"UE": 1 - measured["ASA"]}
        return {name: measured[name] - value for name, value in self.values.items() if name != "seconds"}


def published_for(condition: Condition) -> list[Published]:
    """The printed rows for this data set and protocol."""
    with Path(__file__).with_name("papers.csv").open(encoding="utf-8") as file:
        records = list(csv.DictReader(file))
    return [
        Published(
            source=record["source"],
            images=int(record["images"]),
            k=int(record["k"]),
            name=record["name"],
            method=record["method"],
            m=record["m"],
            values={name: float(record[name]) for name in _PRINTED if record.get(name)},
        )
        for record in records
        if (record["dataset"], record["protocol"], "")
        == (condition.dataset, condition.protocol, condition.degradation)
    ]


def place(block: Block, recalls: list[float], figures: list[Published]) -> dict[Published, int | None]:
    """The block's row for each figure at its K. None: not run, though others of that paper's table were."""
    places = {figure: _nearest(block, recalls, figure) for figure in figures if figure.k == block.k}
    matched = {figure.source for figure, row in places.items() if row is not None}
    return {figure: row for figure, row in places.items() if figure.source in matched}


def caveats(shown: list[Published], images: int) -> list[str]:
    """What a reader must know about the figures that a table shows."""
    if not shown:
        return ["Neither paper prints figures for these methods at this data set, protocol, K and M."]
    tables = {figure.source: figure for figure in sorted(shown, key=lambda figure: figure.source)}
    names = "; ".join(f"{figure.table}: {source}" for source, figure in tables.items())
    notes = [
        f"Lines marked “published” are a paper's own figures ({names}), not measured here, and their times "
        "are from other hardware. Where the paper leaves a setting open, its figures stand under our row of "
        "the nearest BR.",
        *(_CAVEATS[source] for source in tables if source in _CAVEATS),
    ]
    if shown[0].images != images:
        notes.append(f"The paper's means are over {shown[0].images} images, and ours over {images}.")
    return notes


def _nearest(block: Block, recalls: list[float], figure: Published) -> int | None:
    def distance(index: int) -> tuple[float, float]:
        gap = abs(recalls[index] - figure.values.get("BR", math.nan))
        from_default = abs(math.log(block.points[index].m))
        return np.nan_to_num(gap, nan=math.inf), np.nan_to_num(from_default)

    return min((i for i, row in enumerate(block.points) if figure.could_be(row)), key=distance, default=None)
