"""Renews the shipped `reference` from a results folder: `python tools/publish_reference.py RESULTS`.

docs/reference.md has the commands that fill the folder.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import typer

from superbench.api.running import described
from superbench.experiment.naming import Names
from superbench.experiment.planning import plan
from superbench.experiment.rows import key_of, stored_rows
from superbench.store import load_sources, save_snapshot
from superbench.store.schema import GRID_SCORES, KEY, TIMES, score_columns

TARGET = Path(__file__).parent.parent / "superbench/published/reference"
DECIMALS = 4
PROVENANCE = {
    "ssn": "Superpixel sampling networks (Jampani and others, ECCV 2018), with released weights (fork "
    "yangwangx/ssn_superpixels, CC BY-NC-SA 4.0) that were trained on BSDS500's training and validation "
    "splits. The forward pass was ported from Caffe, and the port has not been compared with the original. "
    "It overshoots, so 165, 340, 540, 730 and 1120 superpixels were requested for the five K.",
    "seal": "Segmentation-aware affinity loss (Tu and others, CVPR 2018), with the authors' network, "
    "released weights (CC BY-NC-SA 4.0) and C++ ERS, from wctu/SEAL.",
}


def _preset_rows(frame: pd.DataFrame, results: Path) -> pd.DataFrame:
    """The rows that the preset asks for, and the imported ones. All must be there, in today's versions."""
    steps = plan(described(preset="reference").sweeps, Names(results, [])).steps
    wanted = {(step.case.key(name), step.case.variant.identity) for step in steps for name in step.protocols}
    planned = np.array(
        [(key_of(row), row["identity"]) in wanted for row in stored_rows(frame[[*KEY, "identity"]])]
    )
    rows = frame[(planned | frame["method"].isin(PROVENANCE)) & (frame["status"] == "ok")]
    if lacking := len(wanted) - int((~rows["method"].isin(PROVENANCE)).sum()):
        raise typer.BadParameter(f"{results} lacks {lacking} rows of the preset")
    if absent := PROVENANCE.keys() - set(rows["method"]):
        raise typer.BadParameter(f"{results} has no rows of {min(absent)}")
    return rows


def main(results: Path) -> None:
    """Write one file per data set and protocol. Times are dropped, as workers slow each other."""
    frame, runs = load_sources(results)
    rows = _preset_rows(frame, results).round(
        dict.fromkeys([*score_columns(), *GRID_SCORES, "unknown"], DECIMALS)
    )
    rows[[*TIMES, "specks"]] = np.nan  # No method here pads its count, so specks need not be told apart.
    rows["title"] = rows["title"].mask(rows["method"].isin(PROVENANCE), rows["method"].str.upper())
    runs = [
        run | {"provenance": {name: PROVENANCE[name] for name in run["methods"] if name in PROVENANCE}}
        for run in runs
    ]
    for file in TARGET.glob("*.parquet"):
        file.unlink()
    for (dataset, protocol), part in rows.groupby(["dataset", "protocol"]):
        save_snapshot(part, runs, TARGET / f"{dataset}-{protocol}.parquet")


if __name__ == "__main__":
    typer.run(main)
