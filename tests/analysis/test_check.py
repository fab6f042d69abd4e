import math

import numpy as np
import pytest
from report_rows import rows, saved, superbench, together

from superbench import evaluate, segment
from superbench.analysis.gate import Ruling, compare, overall, parse_tolerances
from superbench.datasets import open_dataset
from superbench.errors import InputError
from superbench.metrics import METRICS
from superbench.store import load_results


def outcome(results, baseline, *tolerances):
    return overall(compare(results, baseline, parse_tolerances(list(tolerances))))


@pytest.fixture
def baseline():
    return together(rows(ks=(400, 1200)), rows("sh", ms=(math.nan,)))


def test_the_same_scores_hold_across_identities_and_with_extra_rows(baseline):
    results = together(baseline, rows("slic"), rows(images=range(20, 30), lead=-0.5)).assign(identity="new")
    assert outcome(results.iloc[::-1], baseline) is Ruling.HOLDS


@pytest.mark.parametrize("name", METRICS)
def test_each_metric_has_a_direction_and_a_tolerance(baseline, name):
    step = METRICS[name].tolerance * (-1 if METRICS[name].higher_is_better else 1)

    def moved(steps):
        return baseline.assign(**{name: baseline[name] + steps * step})

    assert outcome(moved(1.1), baseline) is Ruling.REGRESSED
    assert outcome(moved(0.9), baseline) is Ruling.HOLDS
    assert outcome(moved(-10), baseline) is Ruling.HOLDS
    assert outcome(moved(1.1), baseline, f"{name}=0.01") is Ruling.HOLDS


@pytest.mark.parametrize("factor", [0.97, 1.03])
def test_the_count_is_gated_both_ways(baseline, factor):
    results = baseline.assign(n=baseline["n"] * factor)
    assert outcome(results, baseline) is Ruling.REGRESSED
    assert outcome(results, baseline, "n=0.05") is Ruling.HOLDS


@pytest.mark.parametrize(
    ("column", "value"),
    [
        ("BR", math.nan),
        ("CO", math.inf),
        ("status", "error"),
        ("image_digest", "other"),
        ("protocol", "pfs"),
        ("protocol_version", 2),
        ("dataset", "other"),
        ("degradation", "blur"),
        ("k", 401),
    ],
)
def test_one_odd_row_on_either_side_never_passes(baseline, column, value):
    odd = baseline.copy()
    odd.loc[5, column] = value
    assert outcome(odd, baseline) is Ruling.INCOMPARABLE
    assert outcome(baseline, odd) is Ruling.INCOMPARABLE


def test_nothing_passes_by_omission(baseline):
    failed = together(baseline, rows("slic", status="error"))
    undefined = baseline.assign(CO=math.nan)
    pairs = [
        (baseline[:-1], baseline),
        (baseline[:0], baseline),
        (baseline, baseline[:0]),
        (failed, baseline),
    ]
    assert {outcome(*pair) for pair in [*pairs, (undefined, undefined)]} == {Ruling.INCOMPARABLE}


def test_the_columns_of_the_baseline_are_compared_and_no_others(baseline):
    own = baseline.assign(leak=0.5)
    own.attrs["own_metrics"] = {"leak": {"title": "Leak", "higher_is_better": False, "tolerance": 0.1}}
    assert outcome(own.assign(leak=0.55), own) is Ruling.HOLDS
    assert outcome(own.assign(leak=0.65), own) is Ruling.REGRESSED
    assert outcome(baseline, own) is Ruling.INCOMPARABLE
    assert outcome(own, baseline) is outcome(own, own.assign(leak=math.nan)) is Ruling.HOLDS


def test_results_without_ground_truth_are_gated_on_the_rest(baseline):
    bare = baseline.assign(UE=math.nan, ASA=math.nan, BR=math.nan)
    assert outcome(bare, bare) is Ruling.HOLDS
    assert outcome(bare.assign(CO=0.1), bare) is Ruling.REGRESSED


@pytest.mark.parametrize("text", ["BR", "BR=-1", "BR=nan", "XY=0.1", "n=10"])
def test_bad_tolerances_are_refused(text):
    with pytest.raises(InputError, match="--tolerance"):
        parse_tolerances([text])


def test_exit_statuses_and_filters(tmp_path, baseline):
    before = saved(tmp_path / "before", baseline)
    only_avfs = saved(tmp_path / "avfs", baseline[baseline["method"] == "avfs"])
    missing = superbench("check", only_avfs, "--baseline", before)
    assert missing.exit_code == 2 and "sh, K = 400" in missing.stdout
    assert superbench("check", only_avfs, "--baseline", before, "--method", "avfs").exit_code == 0
    with pytest.raises(InputError, match="both the results and the baseline"):
        superbench("check", only_avfs, before, "--baseline", tmp_path / ".." / tmp_path.name / "before")


