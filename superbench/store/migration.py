"""Brings the rows and records of format 1 to today's form, in memory. Their files are never rewritten."""

import hashlib
import re
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

import pyarrow as pa

from superbench.store.schema import IMPORTED, LABELS, Record, Row, schema_for

if TYPE_CHECKING:
    import pandas as pd

# It starts a digest that cannot be made again: that of a user's method, or of an imported label map.
UNRECORDED = "unrecorded:"

_SCORING = "ASA:1 BR:1 CD:1 CO:1 EV:1 SRC:1 UE:1"
# The methods of the release that wrote format 1. They and its detectors are version 1 of each.
_BUILT_IN = {
    *("leaf", "avfs", "pfs", "slic", "etps", "fuzzy-slic", "scalp", "scac", "gmmsp", "sh", "disf", "hers"),
    *("lsc", "snic", "turbopixels", "ncut", "rps", "fh", "grid"),
    *("skimage-slic", "skimage-slico", "skimage-watershed", "skimage-quickshift"),
}


def migrated_rows(table: pa.Table, folder: Path | None) -> pa.Table:
    """The rows of a snapshot, or of a results folder, which may hold their label maps."""
    rows: pd.DataFrame = table.to_pandas()
    rows = rows.assign(label_file="", connected=False, random=False)
    if folder and (folder / LABELS).is_dir():
        rows["label_file"] = [_label_file(folder, row) for row in table.to_pylist()]
    identity = rows["identity"].fillna("")
    declared = "v1" + identity.str.extract(r"(\+[^:]*:)", expand=False).add("v1").fillna("")
    own = declared.where(rows["method"].isin(_BUILT_IN), UNRECORDED + identity)
    rows["identity"] = own.where(identity != IMPORTED, IMPORTED)
    rows["scoring_digest"] = _SCORING + rows["scoring_digest"].str.replace(r"^[^+]*", "", regex=True)
    rows["scoring_digest"] = rows["scoring_digest"].str.replace("+", f" map:{UNRECORDED}")
    schema = schema_for()
    return pa.Table.from_pandas(rows.reindex(columns=schema.names), schema, preserve_index=False)


def migrated_record(record: Record) -> Record:
    """A data set's place was its source."""
    sources = record.get("sources", {}).items()
    folders = {
        name: [source] for name, source in sources if Path(source).is_absolute() and "::" not in source
    }
    return record | {"places": {"dataset": folders}}


def _label_file(folder: Path, row: Row) -> str:
    """Format 1 derives the path from the row."""
    parts = [
        row["method"],
        row["params"],
        row["m"] and f"m={row['m']:g}",
        row["level"] and row["degradation"],
    ]
    readable = re.sub(r"[^\w=.-]+", "_", "_".join(filter(None, parts)), flags=re.ASCII).lstrip(".")[:60]
    variant = (row[name] for name in ("method", "params", "m", "degradation", "level", "identity"))
    digest = hashlib.sha256("".join(f"{str(part)!a}\n" for part in variant).encode()).hexdigest()[:10]
    dataset, image = (quote(row[name], safe=" ") for name in ("dataset", "image"))
    file = f"{LABELS}/{dataset}/{readable}_{digest}/{row['k']}/{image}_{row['image_digest'][:8]}.png"
    return file if (folder / file).is_file() else ""
