import math

import numpy as np
import pytest
from report_rows import rows, together
from scipy import stats

from superbench.analysis.blocks import Equal
from superbench.analysis.estimates import estimate_means
from superbench.analysis.interpolation import value_at
from superbench.errors import InputError
from superbench.report.tables.building import TableOptions, build_tables
from superbench.report.tables.formats import to_markdown


def sections(*frames, **options):
    return build_tables(together(*frames), TableOptions(**options))[0].sections


def test_value_at_agrees_with_numpy_in_any_order():
    generator = np.random.default_rng(0)
    xs, ys = np.sort(generator.random(9)), generator.random(9)
    order = generator.permutation(9)
    for x in [*xs, *generator.uniform(xs[0], xs[-1], 20)]:
        assert value_at(xs[order], ys[order], x) == pytest.approx(np.interp(x, xs, ys))


def test_value_at_never_extrapolates_and_averages_repeats():
    assert all(math.isnan(value_at([1, 2], [5, 6], x)) for x in (0.999, 2.001, math.nan))
    assert math.isnan(value_at([], [], 1))
    assert value_at([1, 1, 3, 2], [2, 4, 5, math.nan], 2) == 4
    assert value_at([1], [7], 1) == 7


def test_equal_count_removes_the_lead_of_more_superpixels():
    frames = rows(ks=(200, 400, 800), count=1.08), rows("slic", ks=(200, 400, 800), count=0.8)
    assert sections(*frames)[1].results[0].ranks["BR"] == "win"
    at_equal = sections(*frames, equal=Equal("n"))
    assert [section.heading for section in at_equal] == ["n = 216", "n = 400", "n = 640"]
    for section in at_equal:
        first, second = section.results
        assert first.means["n"] == second.means["n"]
        assert first.means["BR"] == pytest.approx(second.means["BR"], abs=0.002)


def test_equal_recall_reads_each_curve_and_leaves_out_what_it_does_not_reach():
    sweep = {"ms": (0.1, 1, 10), "noise": 0}
    frames = rows(lead=0.01, **sweep), rows("slic", **sweep), rows("sh", ms=(math.nan,))
    inside, outside = sections(*frames, equal=Equal.parse("br=0.78,0.95"))
    ours, theirs, point = inside.results
    # A lead of 0.01 in BR is worth 0.02 of CO on these curves, on top of its own 0.01.
    assert ours.means["CO"] - theirs.means["CO"] == pytest.approx(0.03)
    assert ours.ranks["CO"] == "win" and ours.ranks["BR"] == ""
    assert np.isnan([*point.means.values()]).all()
    assert all(np.isnan([*result.means.values()]).all() for result in outside.results)


@pytest.mark.parametrize("text", ["UE", "BR=high", "n=-1", "n=nan"])
def test_equal_refuses_other_columns_and_values(text):
    with pytest.raises(InputError, match="--equal"):
        Equal.parse(text)


@pytest.mark.parametrize("images", [8, 200])
def test_intervals_cover_the_true_mean_95_times_in_100(images):
    values = np.random.default_rng(1).normal(size=(images, 2000))
    estimate = estimate_means(values)
    assert np.mean(np.abs(estimate.values) <= estimate.margins()) == pytest.approx(0.95, abs=0.015)
    assert estimate.margins().mean() == pytest.approx(
        stats.t.ppf(0.975, images - 1) * stats.sem(values).mean()
    )


@pytest.mark.parametrize("recall", [0.735, 0.7605, 0.7615, 0.785])
def test_an_interpolated_difference_is_as_uncertain_as_resampling_finds_even_beside_a_bend(recall):
    ms, images = (0.1, 1, 10), 200
    ours, theirs = (rows(name, ms=ms, images=images) for name in ("avfs", "slic"))
    ours.loc[ours["m"] == 0.1, "CO"] -= 0.2  # Its curve bends at M = 1, where BR is 0.76.
    (section,) = sections(ours, theirs, equal=Equal("BR", (recall,)), against="slic")

    def resampled(frame, chosen):
        recalls, scores = (frame[name].to_numpy().reshape(3, -1)[:, chosen].mean(1) for name in ("BR", "CO"))
        return value_at(recalls, scores, recall)

    samples = np.random.default_rng(0).integers(images, size=(500, images))
    gaps = [resampled(ours, chosen) - resampled(theirs, chosen) for chosen in samples]
    assert section.results[0].gap_margins["CO"] == pytest.approx(1.97 * np.std(gaps), rel=0.2)


def test_differences_are_paired_and_repeatable():
    frames = rows(lead=0.004, ms=(0.1, 1)), rows("pfs", images=12), rows("slic", ms=(0.1, 1))
    ours, _, partial, theirs, _ = sections(*frames, intervals=True, against="slic")[0].results
    assert ours.gaps["BR"] == pytest.approx(ours.means["BR"] - theirs.means["BR"])
    assert ours.gap_margins["BR"] < ours.gaps["BR"] < ours.margins["BR"]
    assert np.isnan([*partial.gaps.values()]).all() and np.isnan([*theirs.gaps.values()]).all()
    shuffled = together(*frames).sample(frac=1, random_state=0)
    assert sections(shuffled, intervals=True)[0].results[0].margins["BR"] == ours.margins["BR"]


def test_published_figures_stand_under_the_matching_rows():
    bsds = {"dataset": "bsds500"}
    frames = rows(ms=(0.01, 0.1, 1), **bsds), rows(params="edges=ucm", **bsds), rows("hers", **bsds)
    (section,) = sections(*frames, published=True)
    beside = [[figure.source for figure in result.published] for result in section.results]
    assert beside == [["AVFS Table 2"], [], ["AVFS Table 1"], [], []]
    assert section.results[2].published[0].values["BR"] == 0.791
    assert "DAL-HERS" in [figure.name for figure in section.only_published]
    text = to_markdown(build_tables(together(*frames), TableOptions(published=True)))
    assert "*published T1* |  |  | 0.083 | 0.958 | 0.791" in text
    assert "over 200 images, and ours over 20" in text


def test_the_stanford_ue_is_compared_with_one_minus_asa():
    (result,) = sections(rows("slic", dataset="sbd", ASA=0.95, UE=0.1), published=True)[0].results
    assert result.published[0].difference(result.means)["UE"] == pytest.approx(0.05 - 0.058)


def test_particle_counts_are_matched_under_their_own_protocol_only():
    frame = rows("pfs", params="particles=3", dataset="bsds500", ks=(100,))
    assert not sections(frame, published=True)[0].results[0].published
    (figure,) = sections(frame.assign(protocol="pfs"), published=True)[0].results[0].published
    assert figure.values["BR"] == 0.7281
