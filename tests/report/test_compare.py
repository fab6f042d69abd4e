import numpy as np
import pytest
from PIL import Image, ImageColor
from report_rows import rows, saved, superbench, together

from superbench import evaluate
from superbench.analysis.presentation import Presentation
from superbench.errors import InputError
from superbench.report.figures.exhibit import exhibit_with
from superbench.report.figures.painting import KEY, Layers, Window, wrongly_assigned
from superbench.store import load_results, load_runs

SUPERPIXEL_LINE, TRUE_LINE = (ImageColor.getrgb(colour) for colour, _ in list(KEY.values())[:2])


def blocks(generator, side, count):
    return generator.integers(count, size=(24 // side, 24 // side)).repeat(side, 0).repeat(side, 1)


@pytest.mark.parametrize("seed", range(5))
def test_the_tinted_pixels_are_those_that_asa_loses(seed):
    generator = np.random.default_rng(seed)
    labels, truth = blocks(generator, 4, 20), blocks(generator, 3, 4)
    assert 1 - wrongly_assigned(labels, truth).mean() == pytest.approx(evaluate(labels, truth)["ASA"])
    assert (wrongly_assigned(labels << 40, truth << 40) == wrongly_assigned(labels, truth)).all()


def test_masked_and_unknown_pixels_are_never_wrong_and_have_no_vote():
    labels, truth = np.array([[0, 0, 0, 0, 0, 0, -1, -1]]), np.array([[-1, -1, -1, 5, 5, 2, 2, 5]])
    assert np.flatnonzero(wrongly_assigned(labels, truth)).tolist() == [5]
    assert not wrongly_assigned(labels, np.full_like(truth, -1)).any()


def test_a_zoom_shows_each_layer_where_it_lies():
    columns = np.indices((40, 60))[1]
    labels, truth = np.where(columns < 48, columns // 30, -1), (columns >= 36) * 1
    layers = Layers(np.zeros((40, 60, 3), np.uint8), labels, truth, wrongly_assigned(labels, truth))
    row = layers.zoomed(400, Window.parse("20,0,40"))[200]
    assert [tuple(row[x]) for x in (50, 100, 160, 220)] == [(0, 0, 0), SUPERPIXEL_LINE, TRUE_LINE, (0, 0, 0)]
    assert row[130, 0] > 100 > row[130, 1], "wrong pixels are red"
    assert row[340].min() == row[340].max() > 100, "those outside the mask are grey"
    assert layers.key == list(KEY)


def test_a_band_of_unknown_pixels_hides_no_true_boundary():
    truth = np.tile(np.repeat([0, -1, 1], [18, 4, 18]), (40, 1))
    row = Layers(np.zeros((40, 40, 3), np.uint8), truth=truth).zoomed(400, Window.parse("0,0,40"))[200]
    assert [x for x in range(0, 400, 10) if tuple(row[x]) == TRUE_LINE] == [200]


@pytest.mark.parametrize("shape", [(1, 1), (2, 900), (900, 3), (300, 2000)])
def test_any_shape_gets_a_window_on_what_is_wrong(shape):
    wrong = np.zeros(shape, bool)
    wrong[-2:, -2:] = True
    layers = Layers(np.zeros((*shape, 3), np.uint8), np.zeros(shape, int), wrong * 1, wrong)
    left, top, width, height = window = layers.busiest(100)
    assert wrong[top : top + height, left : left + width].any()
    assert layers.zoomed(50, window).shape == (50, 50, 3) and layers.whole(50, window).shape[1] == 50


def test_the_users_k_is_shown_and_a_rival_without_it_says_its_own():
    frame = together(
        rows("mine", ks=(300,)), rows(ks=(100, 400), ms=(0.1, 1)), rows("slic", ks=(300, 400), ms=(2,))
    )
    exhibit, images = exhibit_with(frame, Presentation(), ["0000003.jpg", "0000001,0000002"])
    assert list(map(exhibit.name, exhibit.points)) == ["MINE", "AVFS, K = 400", "SLIC, M = 2"]
    assert images == ["0000003", "0000001", "0000002"]


def test_two_data_sets_are_never_chosen_between():
    frame = together(rows(), rows(dataset="other", images=range(19, 30)))
    assert exhibit_with(frame, Presentation(), ["0000025"])[0].scores.condition.dataset == "other"
    with pytest.raises(InputError, match="--dataset"):
        exhibit_with(frame, Presentation(), ["0000019"])


def test_saved_built_in_and_users_methods_are_all_drawn(real, tmp_path):
    out = tmp_path / "figure.png"
    printed = superbench("compare", real, "--image", "beach", "--zoom", "20,10,60", "--out", out).output
    assert "--image beach --zoom 20,10,60" in printed and "Left out" not in printed
    with Image.open(out) as picture:
        pixels = np.asarray(picture.convert("RGB"))[: picture.height * 3 // 4]
    drawn = [(column == SUPERPIXEL_LINE).all(axis=-1).any() for column in np.array_split(pixels, 4, axis=1)]
    assert drawn == [False, True, True, True]


def test_an_imported_method_without_maps_is_named_as_left_out(real, tmp_path):
    slic = load_results(real).query("method == 'slic'")
    imported = slic.assign(method="ssn", title="SSN", identity="imported")
    source, out = saved(tmp_path / "rows", slic, imported, runs=load_runs(real)), tmp_path / "figure.pdf"
    assert "Left out: SSN" in superbench("compare", source, "--inset", "corner", "--out", out).output
    assert out.read_bytes().startswith(b"%PDF")
    with pytest.raises(InputError, match="no method's label maps"):
        superbench("compare", source, "--method", "ssn", "--out", out)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--image beech", "no row has --image beech.*beach"),
        ("--zoom 1,2", "X,Y,SIZE"),
        ("--image beach --zoom 0,0,5000", "outside the image beach"),
        ("--image beach --zoom 0,0,9 --zoom 5,5,9", "2 for 1"),
        ("--annotation 7", "no annotation 7"),
        ("--out figure.gif", ".pdf or .png"),
    ],
)
def test_a_slip_is_named(options, message, real):
    with pytest.raises(InputError, match=message):
        superbench("compare", real, *options.split())
