"""Joins the results of several sources. What merely shares a name stays apart, and nothing is hidden."""

from pathlib import Path

import pandas as pd

from superbench.errors import InputError
from superbench.store.current import identity_parts, with_failed_starts, without_other_versions
from superbench.store.encoding import Damaged
from superbench.store.reading import Results, read_folder, read_records, read_snapshots, visible
from superbench.store.schema import KEY, Record, as_table, is_results_folder

_PUBLISHED = Path(__file__).parent.parent / "published"
_JOINED_KEY = [*KEY, "protocol_version"]
_OTHER_LABELS = 1e-4  # In compactness. It allows for scores that were rounded to four decimals.


def load_results(*sources: str | Path) -> pd.DataFrame:
    """Load results, one row per image and setting.

    Parameters
    ----------
    *sources
        Results folders, snapshot files, or names of the results that ship with superbench.

    Returns
    -------
    pandas.DataFrame
        The latest attempt at each case. ``frame.attrs["notes"]`` says what older rows were left out, and
        ``frame.attrs["own_metrics"]`` holds what your own metrics declared.

    Raises
    ------
    ValueError
        If a source does not hold results, is damaged, or is in a later format.

    Examples
    --------
    >>> rows = superbench.load_results("avfs-paper")
    >>> rows.query("dataset == 'bsds500'")["image"].nunique()
    200
    """
    return load_sources(*sources)[0].copy()


def load_runs(*sources: str | Path) -> list[Record]:
    """The record of each run behind the sources, in the order of the sources and then of their runs."""
    if len(sources) == 1 and is_results_folder(Path(sources[0])):
        return read_records(Path(sources[0]))
    return load_sources(*sources)[1]


def load_sources(*sources: str | Path) -> tuple[pd.DataFrame, list[Record]]:
    """What `load_results` and `load_runs` return, from one reading. The rows may be read-only."""
    parts = {str(source): _read(source) for source in sources}
    rows, runs, notes = next(iter(parts.values()), None) or (as_table([]).to_pandas(), [], [])
    for label, part in list(parts.items())[1:]:
        part = _methods_apart(rows, _datasets_apart(rows, runs, part, label), label)
        rows, runs, notes = (
            pd.concat([rows, part.rows], ignore_index=True),
            runs + part.runs,
            notes + part.notes,
        )
    if len(parts) > 1:
        # Of equal work the first source's row is shown, unless another's failed.
        by_status = rows.loc[(rows["status"] == "ok").sort_values(kind="stable").index]
        place = by_status.groupby(_JOINED_KEY, dropna=False).ngroup().drop_duplicates()
        rows = without_other_versions(rows.loc[place.index.sort_values()], notes, keep=0)
        rows = rows.loc[place.sort_values().index].reset_index(drop=True)
    runs = list({run["id"]: run for run in runs}.values())
    own_metrics = {name: fields for run in runs for name, fields in run.get("metrics", {}).items()}
    rows.attrs = {"notes": notes, "own_metrics": own_metrics}  # Plain data, as pandas saves it as JSON.
    return rows, runs


def locate(source: str | Path) -> Path:
    """The folder or file that a source stands for."""
    path = Path(source)
    if path.is_file() or is_results_folder(path):
        return path
    published = {entry.stem: entry for entry in visible(_PUBLISHED, "")}
    if str(source) in published:
        return published[str(source)]
    problem = "holds no superbench results" if path.exists() else "does not exist"
    raise InputError(f"{source} {problem}; the published results: {', '.join(published)}")


def _read(source: str | Path) -> Results:
    path = locate(source)
    if is_results_folder(path):
        try:
            rows, runs, notes = read_folder(path)
        except Damaged as error:
            raise InputError(
                f"{error}. Repeat the run: it sets the file aside, and computes its rows again"
            ) from error
        rows = with_failed_starts(rows, runs)
    else:
        rows, runs, notes = read_snapshots(visible(path, ".parquet") if path.is_dir() else [path])
    return Results(rows.assign(source=str(source)), runs, notes)


def _datasets_apart(rows: pd.DataFrame, runs: list[Record], part: Results, label: str) -> Results:
    """Two data sets of one name are one if they share images or a source, and no shared image differs."""
    ours, theirs = (
        frame[["dataset", "image", "image_digest"]].drop_duplicates() for frame in (rows, part.rows)
    )
    common = ours.merge(theirs, on=["dataset", "image"])
    differing = set(common["dataset"][common["image_digest_x"] != common["image_digest_y"]])
    for name in set(ours["dataset"]) & set(theirs["dataset"]) - set(common["dataset"]):
        here, there = (
            {run.get("sources", {}).get(name) for run in own} - {None} for own in (runs, part.runs)
        )
        if here and there and here.isdisjoint(there):
            differing.add(name)
    return _renamed(part, "dataset", differing, label, ("planned", "sources"))


def _methods_apart(rows: pd.DataFrame, part: Results, label: str) -> Results:
    """Two methods of one name differ if their identities do, or their label maps of one case."""
    columns = ["dataset", "method", "identity"]
    ours, theirs = (frame[columns].drop_duplicates() for frame in (rows, part.rows))
    ours, theirs = (own.join(identity_parts(own["identity"])) for own in (ours, theirs))
    both = ours.merge(theirs, on=["dataset", "method"])
    same_input = both["input_x"] == both["input_y"]
    differs = (both["code_x"] != both["code_y"]) | (same_input & (both["identity_x"] != both["identity_y"]))
    # A built-in method's version vouches for it, whatever another processor's rounding does.
    undeclared = both["method"][~both["code_x"].str.fullmatch(r"v\d+")].unique()
    # Only the rows that were made twice show that a method is random.
    random = {name for frame in (rows, part.rows) for name in frame["method"][frame["random"].eq(True)]}
    ours, theirs = (frame[frame["method"].isin({*undeclared} - random)] for frame in (rows, part.rows))
    cases = ours.merge(theirs, on=_JOINED_KEY)
    other_labels = (cases["CO_x"] - cases["CO_y"]).abs() > _OTHER_LABELS
    differing = {*both["method"][differs], *cases["method"][other_labels]}
    return _renamed(part, "method", differing, label, ("methods",))


def _renamed(part: Results, column: str, names: set[str], label: str, keys: tuple[str, ...]) -> Results:
    if not names:
        return part
    rows, clashing = part.rows.copy(), part.rows[column].isin(names)
    rows.loc[clashing, column] += f"@{label}"
    if column == "method":
        rows.loc[clashing, "title"] += f" ({label})"
    new = {name: f"{name}@{label}" for name in sorted(names)}
    runs = [
        run | {key: {new.get(name, name): value for name, value in run.get(key, {}).items()} for key in keys}
        for run in part.runs
    ]
    notes = [
        f"{label} has another {name} than an earlier source; it is shown as {new[name]}." for name in new
    ]
    return Results(rows, runs, part.notes + notes)