def test_baseline_saves_the_filtered_rows_and_overwrites_only_when_told(tmp_path, baseline):
    results, file = (
        saved(tmp_path / "results", baseline, rows("slic", status="error")),
        tmp_path / "base.parquet",
    )
    with pytest.raises(InputError, match="error row"):
        superbench("baseline", results, file)
    superbench("baseline", results, file, "--method", "avfs", "--k", "400")
    assert len(load_results(file)) == 20
    with pytest.raises(InputError, match="--force"):
        superbench("baseline", results, file, "--method", "sh")
    superbench("baseline", results, file, "--method", "sh", "--force")
    assert set(load_results(file)["method"]) == {"sh"}


def test_the_gate_fails_on_a_method_made_slightly_worse(tmp_path):
    sample = open_dataset("sample")
    ids = sample.ids()[:4]

    def scored(name, method):
        scores = [evaluate(method(sample.image(i)), sample.truths(i), image=sample.image(i)) for i in ids]
        columns = {column: [score[column] for score in scores] for column in ("n", *METRICS)}
        return saved(tmp_path / name, rows("slic", images=len(ids), identity=name).assign(**columns))

    def slic(image):
        return segment(image, "slic", k=400)

    def off_by_one_pixel(image):
        return np.pad(slic(image), ((0, 0), (1, 0)), "edge")[:, :-1]

    baseline = scored("before", slic)
    assert superbench("check", scored("same", slic), "--baseline", baseline).exit_code == 0
    worse = superbench("check", scored("worse", off_by_one_pixel), "--baseline", baseline)
    assert worse.exit_code == 1 and "REGRESSED: slic, K = 400" in worse.stdout and "ASA" in worse.stdout


def test_labels_that_fall_into_pieces_fail(baseline):
    assert outcome(baseline.assign(pieces=7.0), baseline) is Ruling.HOLDS
    assert outcome(baseline.assign(pieces=9.0), baseline) is Ruling.REGRESSED
    assert outcome(baseline, baseline.assign(pieces=90.0)) is Ruling.HOLDS
    assert outcome(baseline.assign(pieces=9.0), baseline, "pieces=0.05") is Ruling.HOLDS


@pytest.mark.parametrize(("column", "step"), [("ASA", -0.05), ("UE", 0.1), ("n", -399), ("pieces", 500)])
def test_one_image_that_collapses_fails_although_the_mean_holds(column, step):
    baseline = rows(images=200)
    results = baseline.assign(ASA=baseline["ASA"] + 0.001)
    results.loc[7, column] += step
    (verdict,) = compare(results, baseline)
    assert [(change.column, change.image) for change in verdict.changes if change.is_regression] == [
        (column, "0000007")
    ]


def test_a_baseline_from_before_unknown_pixels_were_left_out_must_be_renewed(baseline):
    assert outcome(baseline.assign(unknown=0.0), baseline) is Ruling.HOLDS
    assert outcome(baseline.assign(unknown=0.1), baseline) is Ruling.INCOMPARABLE
    assert outcome(baseline.assign(unknown=0.1), baseline.assign(unknown=0.1)) is Ruling.HOLDS


def test_another_version_of_a_metric_cannot_be_compared(baseline):
    before = baseline.assign(scoring_digest="ASA:1 BR:1")
    assert outcome(baseline.assign(scoring_digest="ASA:1 BR:1 new:1"), before) is Ruling.HOLDS
    assert outcome(baseline.assign(scoring_digest="ASA:1 BR:2"), before) is Ruling.INCOMPARABLE


def test_a_second_source_cannot_hide_behind_the_first(tmp_path, baseline):
    old, new = saved(tmp_path / "old", baseline), saved(tmp_path / "new", rows(lead=-0.1, identity="other"))
    with pytest.raises(InputError, match="two versions of avfs"):
        superbench("check", old, new, "--baseline", saved(tmp_path / "baseline", baseline))


@pytest.mark.parametrize("side", [0, 1])
def test_a_flipped_bit_on_either_side_never_passes(tmp_path, baseline, side):
    files = [saved(tmp_path / name, baseline) for name in ("results", "baseline")]
    content = bytearray(files[side].read_bytes())
    content[len(content) // 3] ^= 1
    files[side].write_bytes(content)
    with pytest.raises(InputError, match=files[side].name):
        superbench("check", files[0], "--baseline", files[1])
