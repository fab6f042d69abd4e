"""Random methods, in tables and at the gate."""

import numpy as np
import pytest
from report_rows import rows, tabled, together

from superbench.analysis.gate import Ruling, compare, overall
from superbench.metrics import METRICS
from superbench.report.tables.building import TableOptions, build_tables
from superbench.report.tables.formats import to_markdown


def repeats(luck, seeds=5, images=10, spread=0.01, shared=0.0, method="mine", **options):
    """`spread` is a score's deviation on one image, and `shared` what a seed does to all of them."""
    generator = np.random.default_rng(luck)
    frame = rows(method, images=images, noise=0, random=True, **options)
    frame = together(*(frame.assign(seed=float(seed)) for seed in range(seeds)))
    frame[list(METRICS)] += generator.normal(0, spread, (len(frame), len(METRICS)))
    frame[list(METRICS)] += generator.normal(0, shared, (seeds, 1)).repeat(images, axis=0)
    return frame


def outcome(results, baseline):
    return overall(compare(results, baseline))


def test_a_table_has_one_row_with_the_mean_and_the_deviation():
    frame = repeats(0)
    by_seed = frame.groupby("seed")["BR"].mean()
    (row,) = tabled(frame).itertuples()
    assert (row.seeds, row.images, row.complete) == (5, 10, True)
    assert (row.BR, row.BR_sd) == pytest.approx((by_seed.mean(), by_seed.std()), 1e-5)
    assert f"{by_seed.mean():.3f} ± {by_seed.std():.3f}" in to_markdown(build_tables(frame, TableOptions()))


def test_a_run_without_seeds_is_no_further_seed_unless_it_failed_since():
    frame, plain = repeats(0), rows("mine", images=10, lead=0.05, run="run2")
    assert tabled(together(frame, plain)).equals(tabled(frame))
    assert tabled(together(frame, plain.assign(status="error")))["errors"].tolist() == [10]


def test_a_seed_that_lacks_an_image_makes_the_row_incomplete():
    assert not tabled(repeats(0)[:-1])["complete"].any()


def test_a_lead_that_the_seeds_explain_is_no_win():
    frame = together(repeats(0, spread=0, shared=0.05, lead=0.01), rows("slic", images=10, noise=0))
    assert tabled(frame)["BR_best"].tolist() == ["tie", "tie"]


@pytest.mark.parametrize(("seeds", "images"), [(2, 3), (3, 8), (5, 40)])
def test_an_unchanged_random_method_passes(seeds, images):
    outcomes = {outcome(repeats(luck, seeds, images), repeats(99 + luck, seeds, images)) for luck in range(8)}
    assert outcomes == {Ruling.HOLDS}


def test_a_worse_one_fails_however_erratic_it_became():
    assert outcome(repeats(1, lead=-0.02), repeats(0)) is Ruling.REGRESSED
    assert outcome(repeats(1, lead=-0.05, spread=0.1), repeats(0)) is Ruling.REGRESSED


def test_the_results_need_as_many_seeds_on_every_image():
    baseline = repeats(0)
    assert outcome(repeats(1, seeds=2), baseline) is Ruling.INCOMPARABLE
    assert outcome(repeats(1)[:-1], baseline) is Ruling.INCOMPARABLE
    assert (
        outcome(repeats(1, seeds=6).assign(seed=lambda frame: frame["seed"] + 10), baseline) is Ruling.HOLDS
    )


def test_without_seeds_the_verdict_says_that_it_is_random():
    first, second = (repeats(0, seeds=1, lead=lead).drop(columns="seed") for lead in (-0.003, 0))
    (verdict,) = compare(first, second)
    assert verdict.outcome is Ruling.REGRESSED and verdict.maybe_chance
    assert not compare(first.assign(random=False), second.assign(random=False))[0].maybe_chance
    assert any("is random" in note for note in build_tables(first, TableOptions())[0].notes)
