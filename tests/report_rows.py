"""Made-up results with known structure, for the tests of tables, figures, the gate and the report."""

import io
import itertools
import math

import numpy as np
import pandas as pd
from typer.testing import CliRunner

from superbench.cli import app
from superbench.report.tables.building import TableOptions, build_tables
from superbench.report.tables.formats import to_csv
from superbench.store import save_snapshot


def rows(
    method="avfs", *, params="", ks=(400,), ms=(1.0,), images=20, lead=0.0, count=1.0, noise=0.002, **fixed
):
    """One method's rows. Images differ widely; `lead` is added to its ASA, BR and CO on every one."""
    ids = [f"{index:07}" for index in (range(images) if isinstance(images, int) else images)]
    difficulty = np.array([0.03 * math.sin(int(image) * 2.4) for image in ids])
    generator = np.random.default_rng(list(f"{method}{params}".encode()))
    parts = []
    for k, m in itertools.product(ks, ms):
        fine, regular = math.log(k * count / 400), 0.0 if math.isnan(m) else math.log10(m)
        means = {
            "UE": 0.09 - 0.02 * fine - lead / 2 + difficulty,
            "ASA": 0.92 + 0.01 * fine + lead - difficulty,
            "BR": 0.76 + 0.1 * fine - 0.05 * regular + lead - difficulty,
            "CO": 0.5 + 0.02 * fine + 0.1 * regular + lead + difficulty,
            "CD": 0.24 + 0.1 * fine - 0.03 * regular + difficulty,
            "SRC": 0.6 + 0.1 * regular + difficulty,
            "EV": 0.85 + 0.03 * fine - difficulty,
            "BP": 0.12 - 0.02 * fine + difficulty,
            "GR": 0.45 + 0.1 * regular + difficulty,
        }
        scores = {name: mean + generator.normal(0, noise, len(ids)) for name, mean in means.items()}
        parts.append(pd.DataFrame({"image": ids, "k": k, "m": m, "n": float(round(k * count)), **scores}))
    frame = pd.concat(parts, ignore_index=True)
    same = {
        "dataset": "scenes",
        "split": "test",
        "image_digest": "digest" + frame["image"],
        "method": method,
        "params": params,
        "settings": "{}",
        "title": method.upper(),
        "identity": "code",
        "native": "",
        "native_value": math.nan,
        "degradation": "",
        "level": 0.0,
        "protocol": "avfs",
        "protocol_version": 1,
        "scoring_digest": "scoring",
        "pieces": 0.0,
        "seconds": 0.0123,
        "cpu_seconds": 0.0123,
        "status": "ok",
        "error": "",
        "oracle": False,
        "seen_in_training": False,
        "run": "run1",
    }
    return frame.assign(**(same | fixed))


def together(*frames):
    return pd.concat(frames, ignore_index=True)


def tabled(frame, presentation=None, **options):
    """The CSV of the rows' tables, by method."""
    text = to_csv(build_tables(frame, TableOptions(**options), presentation))
    table = pd.read_csv(io.StringIO(text), index_col="method")
    words = [name for name in table if name.endswith(("_best", "_because"))]
    return table.astype(dict.fromkeys(words, object)).fillna(dict.fromkeys(words, ""))


def saved(path, *frames, runs=()):
    """The rows as a source that the commands read."""
    save_snapshot(together(*frames), list(runs), path)
    return path


def superbench(*arguments, columns=80):
    """Run a command. An InputError is raised as it is."""
    return CliRunner(env={"COLUMNS": str(columns)}).invoke(
        app, list(map(str, arguments)), catch_exceptions=False
    )
