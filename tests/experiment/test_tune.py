from pathlib import Path

import pytest
from report_rows import rows, together

from superbench.experiment.specification import load_experiment
from superbench.experiment.tuning import Objective, choose
from superbench.store import load_results

CURVES = together(
    *(
        rows(
            "slic",
            params=f"compactness={compactness}",
            ks=[100],
            ms=[m],
            n=n,
            BR=br,
            CO=co,
            ASA=asa,
            grid_ASA=0.8,
        )
        for compactness, m, n, br, co, asa in [
            (1, 1.0, 100, 0.9, 0.2, 0.9),
            (1, 100.0, 100, 0.7, 0.6, 0.9),
            (2, 1.0, 100, 0.85, 0.3, 0.9),
            (2, 100.0, 100, 0.75, 0.7, 0.9),
            (3, 1.0, 150, 0.99, 0.9, 0.9),
            (4, 1.0, 100, 0.6, 0.95, 0.7),
        ]
    )
)


def choices(objective, excess=0.1):
    (sweep,) = load_experiment(None, {"methods": "slic:compactness=1,2,3,4"}).sweeps
    return choose(sweep, CURVES, Objective.parse(objective), excess, Path("out"))


def chosen(objective, excess=0.1):
    (choice,), _ = choices(objective, excess)
    return pytest.approx((choice.parameters["compactness"], choice.point["m"], choice.point["CO"]))


def test_the_best_curve_is_read_at_the_target():
    assert chosen("CO@BR=0.8") == (2, 10, 0.5)
    assert chosen("co at br >= .5") == (2, 100, 0.7)
    assert "reaches BR = 0.9000 at best" in choices("CO@BR=0.95")[1][0]


def test_a_setting_cannot_win_by_having_more_superpixels_or_by_ignoring_the_image():
    assert chosen("CO") == (2, 100, 0.7)
    assert chosen("CO", excess=0.5) == (3, 1, 0.9)


def test_tuning_sees_only_validation_images_and_writes_the_methods_that_have_a_choice(cli, write_method):
    write_method("""
        import superbench

        def segment(image, k, blind=True, m=1.0):
            return superbench.segment(image * (not blind), "slic", k)
    """)
    tune = "tune --dataset scenes --method mine.py:segment:blind=true,false --method grid --k 8 --m 1,2"
    outcome = cli(f"{tune} --objective ASA --excess 2 --jobs 1 --write chosen/test.toml")
    assert outcome.status == 1 and "mine.py:segment:blind=false, K = 8" in outcome.out
    assert "Not tuned: grid at K = 8" in outcome.err
    assert set(load_results("results/local/scenes-tuning")["split"]) == {"val"}
    assert cli("run --config chosen/test.toml --jobs 1 --out out").status == 0
    frame = load_results("out")
    assert list(frame["params"]) == ["blind=false"] * 3
    assert set(frame["split"]) == {"test"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--objective XY", "write the objective"),
        ("--objective CO@BR=80", "scale of 0 to 1"),
        ("--split test", "stay unseen"),
        ("--dataset sample", "has no splits"),
        ("--dataset scenes/images", "needs annotations"),
        ("--write scenes/gt/test/b.png", "tune did not write it"),
    ],
)
def test_what_cannot_be_tuned_is_refused_before_any_work(cli, options, message):
    outcome = cli(f"tune --dataset scenes --method grid --k 4 --objective ASA {options}")
    assert outcome.status == 2 and message in outcome.err
    assert not Path("results").exists()
